#include "ui/header.h"

#include "base/clock.h"
#include "config/address.h"
#include "ui/keys.h"
#include "ui/panes/panes.h"
#include "ui/replay_bar.h"
#include "ui/term/wrap.h"

#define TREND_WIDTH 12
#define OLD_AFTER SECONDS(10)
#define MOST_WARNING_ROWS 3

/* On a live cluster, a part that is merely still being read is no doubt yet. */
static bool is_in_doubt(Arena *arena, const Scene *scene)
{
    const PartState *parts = scene->snapshot->parts;
    bool settled = !scene_is_live(scene) || parts[PART_MIN_ISR].error || parts[PART_QUORUM].error;
    return scene->gaps.count > 0 || (settled && view_doubt(arena, scene->snapshot));
}

/* Only a complete, current view can say that all is well. */
static void put_verdict(Line *line, const Scene *scene)
{
    Severity worst = scene->listed.count ? scene->listed.items[0].severity : SEVERITY_ADVICE;
    if (scene->poll.silent_since)
        line_badge(line, STYLE_CRITICAL, "NO ANSWER");
    else if (scene_has_only_logs(scene))
        line_badge(line, STYLE_WARNING, worst > SEVERITY_ADVICE ? "WARNING" : "UNKNOWN");
    else if (!scene->snapshot)
        line_badge(line, STYLE_PLAIN, "CONNECTING");
    else if (worst == SEVERITY_CRITICAL)
        line_badge(line, STYLE_CRITICAL, "CRITICAL");
    else if (worst == SEVERITY_WARNING || scene_stalled(scene))
        line_badge(line, STYLE_WARNING, "WARNING");
    else if (is_in_doubt(line->arena, scene))
        line_badge(line, STYLE_WARNING, "UNKNOWN");
    else
        line_badge(line, STYLE_GOOD, "OK");
}

static void put_count(Line *line, int64_t count, Style if_any, const char *what, int width)
{
    Line part = {.arena = line->arena};
    line_printf(&part, count > 0 ? if_any : STYLE_DIM, "%s %s", fmt_count(count).text, what);
    line_append_if_fits(line, &part, 2, width);
}

/* The partitions that are not whole, over the recent samples. Each bar is the worst of its share of them. */
static void put_trend(Line *line, const Scene *scene, int width)
{
    const Past *past = &scene->snapshot->past;
    size_t samples = past->samples.count;
    size_t bars = MIN_OF(samples, (size_t)MAX_OF(0, MIN_OF(TREND_WIDTH, width - line_width(line) - 2)));
    int64_t values[TREND_WIDTH];
    for (size_t bar = 0; bar < bars; bar++) {
        values[bar] = UNKNOWN;
        /* The last bar is the present alone, so that a recovery shows at once. */
        size_t first = bar + 1 == bars ? samples - 1 : bar * samples / bars;
        for (size_t i = first; i < (bar + 1) * samples / bars; i++) {
            Counts counts = past->samples.items[i].counts;
            if (counts.offline >= 0 && counts.under_replicated >= 0)
                values[bar] = MAX_OF(values[bar], counts.offline + counts.under_replicated);
        }
    }
    if (bars < 2)
        return;
    line_put(line, STYLE_PLAIN, "  ");
    line_sparkline(line, STYLE_WARNING, values, bars);
}

static Line health_line(const Scene *scene, Arena *arena, int width)
{
    Line line = {.arena = arena};
    put_verdict(&line, scene);
    if (!scene->snapshot)
        return line;
    if (scene_is_old(scene))
        line_put(&line, STYLE_DIM, "  last:");
    put_count(&line, scene->counts.offline, STYLE_CRITICAL, "offline", width);
    put_count(&line, scene->counts.under_min_isr, STYLE_CRITICAL, "under min ISR", width);
    put_count(&line, scene->counts.under_replicated, STYLE_WARNING, "under-replicated", width);
    put_trend(&line, scene, width);
    return line;
}

static Line marks_of(const Scene *scene, Arena *arena)
{
    const Snapshot *snapshot = scene->snapshot;
    Line line = {.arena = arena};
    if (scene->settings->read_only)
        line_badge(&line, STYLE_ACCENT, "READ-ONLY");
    if (scene_has_only_logs(scene))
        line_badge(&line, STYLE_ACCENT, "LOGS ONLY");
    if (!snapshot)
        return line;
    if (snapshot->frozen)
        line_badge(&line, STYLE_CRITICAL, "FROZEN");
    if (snapshot->source == SOURCE_TEXT) {
        line_badge(&line, STYLE_ACCENT, "TEXT");
        line_put(&line, STYLE_DIM, " age unknown");
        return line;
    }
    if (!scene_is_live(scene)) {
        line_badge(&line, STYLE_ACCENT, "RECORDING");
        line_printf(&line, STYLE_DIM, " %s", fmt_time(scene->now).text);
        return line;
    }
    int64_t age = MAX_OF(scene->now - snapshot->parts[PART_PARTITIONS].at, 0);
    bool old = scene_is_old(scene) || age > OLD_AFTER;
    if (old)
        line_badge(&line, STYLE_WARNING, "OLD");
    line_printf(&line, old ? STYLE_WARNING : STYLE_DIM, " %s ago", fmt_duration(age).text);
    return line;
}

