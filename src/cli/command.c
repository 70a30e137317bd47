#include "cli/command.h"

#include "base/text.h"
#include "cli/suggest.h"

#include <string.h>

const Command *const command_table[] = {
    &command_console, &command_status, &command_check,   &command_whatif, &command_replicas, &command_plan,
    &command_apply,   &command_resume, &command_control, &command_logs,   &command_runbook,  &command_record,
    &command_history, &command_report, &command_doctor,  &command_tour,   &command_help,     NULL,
};

const Command *command_find(const char *name, Error *error)
{
    Suggestion suggestion = {.typed = name};
    for (const Command *const *command = command_table; *command; command++) {
        if (text_equal((*command)->name, name))
            return *command;
        suggest_consider(&suggestion, (*command)->name);
    }
    if (action_find(name))
        error_set(error, STATUS_BAD_INPUT, "unknown command '%s'; did you mean 'plan %s'?", name, name);
    else
        error_set(error, STATUS_BAD_INPUT, "unknown command '%.*s'; %s", (int)strcspn(name, "="), name,
                  suggest_text(&suggestion, "", "'kmedic --help' lists the commands").text);
    return NULL;
}

bool command_require_source(const Invocation *call, Error *error)
{
    return settings_have_source(&call->settings) ||
           FAIL(error, STATUS_BAD_INPUT,
                "no cluster given; name any of its brokers with -b "
                "HOST:PORT, or a recording with --from FILE; or try 'kmedic tour'");
}

bool command_names_source(const Invocation *call)
{
    return settings_have_source(&call->settings) || call->settings_mistake.status != STATUS_DONE;
}

Snapshot *command_survey(const Invocation *call, Error *error)
{
    /* Settings that were read in part may lack their protection. */
    if (call->settings_mistake.status != STATUS_DONE) {
        error_set(error, STATUS_FAILED, "%s", call->settings_mistake.message);
        return NULL;
    }
    Observer *observer = observer_new(&call->settings);
    Snapshot *snapshot = observer_survey(observer, error);
    observer_free(observer);
    return snapshot;
}
