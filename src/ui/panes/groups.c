#include "model/commit_epoch.h"
#include "ui/panes/panes.h"

enum {
    BY_LAG,
    BY_NAME,
};

static const char *const sorts[] = {[BY_LAG] = "lag", [BY_NAME] = "name", NULL};

#define ROW_FORMAT "%-20s %10s %11s"
#define ROW_FORMAT_WIDTH 43

static void list(Pane *pane, const ConsoleData *data)
{
    FOR_EACH (const Group, group, data->snapshot->groups) {
        int64_t lag = group_lag(group);
        pane->name_width = MAX_OF(pane->name_width, line_text_width(group->id));
        /* A lag that is not known may be the worst. */
        pane_add(pane, data, group, pane->sort == BY_NAME ? 0 : lag == UNKNOWN ? INT64_MIN : -lag);
    }
}

static RowId identify(const ConsoleData *data UNUSED, const void *item)
{
    return (RowId){((const Group *)item)->id, 0};
}

static int name_width(const RowCanvas *row)
{
    return MAX_OF(MIN_OF(row->pane->name_width + 2, row->width - ROW_FORMAT_WIDTH), 12);
}

static void name_columns(RowCanvas *row)
{
    line_printf(&row->line, STYLE_DIM, "%-*s" ROW_FORMAT, name_width(row), "GROUP", "STATE", "PARTITIONS",
                "LAG");
}

static void format(RowCanvas *row, const void *item)
{
    const Group *group = item;
    line_put(&row->line, STYLE_PLAIN, group->id);
    line_column(&row->line, name_width(row));
    line_printf(&row->line, STYLE_PLAIN, ROW_FORMAT, group->state ? group->state : "?",
                fmt_count(group->error ? UNKNOWN : (int64_t)group->commits.count).text,
                fmt_count(group_lag(group)).text);
    if (group->error)
        line_printf(&row->line, STYLE_WARNING, "  %s", group->error);
}

static void words(const ConsoleData *data UNUSED, const void *item, Buf *out)
{
    const Group *group = item;
    buf_printf(out, "%s %s", group->id, group->state ? group->state : "");
}

static bool describe(const ConsoleData *data, RowId id, Doc *doc)
{
    const Group *group = snapshot_group(data->snapshot, id.name);
    if (group)
        describe_group(doc, data->snapshot, group);
    return group != NULL;
}

static void explain_empty(const Pane *pane UNUSED, const ConsoleData *data, Doc *doc)
{
    if (!explain_unknown_part(data, PART_GROUPS, doc))
        doc_add(doc, ROLE_DIM, 2, "The cluster has no consumer groups.");
}

static RowSubject subject(const ConsoleData *data UNUSED, const void *item)
{
    return (RowSubject){NULL, UNKNOWN, NO_NODE, ((const Group *)item)->id};
}

const PaneKind groups_pane = {
    .name = "Groups",
    .sorts = sorts,
    .needs_snapshot = true,
    .list = list,
    .identify = identify,
    .format = format,
    .describe = describe,
    .explain_empty = explain_empty,
    .part = PART_GROUPS,
    .name_columns = name_columns,
    .subject = subject,
    .words = words,
};
