#include "ui/panes/panes.h"

#include "base/clock.h"

enum {
    BY_SEVERITY,
    BY_NAME,
    BY_LEADER,
    BY_AGE,
};

static const char *const sorts[] = {
    [BY_SEVERITY] = "severity", [BY_NAME] = "name", [BY_LEADER] = "leader", [BY_AGE] = "age", NULL};

static const struct {
    const char *word;
    Style style;
} healths[] = {
    [HEALTH_OK] = {"ok", STYLE_GOOD},
    [HEALTH_UNDER_REPLICATED] = {"under-replicated", STYLE_WARNING},
    [HEALTH_UNDER_MIN_ISR] = {"under min ISR", STYLE_CRITICAL},
    [HEALTH_OFFLINE] = {"offline", STYLE_CRITICAL},
};

static const struct {
    const char *mark, *meaning;
    Style style;
} replica_marks[] = {
    [REPLICA_IN_SYNC] = {"", "in sync", STYLE_PLAIN},
    [REPLICA_BEHIND] = {"-", "out of sync", STYLE_WARNING},
    [REPLICA_DOWN] = {"x", "down", STYLE_CRITICAL},
    [REPLICA_FAILED_DIR] = {"!", "failed disk", STYLE_CRITICAL},
    [REPLICA_ADDING] = {"+", "adding", STYLE_ACCENT},
    [REPLICA_OBSERVER] = {"o", "observer", STYLE_DIM},
};

#define ISR_WIDTH 4

/* Where each column starts. */
typedef struct Columns {
    int state, leader, replicas, isr, age, notes;
} Columns;

static Columns columns_of(const RowCanvas *row)
{
    const int state = 18, leader = 8, isr = 9, age = 8;
    int replicas = row->width >= 100 ? 20 : 13;
    int spare = row->width - state - leader - replicas - isr - age;
    int name = MAX_OF(MIN_OF(row->pane->name_width + 2, spare), 12);
    Columns at = {.state = name, .leader = name + state, .replicas = name + state + leader};
    at.isr = at.replicas + replicas;
    at.age = at.isr + isr;
    at.notes = at.age + age;
    return at;
}

static int64_t rank_of(const Partition *partition, int sort)
{
    int64_t since = partition_detail(partition)->unhealthy_since;
    switch (sort) {
    case BY_NAME:
        return (int64_t)partition->topic << 32 | partition->index;
    case BY_LEADER:
        return partition->leader;
    case BY_AGE:
        return since == UNKNOWN ? INT64_MAX : since;
    default:
        return 0;
    }
}

static int digits_of(int32_t number)
{
    int digits = 1;
    for (; number >= 10; number /= 10)
        digits++;
    return digits;
}

static void add(Pane *pane, const ConsoleData *data, const Partition *partition)
{
    int width =
        (int)strlen(partition_topic(data->snapshot, partition)->name) + 1 + digits_of(partition->index);
    pane->name_width = MAX_OF(pane->name_width, width);
    pane_add(pane, data, partition, rank_of(partition, pane->sort));
}

static void list(Pane *pane, const ConsoleData *data)
{
    const Snapshot *snapshot = data->snapshot;
    PartitionList partitions = partitions_worst_first(&pane->arena, snapshot, pane->show_all);
    LIST_RESERVE(&pane->arena, pane->rows, partitions.count);
    for (size_t i = 0; i < partitions.count; i++)
        add(pane, data, partitions.items[i]);
    if (pane->show_all)
        return;
    /* A reassignment is worth watching even where the partition is healthy. */
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition_is_reassigning(partition) && partition_health(snapshot, partition) == HEALTH_OK)
            add(pane, data, partition);
}

static RowId identify(const ConsoleData *data, const void *item)
{
    const Partition *partition = item;
    return (RowId){partition_topic(data->snapshot, partition)->name, partition->index};
}

static void name_columns(RowCanvas *row)
{
    Columns at = columns_of(row);
    line_printf(&row->line, STYLE_DIM, "%-*s%-*s%-*s%-*s%-*s%s", at.state, "PARTITION", at.leader - at.state,
                "STATE", at.replicas - at.leader, "LEADER", at.isr - at.replicas, "REPLICAS", at.age - at.isr,
                "ISR MIN", "FOR");
}

/* A long name loses its topic's end, never the number that tells its partitions apart. */
static void put_name(Line *line, const char *topic, int32_t index, int width)
{
    line_put(line, STYLE_PLAIN, topic);
    line_clip(line, width - 2 - digits_of(index));
    line_printf(line, STYLE_PLAIN, "-%d", index);
}

static void put_replicas(Line *line, const Snapshot *snapshot, const Partition *partition)
{
    FOR_EACH_ID (broker, partition_replicas(partition)) {
        ReplicaState state = replica_state(snapshot, partition, broker);
        line_printf(line, replica_marks[state].style, "%s%d%s", broker_at ? " " : "", broker,
                    replica_marks[state].mark);
    }
}

static void put_notes(RowCanvas *row, const Partition *partition, int column)
{
    const PartitionDetail *detail = partition_detail(partition);
    Line notes = {.arena = row->line.arena};
    if (detail->eligible.count > 0)
        line_printf(&notes, STYLE_PLAIN, "ELR %s", fmt_ids(detail->eligible).text);
    if (partition_is_reassigning(partition))
        line_printf(&notes, STYLE_ACCENT, "%smoving", line_width(&notes) ? ", " : "");
    if (detail->removing.count > 0 && row->width - column > 24)
        line_printf(&notes, STYLE_ACCENT, " off %s", fmt_ids(detail->removing).text);
    line_append_if_fits(&row->line, &notes, MAX_OF(column - line_width(&row->line), 1), row->width);
}

