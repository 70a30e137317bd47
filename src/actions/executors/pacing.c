/* A broker has room for ROOM_TIME of its throttle in each direction, and a partition takes the share that it
 * has still to copy. Partitions are admitted in the plan's order, by three rules:
 *
 *   - No partition takes more than half the room. So two large ones go at a time, and one that is stalled
 *     does not stop the plan.
 *   - A broker takes more only once half its room is free. So small ones start in groups, and the throttle
 *     lists are not rewritten for each.
 *   - Where a partition waits, the later ones may fill only half the room. So they cannot starve it, and the
 *     broker is not idle meanwhile. */
#include "actions/executors/pacing.h"

#include "actions/executors/throttle_list.h"
#include "actions/executors/throttles.h"
#include "model/throttles.h"

#include <stdio.h>
#include <string.h>

#define ROOM_TIME 20 /* seconds; half of it outlasts the slowest round, and the gap between two sizes */

enum {
    ROOM = 1000000,
    HALF = ROOM / 2,
    /* A broker parses the topic's whole throttle lists for each log that it creates, so its work grows with
     * the square of this. */
    MOST_PARTITIONS = 250,
    LONGEST_LIST = LONGEST_CONFIG / 2, /* the rest is for replicas that come back, and for other people */
};

/* One direction of one broker. */
typedef struct Load {
    int64_t taken;
    bool closed; /* more than half was taken when the round began */
    bool awaited;
} Load;

/* The characters in a topic's two throttle lists, once the admitted partitions are in them. */
typedef struct ListLengths {
    size_t leader, follower;
    bool measured, in_use;
} ListLengths;

typedef struct Pacer {
    Job *job;
    Load *sending, *receiving; /* by a broker's place; the last is for any that the snapshot lacks */
    ListLengths *lists;        /* by a topic's place */
} Pacer;

typedef struct Demand {
    Load *load;
    int64_t share;
} Demand;

typedef LIST(Demand) Demands;

static int64_t share_of(const Job *job, int64_t bytes, size_t copies)
{
    int64_t rate = throttles_rate(job);
    if (bytes < 0 || rate <= 0)
        return HALF;
    double share = (double)bytes * (double)copies / ((double)rate * ROOM_TIME) * ROOM;
    return MAX_OF((int64_t)MIN_OF(share, HALF), ROOM / MOST_PARTITIONS);
}

static Demands demands_of(Pacer *pacer, const RowTask *task)
{
    Job *job = pacer->job;
    Demands demands = {0};
    FOR_EACH_ID (id, task->row->replicas)
        if (!ids_contain(task->row->before, id) && !ids_contain(partition_isr(task->partition), id))
            LIST_ADD(&job->scratch, demands,
                     (Demand){&pacer->receiving[snapshot_broker_place(job->snapshot, id)],
                              share_of(job, task->bytes_left, 1)});
    size_t copies = demands.count;
    if (copies > 0)
        LIST_ADD(&job->scratch, demands,
                 (Demand){&pacer->sending[snapshot_broker_place(job->snapshot, task->partition->leader)],
                          share_of(job, task->bytes_left, copies)});
    return demands;
}

static bool brokers_have_room(const Demands *demands)
{
    FOR_EACH (const Demand, demand, *demands)
        if (demand->load->closed ||
            demand->load->taken + demand->share > (demand->load->awaited ? HALF : ROOM))
            return false;
    return true;
}

static void take(const Demands *demands)
{
    FOR_EACH (const Demand, demand, *demands)
        demand->load->taken += demand->share;
}

static size_t list_length(const Topic *topic, const char *key)
{
    const Config *list = config_find(&topic->configs, key);
    return list && list->value ? strlen(list->value) : 0;
}

/* A topic with nothing in flight always gets one partition: setting its throttles drops the items of the
 * partitions that are done, or says that the list is full. */
static bool take_list_room(Pacer *pacer, const RowTask *task)
{
    ListLengths *lengths = &pacer->lists[task->partition->topic];
    if (!lengths->measured) {
        const Topic *topic = partition_topic(pacer->job->snapshot, task->partition);
        *lengths = (ListLengths){list_length(topic, LEADER_THROTTLED_REPLICAS),
                                 list_length(topic, FOLLOWER_THROTTLED_REPLICAS), true, lengths->in_use};
    }
    ListLengths after = *lengths;
    FOR_EACH_ID (id, ids_union(&pacer->job->scratch, task->row->before, task->row->replicas))
        *(ids_contain(task->row->before, id) ? &after.leader : &after.follower) +=
            task->throttled ? 0 : (size_t)snprintf(NULL, 0, ",%d:%d", task->row->partition, id);
    if (lengths->in_use && MAX_OF(after.leader, after.follower) > LONGEST_LIST)
        return false;
    *lengths = after;
    lengths->in_use = true;
    return true;
}

static bool admit(Pacer *pacer, const RowTask *task)
{
    Demands demands = demands_of(pacer, task);
    if (brokers_have_room(&demands) && take_list_room(pacer, task)) {
        take(&demands);
        return true;
    }
    FOR_EACH (const Demand, demand, demands)
        demand->load->awaited = true;
    return false;
}

static Pacer pacer_of(Job *job, const RowTasks *in_flight)
{
    size_t places = job->snapshot->brokers.count + 1;
    Load *loads = ARENA_ARRAY(&job->scratch, Load, 2 * places);
    Pacer pacer = {job, loads, loads + places,
                   ARENA_ARRAY(&job->scratch, ListLengths, job->snapshot->topics.count)};
    FOR_EACH (RowTask *, task, *in_flight) {
        Demands demands = demands_of(&pacer, *task);
        take(&demands);
        pacer.lists[(*task)->partition->topic].in_use = true;
    }
    for (Load *load = loads; load < loads + 2 * places; load++)
        load->closed = load->taken > HALF;
    return pacer;
}

/* Those that an earlier round throttled go by themselves. With each newcomer the throttles would change
 * again, and on a slow cluster the copying would wait another round each time. */
static RowTasks prefer_throttled(Job *job, const RowTasks *admitted)
{
    RowTasks throttled = {0};
    FOR_EACH (RowTask *, task, *admitted)
        if ((*task)->throttled)
            LIST_ADD(&job->scratch, throttled, *task);
    return throttled.count ? throttled : *admitted;
}

RowTasks pacing_admit(Job *job, const RowTasks *in_flight)
{
    Pacer pacer = pacer_of(job, in_flight);
    bool paused = job->run->record->paused;
    RowTasks admitted = {0};
    FOR_EACH (RowTask, task, job->tasks) {
        if (!task->active || task->judgement.next != NEXT_SEND)
            continue;
        bool held = paused && !task->record->made, copies = task->judgement.change == CHANGE_COPY;
        if (held || copies)
            task->judgement.next = NEXT_QUEUED;
        if (!held && copies && admitted.count < LARGEST_BATCH && admit(&pacer, task))
            LIST_ADD(&job->scratch, admitted, task);
    }
    RowTasks starting = prefer_throttled(job, &admitted);
    FOR_EACH (RowTask *, task, starting)
        (*task)->judgement.next = NEXT_SEND;
    return starting;
}
