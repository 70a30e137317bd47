#include "ui/panes/panes.h"

enum {
    BY_STATE,
    BY_ID,
    BY_DISK,
    BY_REPLICAS,
};

static const char *const sorts[] = {
    [BY_STATE] = "state", [BY_ID] = "id", [BY_DISK] = "disk", [BY_REPLICAS] = "replicas", NULL};

/* Where each column starts; those after the rack move right by its width. */
enum {
    AT_STATE = 5,
    AT_RACK = 17,
    AT_LEADERS = 17,
    AT_DISK = 34,
    AT_NOTES = 44,
};

static int64_t rank_of(const BrokerLoad *load, int sort)
{
    switch (sort) {
    case BY_STATE:
        if (load->broker->state == BROKER_DOWN)
            return -load->restores_offline;
        return load->broker->state == BROKER_UP ? 2 : 1;
    case BY_DISK:
        return -load->disk_percent;
    case BY_REPLICAS:
        return -load->replicas;
    default:
        return 0;
    }
}

static void list(Pane *pane, const ConsoleData *data)
{
    FOR_EACH (const BrokerLoad, load, data->analysis.loads) {
        if (load->broker->rack)
            pane->name_width = MAX_OF(pane->name_width, line_text_width(load->broker->rack));
        pane_add(pane, data, load, rank_of(load, pane->sort));
    }
}

static int rack_width(const RowCanvas *row)
{
    return MIN_OF(MAX_OF(row->pane->name_width, 4), 14) + 1;
}

static RowId identify(const ConsoleData *data UNUSED, const void *item)
{
    return (RowId){"", ((const BrokerLoad *)item)->broker->id};
}

static void name_columns(RowCanvas *row)
{
    line_printf(&row->line, STYLE_DIM, "%-*s%-*s%-*s%-*s%s", AT_STATE, "ID", AT_RACK - AT_STATE, "STATE",
                rack_width(row), "RACK", AT_DISK - AT_LEADERS, "LEADERS REPLICAS", "DISK");
}

static void put_disk(Line *line, int percent)
{
    if (percent == UNKNOWN) {
        line_put(line, STYLE_DIM, "?");
        return;
    }
    line_gauge(line, STYLE_PLAIN, percent, 100, 5);
    line_printf(line, STYLE_PLAIN, " %d%%", percent);
}

static void put_notes(Line *line, const ConsoleData *data, const BrokerLoad *load)
{
    const Broker *broker = load->broker;
    int64_t failed = 0;
    FOR_EACH (const LogDir, dir, broker->log_dirs)
        failed += dir->offline;

    if (load->restores_offline > 0 && load->restores_min_isr > 0)
        line_printf(line, STYLE_STRONG, "restores %s offline, %s under min ISR",
                    fmt_count(load->restores_offline).text, fmt_count(load->restores_min_isr).text);
    else if (load->restores_offline > 0)
        line_printf(line, STYLE_STRONG, "restores %s offline", fmt_count(load->restores_offline).text);
    else if (load->restores_min_isr > 0)
        line_printf(line, STYLE_STRONG, "restores %s under min ISR", fmt_count(load->restores_min_isr).text);
    else if (broker->error)
        line_put(line, STYLE_WARNING, broker->error);
    else if (broker->state == BROKER_DOWN && load->replicas == 0 && data->analysis.gaps.count == 0)
        line_put(line, STYLE_PLAIN, "holds no replicas");
    else if (failed > 0 && broker->state != BROKER_DOWN)
        line_printf(line, STYLE_CRITICAL, "%s of %zu log dirs failed", fmt_count(failed).text,
                    broker->log_dirs.count);
    else if (load->out_of_sync > 0)
        line_printf(line, STYLE_WARNING, "%s out of sync", fmt_count(load->out_of_sync).text);
    else if (broker->host)
        line_put(line, STYLE_DIM, fmt_address(broker->host, broker->port).text);
    if (broker->state == BROKER_UP && broker->log_dirs.count > 1 && failed == 0)
        line_printf(line, STYLE_DIM, ", %zu log dirs", broker->log_dirs.count);
    if (broker->id == data->snapshot->controller)
        line_put(line, STYLE_DIM, ", controller");
}

static void format(RowCanvas *row, const void *item)
{
    static const Style styles[] = {[BROKER_UP] = STYLE_GOOD,
                                   [BROKER_DOWN] = STYLE_CRITICAL,
                                   [BROKER_UNREACHABLE] = STYLE_WARNING,
                                   [BROKER_UNKNOWN] = STYLE_DIM};
    const BrokerLoad *load = item;
    const Broker *broker = load->broker;
    Line *line = &row->line;
    int shift = rack_width(row);

    line_printf(line, STYLE_PLAIN, "%d", broker->id);
    line_tab(line, AT_STATE);
    if (broker->starting)
        line_put(line, STYLE_WARNING, "starting");
    else
        line_put(line, styles[broker->state], broker_state_name(broker->state));
    if (broker->state == BROKER_DOWN && !broker->starting && broker->since != UNKNOWN)
        line_printf(line, STYLE_DIM, " %s", fmt_duration(MAX_OF(row->data->now - broker->since, 0)).text);
    line_column(line, AT_RACK);
    line_put(line, broker->rack ? STYLE_PLAIN : STYLE_DIM, broker->rack ? broker->rack : "-");
    line_column(line, AT_LEADERS + shift);
    line_printf(line, STYLE_PLAIN, "%-7s %s", fmt_count(load->leaders).text, fmt_count(load->replicas).text);
    line_tab(line, AT_DISK + shift);
    /* The disk of a broker that is down is not known, and the note of what it would restore needs the room.
     */
    if (broker->state != BROKER_DOWN) {
        put_disk(line, load->disk_percent);
        line_tab(line, AT_NOTES + shift);
    }
    put_notes(line, row->data, load);
}

static bool describe(const ConsoleData *data, RowId id, Doc *doc)
{
    const Broker *broker = snapshot_broker(data->snapshot, (int32_t)id.number);
    if (broker)
        describe_broker(doc, data->snapshot, broker);
    return broker != NULL;
}

static void explain_empty(const Pane *pane UNUSED, const ConsoleData *data UNUSED, Doc *doc)
{
    doc_add(doc, ROLE_WARNING, 2, "No broker is known.");
}

static RowSubject subject(const ConsoleData *data UNUSED, const void *item)
{
    return (RowSubject){NULL, UNKNOWN, ((const BrokerLoad *)item)->broker->id, NULL};
}

const PaneKind brokers_pane = {
    .name = "Brokers",
    .sorts = sorts,
    .needs_snapshot = true,
    .list = list,
    .identify = identify,
    .format = format,
    .describe = describe,
    .explain_empty = explain_empty,
    .part = PART_LOG_DIRS,
    .name_columns = name_columns,
    .subject = subject,
};
