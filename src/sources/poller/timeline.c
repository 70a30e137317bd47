#include "sources/poller/timeline.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "sources/poller/mailbox.h"
#include "sources/recording/player.h"

#include <stdlib.h>
#include <string.h>

struct Timeline {
    const Settings *settings;
    char *cluster_id;
    Journal *journal;
    Arena arena; /* holds the lines, and is replaced when the oldest are dropped */
    TimelineLines lines;
    size_t dropped; /* lines whose text is still in the arena */
    uint64_t serial;
    size_t replayed; /* lines taken from a recording */
    bool changed;
    Error unreadable, unwritable;
};

Timeline *timeline_new(const Settings *settings)
{
    Timeline *timeline = xcalloc(1, sizeof *timeline);
    timeline->settings = settings;
    timeline->journal = journal_open(settings->state_dir, NULL);
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (!timeline)
        return;
    journal_close(timeline->journal);
    arena_free(&timeline->arena);
    free(timeline->cluster_id);
    free(timeline);
}

static TimelineLine copy_line(Arena *arena, TimelineLine line)
{
    line.text = arena_strdup(arena, line.text);
    line.user = arena_strdup(arena, line.user);
    line.plan = arena_strdup(arena, line.plan);
    return line;
}

static void repack(Timeline *timeline, bool keep_saved)
{
    Arena arena = {0};
    TimelineLines lines = {0};
    FOR_EACH (const TimelineLine, line, timeline->lines)
        if (keep_saved || !line->saved)
            LIST_ADD(&arena, lines, copy_line(&arena, *line));
    arena_free(&timeline->arena);
    timeline->arena = arena;
    timeline->lines = lines;
    timeline->dropped = 0;
    timeline->changed = true;
}

static void drop_oldest(Timeline *timeline)
{
    timeline->lines.items++;
    timeline->lines.count--;
    timeline->lines.capacity--;
    if (++timeline->dropped == TIMELINE_LIMIT)
        repack(timeline, true);
}

/* The journal's lines keep its order, whatever their writers' clocks said. The others go in by time. */
static void add(Timeline *timeline, TimelineLine line)
{
    if (timeline->lines.count == TIMELINE_LIMIT)
        drop_oldest(timeline);
    line = copy_line(&timeline->arena, line);
    line.serial = ++timeline->serial;
    TimelineLine *place = LIST_ADD(&timeline->arena, timeline->lines, line);
    for (; place > timeline->lines.items && place[-1].at > line.at && !(line.saved && place[-1].saved);
         place--)
        place[0] = place[-1];
    *place = line;
    timeline->changed = true;
}

static Level level_of(const Entry *entry)
{
    const char *outcome = json_get_string(entry->fields, "outcome");
    if (entry->type == ENTRY_FINISHED)
        return text_equal(outcome, "done") ? LEVEL_GOOD : LEVEL_WARNING;
    return entry->level;
}

static void add_entry(void *context, const Entry *entry)
{
    if (!text_is_blank(entry->text) && entry->type != ENTRY_PROGRESS)
        add(context, (TimelineLine){entry->at, entry->type, level_of(entry), entry->text, entry->user,
                                    entry->plan, .saved = true});
}

static void read_journal(Timeline *timeline)
{
    if (journal_read(timeline->journal, add_entry, timeline, &timeline->unreadable))
        timeline->unreadable.status = STATUS_DONE;
}

static void follow_cluster(Timeline *timeline, const char *cluster_id)
{
    if (!cluster_id || text_equal(timeline->cluster_id, cluster_id))
        return;
    journal_close(timeline->journal);
    free(timeline->cluster_id);
    timeline->journal = journal_open(timeline->settings->state_dir, cluster_id);
    timeline->cluster_id = xstrdup(cluster_id);
    timeline->unwritable.status = STATUS_DONE;
    repack(timeline, false);
}

void timeline_follow(Timeline *timeline, const char *cluster_id)
{
    if (timeline->settings->from.count)
        return;
    follow_cluster(timeline, cluster_id);
    read_journal(timeline);
}

static void follow_player(Timeline *timeline, const Player *player)
{
    TimelineLines recorded = recording_timeline(player->recording, player->frame);
    if (recorded.count < timeline->replayed) {
        repack(timeline, false);
        timeline->replayed = 0;
    }
    while (timeline->replayed < recorded.count)
        add(timeline, recorded.items[timeline->replayed++]);
}

bool timeline_update(Timeline *timeline, Poller *poller)
{
    Arena scratch = {0};
    Mailbox *mailbox = poller_mailbox(poller);
    timeline_follow(timeline, mailbox_cluster(mailbox, &scratch));
    if (poller_player(poller))
        follow_player(timeline, poller_player(poller));
    UnsavedList unsaved = mailbox_take_unsaved(mailbox, &scratch);
    FOR_EACH (const Unsaved, line, unsaved) {
        add(timeline, (TimelineLine){line->at, ENTRY_OBSERVED, line->level, .text = line->text});
        if (line->why)
            error_set(&timeline->unwritable, STATUS_FAILED, "%s", line->why);
    }
    arena_free(&scratch);

    bool changed = timeline->changed;
    timeline->changed = false;
    return changed;
}

const TimelineLines *timeline_lines(const Timeline *timeline)
{
    return &timeline->lines;
}

const char *timeline_problem(const Timeline *timeline)
{
    if (timeline->unreadable.status != STATUS_DONE)
        return timeline->unreadable.message;
    return timeline->unwritable.status != STATUS_DONE ? timeline->unwritable.message : NULL;
}

void timeline_show(Timeline *timeline, int64_t at, Level level, const char *text)
{
    add(timeline, (TimelineLine){at, ENTRY_OBSERVED, level, .text = text});
}

bool timeline_note(Timeline *timeline, const char *text, Error *error)
{
    TimelineLine unsaved = {clock_wall(), ENTRY_NOTE, LEVEL_INFO, .text = text};
    if (timeline->settings->from.count) {
        add(timeline, unsaved);
        return FAIL(error, STATUS_FAILED, "a file is not part of the cluster's journal");
    }
    JsonWriter json;
    journal_begin(&json, ENTRY_NOTE, NULL);
    json_put_string(&json, "text", text);
    if (journal_append(timeline->journal, &json, &timeline->unwritable)) {
        timeline->unwritable.status = STATUS_DONE;
        read_journal(timeline);
        return true;
    }
    add(timeline, unsaved);
    return FAIL(error, STATUS_FAILED, "%s", timeline->unwritable.message);
}
