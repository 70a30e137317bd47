#include "actions/recover/progress.h"
#include "base/table.h"
#include "cli/journals.h"
#include "report/report.h"

static bool run(Invocation *call, Error *error);

const Command command_history = {
    .name = "history",
    .usage = "[--cluster-id ID] [--json]",
    .summary = "the applied plans, with their ids and outcomes",
    .details =
        "Lists the plans in the journal, oldest first. `kmedic plan undo --id ID` drafts the reverse of a "
        "plan. It needs no cluster: if the named cluster does not answer, kmedic reads the journal of the "
        "cluster that last answered at those addresses. With none named it reads the state folder's only "
        "journal, or that of --cluster-id.",
    .exits = "0 done; 1 there is no journal, or it cannot be read; 2 bad arguments, or several journals to "
             "choose from.",
    .takes = OPT_BIT(OPT_CLUSTER_ID) | OPT_BIT(OPT_JSON),
    .needs_only_journal = true,
    .run = run,
};

static void list_runs(const History *history, Doc *doc)
{
    Table table = {.doc = doc};
    TABLE_HEAD(&table, "ID", "TIME", "ACTION", "WHO", "OUTCOME", "STATE", "WHAT");
    for (size_t i = 0; i < history_count(history); i++) {
        const Run *applied = history_at(history, i);
        TABLE_ROW(&table, applied->plan->id,
                  applied->confirmed_at < 0 ? "-" : fmt_timestamp(applied->confirmed_at).text,
                  plan_action_name(applied->plan), applied->user ? applied->user : "-",
                  outcome_name(applied->result.outcome), report_state_name(applied->state),
                  applied->plan->summary);
    }
    table_end(&table, 0);
}

static void show(Invocation *call, const char *cluster_id, const History *history)
{
    const Journal *journal = history_journal(history);
    if (journal_damage(journal))
        output_say(ROLE_WARNING, "kmedic: plans may be missing: %s", journal_damage(journal));
    const char *interruption = recovery_interruption(&call->arena, call->settings.state_dir, cluster_id, 0);
    if (call->options[OPT_JSON]) {
        JsonWriter *json = output_json(&call->output);
        json_put_string(json, "cluster_id", cluster_id);
        json_put_int(json, "damaged_lines", (int64_t)journal_damaged_lines(journal));
        json_put_string(json, "interrupted_recovery", interruption);
        report_json_plans(history, json);
        return;
    }
    Doc doc = {.arena = &call->arena};
    if (history_count(history) == 0)
        doc_add(&doc, ROLE_TEXT, 0, "The journal of cluster %s has no applied plan.", cluster_id);
    else
        list_runs(history, &doc);
    if (interruption) {
        doc_gap(&doc);
        doc_add(&doc, ROLE_WARNING, 0, "%s", interruption);
    }
    output_doc(&call->output, &doc);
}

static bool run(Invocation *call, Error *error)
{
    const char *cluster_id;
    Snapshot *present;
    if (!journals_choose(call, &cluster_id, &present, error))
        return false;
    snapshot_release(present);
    if (!cluster_id)
        return FAIL(error, STATUS_BAD_INPUT, "the file does not name its cluster; give --cluster-id ID");
    History *history = history_open(call->settings.state_dir, cluster_id);
    bool read = history_refresh(history, NULL, error);
    if (read)
        show(call, cluster_id, history);
    history_close(history);
    return read;
}
