#include "cli/command.h"
#include "cli/settings_view.h"

static bool run(Invocation *call, Error *error);

const Command command_doctor = {
    .name = "doctor",
    .usage = "--offline [--json]",
    .summary = "show how kmedic would connect, and what stops it",
    .details =
        "Prints the connection's settings as kmedic understood them, without their secrets, and checks "
        "that the files they name can be read.",
    .exits = "0 nothing failed; 1 something did, and it is named; 2 bad arguments.",
    .takes = OPT_BIT(OPT_JSON) | OPT_BIT(OPT_OFFLINE),
    .judges_settings = true,
    .run = run,
};

typedef struct Diagnosis {
    const char *failed; /* the first layer that did, or NULL */
    Error cause;
    StringList warnings;
} Diagnosis;

static bool examine_settings(Invocation *call, Diagnosis *diagnosis)
{
    const Settings *settings = &call->settings;
    FOR_EACH (const char *, warning, settings->warnings)
        LIST_ADD(&call->arena, diagnosis->warnings, *warning);
    FOR_EACH (const char *, note, settings->notes)
        LIST_ADD(&call->arena, diagnosis->warnings, *note);
    if (settings->broker_security.tls.skip_chain_check)
        LIST_ADD(&call->arena, diagnosis->warnings, "the brokers' certificates are not verified");
    else if (settings->broker_security.tls.skip_host_check)
        LIST_ADD(&call->arena, diagnosis->warnings,
                 "the host names in the brokers' certificates are not verified");

    diagnosis->cause = call->settings_mistake;
    if (diagnosis->cause.status == STATUS_DONE &&
        security_check_files(&settings->broker_security, &diagnosis->cause) &&
        security_check_files(&settings->controller_security, &diagnosis->cause))
        return true;
    diagnosis->failed = "settings";
    return false;
}

static void put_json(Invocation *call, const Diagnosis *diagnosis)
{
    JsonWriter *json = output_json(&call->output);
    settings_put(&call->arena, &call->settings, json);
    json_put_string(json, "failed", diagnosis->failed);
    json_put_string(json, "error", diagnosis->failed ? diagnosis->cause.message : NULL);
    json_put_strings(json, "warnings", &diagnosis->warnings);
}

static void print_text(Invocation *call, const Diagnosis *diagnosis)
{
    Doc doc = {.arena = &call->arena};
    settings_explain(&call->settings, &doc);
    doc_gap(&doc);
    FOR_EACH (const char *, warning, diagnosis->warnings)
        doc_add(&doc, ROLE_WARNING, 0, "Warning: %s", *warning);
    if (diagnosis->failed)
        doc_add(&doc, ROLE_CRITICAL, 0, "Failed at %s: %s", diagnosis->failed, diagnosis->cause.message);
    else
        doc_add(&doc, ROLE_GOOD, 0, "The settings can be read. No connection was tried.");
    output_doc(&call->output, &doc);
}

static bool run(Invocation *call, Error *error)
{
    if (!call->options[OPT_OFFLINE])
        return FAIL(error, STATUS_BAD_INPUT, "'doctor' needs --offline");
    Diagnosis diagnosis = {0};
    call->verdict = examine_settings(call, &diagnosis) ? STATUS_DONE : STATUS_FAILED;
    if (call->options[OPT_JSON])
        put_json(call, &diagnosis);
    else
        print_text(call, &diagnosis);
    return true;
}
