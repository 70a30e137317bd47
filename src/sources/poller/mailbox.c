#include "sources/poller/mailbox.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool desk_open(Desk *desk, Error *error)
{
    *desk = (Desk){0};
    if (pipe2(desk->bell, O_CLOEXEC | O_NONBLOCK) != 0)
        return FAIL(error, STATUS_FAILED, "cannot make a pipe: %s", strerror(errno));
    pthread_mutex_init(&desk->mutex, NULL);
    return true;
}

void desk_close(Desk *desk)
{
    close(desk->bell[0]);
    close(desk->bell[1]);
    snapshot_release(desk->poll.snapshot);
    arena_free(&desk->wishes.arena);
    arena_free(&desk->unsaved_arena);
    pthread_mutex_destroy(&desk->mutex);
}

static void ring(Desk *desk)
{
    if (!desk->ringing)
        desk->ringing = write(desk->bell[1], "", 1) == 1;
}

void desk_publish(Desk *desk, const Snapshot *snapshot, const Error *silence)
{
    Poll *poll = &desk->poll;
    const Snapshot *old = poll->snapshot;
    const void *appraisal = snapshot == old ? poll->appraisal : NULL;
    if (snapshot && !appraisal && desk->appraise)
        appraisal = desk->appraise((Arena *)&snapshot->arena, snapshot);

    pthread_mutex_lock(&desk->mutex);
    poll->appraisal = appraisal;
    poll->snapshot = snapshot_retain(snapshot);
    poll->serial += snapshot != old;
    poll->error = silence ? *silence : (Error){0};
    if (silence)
        poll->via = (AddressText){0};
    if (!silence || !poll->silent_since)
        poll->silent_since = silence ? clock_wall() : 0;
    ring(desk);
    pthread_mutex_unlock(&desk->mutex);
    snapshot_release(old);
}

void desk_set_via(Desk *desk, Address broker)
{
    pthread_mutex_lock(&desk->mutex);
    desk->poll.via = broker.host ? fmt_address(broker.host, broker.port) : (AddressText){0};
    pthread_mutex_unlock(&desk->mutex);
}

Poll desk_take(Desk *desk)
{
    pthread_mutex_lock(&desk->mutex);
    char byte;
    if (desk->ringing)
        desk->ringing = read(desk->bell[0], &byte, 1) != 1;
    Poll poll = desk->poll;
    snapshot_retain(poll.snapshot);
    pthread_mutex_unlock(&desk->mutex);
    return poll;
}

const char *desk_cluster(Desk *desk, Arena *arena)
{
    pthread_mutex_lock(&desk->mutex);
    const char *id = desk->poll.snapshot ? arena_strdup(arena, desk->poll.snapshot->cluster_id) : NULL;
    pthread_mutex_unlock(&desk->mutex);
    return id;
}

static bool same_inspection(const Focus *a, const Focus *b)
{
    if (a->groups != b->groups || !ids_equal(a->brokers, b->brokers) ||
        a->partitions.count != b->partitions.count)
        return false;
    for (size_t i = 0; i < a->partitions.count; i++)
        if (a->partitions.items[i].index != b->partitions.items[i].index ||
            !text_equal(a->partitions.items[i].topic, b->partitions.items[i].topic))
            return false;
    return true;
}

static void copy_focus(Wishes *into, const Focus *focus)
{
    Arena arena = {0};
    Focus copy = {.brokers = ids_copy(&arena, focus->brokers), .groups = focus->groups};
    FOR_EACH (const char *, topic, focus->topics)
        if (!strings_contain(&copy.topics, *topic))
            LIST_ADD(&arena, copy.topics, arena_strdup(&arena, *topic));
    FOR_EACH (const FocusPartition, partition, focus->partitions) {
        const char *topic = arena_strdup(&arena, partition->topic);
        LIST_ADD(&arena, copy.partitions, (FocusPartition){topic, partition->index});
        if (!strings_contain(&copy.topics, topic))
            LIST_ADD(&arena, copy.topics, topic);
    }
    arena_free(&into->arena);
    into->arena = arena;
    into->focus = copy;
}

bool desk_set_focus(Desk *desk, const Focus *focus)
{
    pthread_mutex_lock(&desk->mutex);
    bool is_new = !same_inspection(&desk->wishes.focus, focus);
    desk->wishes.new_focus |= is_new;
    copy_focus(&desk->wishes, focus);
    pthread_mutex_unlock(&desk->mutex);
    return is_new;
}

void desk_ask_sweep(Desk *desk)
{
    pthread_mutex_lock(&desk->mutex);
    desk->wishes.sweep = true;
    pthread_mutex_unlock(&desk->mutex);
}

void desk_take_wishes(Desk *desk, Wishes *wishes)
{
    pthread_mutex_lock(&desk->mutex);
    copy_focus(wishes, &desk->wishes.focus);
    wishes->new_focus |= desk->wishes.new_focus;
    wishes->sweep |= desk->wishes.sweep;
    desk->wishes.new_focus = desk->wishes.sweep = false;
    pthread_mutex_unlock(&desk->mutex);
}

static void add_copy(Arena *arena, UnsavedList *list, Unsaved line)
{
    line.text = arena_strdup(arena, line.text);
    line.why = arena_strdup(arena, line.why);
    LIST_ADD(arena, *list, line);
}

void desk_add_unsaved(Desk *desk, Unsaved line)
{
    pthread_mutex_lock(&desk->mutex);
    if (desk->unsaved.count < TIMELINE_LIMIT)
        add_copy(&desk->unsaved_arena, &desk->unsaved, line);
    ring(desk);
    pthread_mutex_unlock(&desk->mutex);
}

UnsavedList desk_take_unsaved(Desk *desk, Arena *arena)
{
    UnsavedList taken = {0};
    pthread_mutex_lock(&desk->mutex);
    FOR_EACH (const Unsaved, line, desk->unsaved)
        add_copy(arena, &taken, *line);
    desk->unsaved = (UnsavedList){0};
    arena_free(&desk->unsaved_arena);
    pthread_mutex_unlock(&desk->mutex);
    return taken;
}
