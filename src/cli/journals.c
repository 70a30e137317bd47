#include "cli/journals.h"

#include "journal/journal.h"

static const char *joined(Arena *arena, const StringList *names)
{
    Buf text = {0};
    FOR_EACH (const char *, name, *names)
        buf_printf(&text, "%s%s", text.length ? ", " : "", *name);
    return buf_finish(&text, arena);
}

const char *journals_choose(Invocation *call, Error *error)
{
    const char *folder = call->settings.state_dir;
    const char *wanted = call->options[OPT_CLUSTER_ID];
    if (!folder) {
        error_set(error, STATUS_BAD_INPUT,
                  "there is no home folder to find journals in; give --state-dir DIR");
        return NULL;
    }
    StringList clusters = journal_clusters(&call->arena, folder);
    if (wanted ? strings_contain(&clusters, wanted) : clusters.count == 1)
        return wanted ? wanted : clusters.items[0];
    if (clusters.count == 0)
        error_set(error, STATUS_FAILED, "there is no journal in %s; is --state-dir right?", folder);
    else if (wanted)
        error_set(error, STATUS_BAD_INPUT, "%s has no journal for cluster '%s'; it has: %s", folder, wanted,
                  joined(&call->arena, &clusters));
    else
        error_set(error, STATUS_BAD_INPUT,
                  "%s has several journals; choose one with --cluster-id (latest first): %s", folder,
                  joined(&call->arena, &clusters));
    return NULL;
}