/* Without seconds, because a column of them would keep a slow link busy. */
static void put_age(Line *line, int64_t since, int64_t now)
{
    if (since == UNKNOWN)
        line_put(line, STYLE_DIM, "?");
    else
        line_put(line, STYLE_DIM, now - since < MINUTES(1) ? "<1 min" : fmt_duration(now - since).text);
}

static void format(RowCanvas *row, const void *item)
{
    const Snapshot *snapshot = row->data->snapshot;
    const Partition *partition = item;
    const Topic *topic = partition_topic(snapshot, partition);
    Health health = partition_health(snapshot, partition);
    int64_t since = partition_detail(partition)->unhealthy_since;
    Columns at = columns_of(row);
    Line *line = &row->line;

    put_name(line, topic->name, partition->index, at.state);
    line_tab(line, at.state);
    line_put(line, healths[health].style, healths[health].word);
    line_tab(line, at.leader);
    if (partition->leader == NO_NODE)
        line_put(line, STYLE_CRITICAL, "none");
    else
        line_printf(line, STYLE_PLAIN, "%d", partition->leader);
    line_tab(line, at.replicas);
    put_replicas(line, snapshot, partition);
    line_tab(line, at.isr);
    line_printf(line, STYLE_PLAIN, "%-*zu%s", ISR_WIDTH, partition_in_sync(snapshot, partition),
                fmt_count(topic->min_isr).text);
    if (health != HEALTH_OK) {
        line_tab(line, at.age);
        put_age(line, since, row->data->now);
    }
    put_notes(row, partition, at.notes);
}

/* Without printf, which would make a key in the filter slow on a large cluster. */
static void words(const ConsoleData *data, const void *item, Buf *out)
{
    const Partition *partition = item;
    buf_puts(out, partition_topic(data->snapshot, partition)->name);
    buf_putc(out, '-');
    int digits = digits_of(partition->index);
    char *number = buf_reserve(out, (size_t)digits);
    for (int32_t rest = partition->index, at = digits; at > 0; rest /= 10)
        number[--at] = (char)('0' + rest % 10);
    buf_commit(out, (size_t)digits);
    buf_putc(out, ' ');
    buf_puts(out, healths[partition_health(data->snapshot, partition)].word);
    if (partition_is_reassigning(partition))
        buf_puts(out, " moving");
}

static bool describe(const ConsoleData *data, RowId id, Doc *doc)
{
    const Partition *partition = snapshot_partition(data->snapshot, id.name, (int32_t)id.number);
    if (partition)
        describe_partition(doc, data->snapshot, partition);
    return partition != NULL;
}

static void explain_empty(const Pane *pane UNUSED, const ConsoleData *data, Doc *doc)
{
    if (data->analysis.gaps.count > 0)
        doc_add(doc, ROLE_WARNING, 2, "No unhealthy partition was seen, but the metadata is incomplete.");
    else if (data->analysis.counts.partitions == 0)
        doc_add(doc, ROLE_DIM, 2, "The cluster has no partitions.");
    else
        doc_add(doc, ROLE_GOOD, 2, "Every partition has a leader and all its replicas in sync.");
}

static void summarize(const Pane *pane, const ConsoleData *data, Line *line)
{
    if (pane->show_all)
        line_printf(line, STYLE_PLAIN, "all %s", fmt_count(data->analysis.counts.partitions).text);
    else
        line_printf(line, STYLE_PLAIN, "%s unhealthy%s",
                    fmt_count((int64_t)(pane->rows.count + pane->hidden)).text,
                    data->summary->moving > 0 ? " or moving" : "");
}

static void legend(const Pane *pane, const ConsoleData *data, Line *line)
{
    bool explained[COUNT_OF(replica_marks)] = {[REPLICA_IN_SYNC] = true};
    for (size_t i = pane->top; i < pane->top + pane->shown; i++) {
        const Partition *partition = pane->rows.items[i].item;
        FOR_EACH_ID (broker, partition_replicas(partition)) {
            ReplicaState state = replica_state(data->snapshot, partition, broker);
            if (explained[state])
                continue;
            explained[state] = true;
            line_printf(line, replica_marks[state].style, "%s%s", line_width(line) ? "  " : "",
                        replica_marks[state].mark);
            line_printf(line, STYLE_DIM, " %s", replica_marks[state].meaning);
        }
    }
}

void describe_replica_marks(Doc *doc)
{
    for (size_t i = 0; i < COUNT_OF(replica_marks); i++)
        doc_add(doc, ROLE_TABLE, 2, "2%-11sthe replica on broker 2: %s", replica_marks[i].mark,
                replica_marks[i].meaning);
}

static RowSubject subject(const ConsoleData *data, const void *item)
{
    const Partition *partition = item;
    RowSubject about = {partition_topic(data->snapshot, partition)->name, partition->index, NO_NODE, NULL};
    FOR_EACH_ID (broker, partition_replicas(partition))
        if (about.broker == NO_NODE && snapshot_lost(data->snapshot, broker))
            about.broker = broker;
    return about;
}

const PaneKind partitions_pane = {
    .name = "Partitions",
    .sorts = sorts,
    .needs_snapshot = true,
    .list = list,
    .identify = identify,
    .format = format,
    .describe = describe,
    .explain_empty = explain_empty,
    .summarize = summarize,
    .legend = legend,
    .name_columns = name_columns,
    .subject = subject,
    .words = words,
};