static void put_brokers(Line *line, const Scene *scene)
{
    const Snapshot *snapshot = scene->snapshot;
    size_t up = brokers_in(snapshot, BROKER_UP), unknown = brokers_in(snapshot, BROKER_UNKNOWN), empty = 0;
    FOR_EACH (const BrokerLoad, load, scene->loads)
        empty += load->broker->state == BROKER_DOWN && load->replicas == 0 && scene->gaps.count == 0;
    if (snapshot->brokers.count == 0) {
        line_put(line, STYLE_DIM, " brokers ?");
        return;
    }
    line_printf(line, up + unknown + empty == snapshot->brokers.count ? STYLE_PLAIN : STYLE_CRITICAL,
                " brokers %zu/%zu", up, snapshot->brokers.count);
    if (unknown > 0)
        line_printf(line, STYLE_WARNING, ", %zu unknown", unknown);
    if (empty > 0)
        line_printf(line, STYLE_WARNING, ", %zu down and empty", empty);
}

static Line cluster_line(const Scene *scene, Arena *arena, int width)
{
    const Snapshot *snapshot = scene->snapshot;
    Line line = {.arena = arena}, name = {.arena = arena}, marks = marks_of(scene, arena);
    if (snapshot) {
        put_brokers(&line, scene);
        if (snapshot->mode != MODE_UNKNOWN)
            line_put(&line, STYLE_PLAIN, snapshot->mode == MODE_KRAFT ? "  KRaft" : "  ZooKeeper");
        line_printf(&line, STYLE_DIM, "  cluster %s", snapshot->cluster_id ? snapshot->cluster_id : "?");
    }
    if (scene_has_only_logs(scene))
        line_put(&line, STYLE_DIM, " no cluster given");
    if (*scene->poll.via.text)
        line_printf(&name, STYLE_DIM, "via %s", scene->poll.via.text);
    else if (scene->settings->brokers.count > 0 && scene_is_live(scene))
        line_printf(&name, STYLE_DIM, "trying %s", address_join(arena, &scene->settings->brokers));
    int room = width - line_width(&marks) - 1;
    line_append_if_fits(&line, &name, 1 + (snapshot != NULL), room - 1);
    line_clip(&line, room - 1);
    line_fill(&line, STYLE_PLAIN, " ", room);
    line_append(&line, &marks);
    return line;
}

static void add_warning(LineList *lines, Arena *arena, int width, Role role, const char *text)
{
    size_t most = lines->count + MOST_WARNING_ROWS;
    doc_line_wrap(&(DocLine){role, 1, text}, arena, width, lines);
    if (lines->count > most) {
        lines->count = most;
        line_put(&lines->items[most - 1], STYLE_DIM, "…");
    }
}

static void add_run(LineList *lines, Arena *arena, int width, const Run *run)
{
    if (!run)
        return;
    Line line = {.arena = arena}, state = {.arena = arena};
    format_run_state(&state, run);
    line_printf(&line, STYLE_STRONG, " %s", plan_action_name(run->plan));
    /* The time to go is at the end, and matters more than the name. */
    if (line_width(&line) + 1 + line_width(&state) > width)
        line.cells.count = 0;
    line_put(&line, STYLE_PLAIN, " ");
    line_append(&line, &state);
    LIST_ADD(arena, *lines, line);
}

static void add_stall(LineList *lines, const Scene *scene, Arena *arena, int width)
{
    const Run *run = scene_stalled(scene);
    if (!run)
        return;
    Line line = {.arena = arena};
    line_badge(&line, STYLE_CRITICAL, "STALL");
    if (run->progress.fix && scene_may_change(scene, NULL))
        line_printf(&line, STYLE_ACCENT, " %s offers the fix:", key_label(COMMAND_FIX));
    line_printf(&line, STYLE_CRITICAL, " %s", run->progress.stall);
    line_wrap(&line, width, 1, lines);
}

LineList header_lines(const Scene *scene, Arena *arena, int width)
{
    const int least_cluster_width = 76;
    LineList lines = {0};
    if (scene_has_frames(scene))
        LIST_ADD(arena, lines, transport_line(scene->player, arena, width));
    Line health = health_line(scene, arena, width);
    int spare = width - line_width(&health) - 2;
    bool one_row = width >= 2 * least_cluster_width + 10;
    Line cluster = cluster_line(scene, arena, one_row ? spare : width);
    if (one_row)
        line_append_if_fits(&health, &cluster, 2, width);
    LIST_ADD(arena, lines, health);
    if (!one_row)
        LIST_ADD(arena, lines, cluster);

    if (scene->poll.silent_since)
        add_warning(&lines, arena, width, ROLE_CRITICAL,
                    arena_printf(arena, "For %s%s: %s",
                                 fmt_duration(MAX_OF(scene->now - scene->poll.silent_since, 0)).text,
                                 scene_is_live(scene) ? ", and still trying" : "",
                                 scene->poll.error.message));
    else if (scene->gaps.count > 0)
        add_warning(&lines, arena, width, ROLE_WARNING,
                    arena_printf(arena, "The view is incomplete: %s%s", scene->gaps.items[0],
                                 scene->gaps.count > 1
                                     ? arena_printf(arena, " (and %zu more)", scene->gaps.count - 1)
                                     : ""));
    const char *unread = logbook_problem(&scene->logbook, arena);
    if (unread)
        add_warning(&lines, arena, width, ROLE_WARNING, unread);
    add_run(&lines, arena, width, scene_run(scene, RUN_RUNNING));
    add_stall(&lines, scene, arena, width);
    add_run(&lines, arena, width, scene_run(scene, RUN_INTERRUPTED));
    return lines;
}
