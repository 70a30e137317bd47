#include "cli/journals.h"

#include "journal/journal.h"
#include "sources/cluster/known_addresses.h"

/* The only journal in a folder may well be another cluster's, so it is never taken for the named one's. */
static const char *choose_by_address(Invocation *call, const StringList *clusters, Error *error)
{
    const char *folder = call->settings.state_dir;
    StringList known = known_addresses_clusters(&call->arena, &call->settings);
    if (known.count == 1 && strings_contain(clusters, known.items[0]))
        return known.items[0];
    if (known.count == 1)
        error_set(error, STATUS_FAILED,
                  "%s has no journal for cluster %s, which last answered there; it has: %s", folder,
                  known.items[0], strings_join(&call->arena, clusters, ", "));
    else
        error_set(error, STATUS_BAD_INPUT,
                  "no journal in %s is known to be of that cluster; choose one with --cluster-id (latest "
                  "first): %s",
                  folder, strings_join(&call->arena, clusters, ", "));
    return NULL;
}

static const char *choose(Invocation *call, Error *error)
{
    const char *folder = call->settings.state_dir, *wanted = call->options[OPT_CLUSTER_ID];
    StringList clusters;
    if (!journal_clusters(&call->arena, folder, &clusters, error))
        return NULL;
    if (clusters.count == 0)
        error_set(error, STATUS_FAILED, "there is no journal in %s; check --state-dir", folder);
    else if (wanted && !strings_contain(&clusters, wanted))
        error_set(error, STATUS_BAD_INPUT, "%s has no journal for cluster '%s'; it has: %s", folder, wanted,
                  strings_join(&call->arena, &clusters, ", "));
    else if (wanted)
        return wanted;
    else if (command_names_source(call))
        return choose_by_address(call, &clusters, error);
    else if (clusters.count == 1)
        return clusters.items[0];
    else
        error_set(error, STATUS_BAD_INPUT,
                  "%s has several journals; choose one with --cluster-id (latest first): %s", folder,
                  strings_join(&call->arena, &clusters, ", "));
    return NULL;
}

bool journals_choose(Invocation *call, const char **cluster_id, Snapshot **present, Error *error)
{
    *present = NULL;
    if (command_names_source(call) && !call->options[OPT_CLUSTER_ID]) {
        *present = command_scan(call, error);
        if (!*present && error->status == STATUS_BAD_INPUT)
            return false;
        if (!*present)
            output_say(ROLE_WARNING, "kmedic: reading the journal alone: %s", error->message);
    }
    bool named = *present && ((*present)->cluster_id || (*present)->source != SOURCE_CLUSTER);
    *cluster_id = named ? arena_strdup(&call->arena, (*present)->cluster_id) : choose(call, error);
    if (named || *cluster_id)
        return true;
    snapshot_release(*present);
    return false;
}
