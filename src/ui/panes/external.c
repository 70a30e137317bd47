/* The rows of the Plans pane that are other people's moves. */
#include "ui/panes/panes.h"

#include "actions/planning/external_reassignments.h"

void format_external(Line *line, const Snapshot *snapshot, const Partition *partition)
{
    const PartitionDetail *detail = partition_detail(partition);
    line_put(line, STYLE_STRONG, partition_name(line->arena, snapshot, partition));
    if (detail->adding.count > 0)
        line_printf(line, STYLE_PLAIN, " to %s", fmt_nodes("broker", detail->adding).text);
    if (detail->removing.count > 0)
        line_printf(line, STYLE_PLAIN, "%s off %s", detail->adding.count > 0 ? "," : "",
                    fmt_nodes("broker", detail->removing).text);
}

void format_external_progress(Line *line, const Partition *partition)
{
    CopyProgress copied = reassignment_progress(partition);
    if (partition_detail(partition)->adding.count == 0) {
        line_put(line, STYLE_DIM, "nothing to copy: it waits for its replicas to be in sync");
    } else if (copied.total == UNKNOWN) {
        line_put(line, STYLE_DIM, "how much is copied is not known");
    } else {
        line_gauge(line, STYLE_DIM, copied.done, copied.total, 10);
        line_printf(line, STYLE_PLAIN, " %s of %s", fmt_bytes(copied.done).text,
                    fmt_bytes(copied.total).text);
    }
}

bool describe_external(const Snapshot *snapshot, RowId id, Doc *doc)
{
    const Partition *partition = snapshot_partition(snapshot, id.name, (int32_t)id.number);
    if (!partition || !partition_is_reassigning(partition))
        return false;
    Line move = {.arena = doc->arena}, progress = {.arena = doc->arena};
    format_external(&move, snapshot, partition);
    format_external_progress(&progress, partition);
    doc_add(doc, ROLE_HEADING, 0, "Somebody else is moving %s", line_text(&move));
    doc_add(doc, ROLE_TEXT, 0, "%s", line_text(&progress));
    doc_add(doc, ROLE_DIM, 0,
            "No plan in this journal began it, so kmedic leaves it and its throttles alone. If it has to "
            "end, draft cancel-moves.");
    doc_gap(doc);
    describe_partition(doc, snapshot, partition);
    return true;
}
