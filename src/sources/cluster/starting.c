/* Watches the brokers that are down until each has fetched the metadata log again, or has stayed silent. */
#include "model/starting.h"

#include "base/clock.h"
#include "sources/cluster/parts.h"

enum {
    FIRST_PAUSE = 700, /* milliseconds; a fetch before then would prove nothing */
    PAUSE = 250,
    LONGEST_WATCH = SECONDS(4),
};

typedef struct Sampling {
    bool answered;
    bool hopeless; /* the user may not ask, or Kafka cannot say */
    DescribeQuorumReply account;
    const void *via_brokers;
} Sampling;

static Call *start(Look *look, Route route, void *context)
{
    (void)context;
    return describe_quorum_start(look->client, route);
}

static bool finish(Look *look, const Task *task, void *context, Fault *fault)
{
    Sampling *sampling = context;
    DescribeQuorumReply account;
    if (!describe_quorum_finish(task->call, &look->arena, &account, fault)) {
        sampling->hopeless |= fault->kind == FAULT_UNSUPPORTED ||
                              (fault->kind == FAULT_KAFKA && kafka_code_is_denial(fault->code));
        return false;
    }
    sampling->answered = true;
    sampling->account = account;
    look_drop(look, sampling);
    look_drop(look, sampling->via_brokers);
    return true;
}

static void on_direct_reply(Look *look, Task *task)
{
    Fault fault;
    finish(look, task, task->context, &fault);
}

/* Only the leader's account, since the voters' own can take a long time to fail. */
static Quorum sample(Look *look, bool *unanswered)
{
    Sampling *sampling = ARENA_NEW(&look->arena, Sampling);
    FOR_EACH (const Address, address, look->observer->settings->controllers) {
        Call *call = start(look, look_route(look, *address, LANE_FORWARDED), NULL);
        look_await(look, (Task){NO_PART, on_direct_reply, sampling, *address, .call = call});
    }
    sampling->via_brokers = errand_run(look, (Errand){NO_PART, LANE_FORWARDED, forwarding_patience(look),
                                                      .start = start, .finish = finish, .context = sampling});
    look_run(look);
    *unanswered = !sampling->answered && !sampling->hopeless;
    return sampling->answered ? quorum_from_account(&look->arena, &sampling->account) : (Quorum){0};
}

/* Marks those that run, and returns those of which it is too early to tell. */
static IdList judge(Look *look, IdList brokers, const Quorum *quorum, int64_t watched)
{
    IdList unsure = {0};
    FOR_EACH_ID (id, brokers) {
        Liveness liveness =
            node_answers(quorum, id) ? LIVENESS_RUNS : liveness_of(node_silence(quorum, id), watched);
        ((Broker *)snapshot_broker(look->snapshot, id))->starting = liveness == LIVENESS_RUNS;
        if (liveness == LIVENESS_UNSURE)
            unsure = ids_with(&look->arena, unsure, id);
    }
    return unsure;
}

static void watch(Look *look, IdList down)
{
    bool unanswered = false;
    Quorum quorum =
        look->snapshot->parts[PART_QUORUM].at ? look->snapshot->quorum : sample(look, &unanswered);
    look->snapshot->starting_unanswered = unanswered;
    IdList unsure = judge(look, down, &quorum, 0);
    int64_t began = clock_monotonic();
    look->deadline = began + LONGEST_WATCH;
    for (int64_t due = began + FIRST_PAUSE; unsure.count > 0 && due < look->deadline; due += PAUSE) {
        client_wait_any(look->client, NULL, 0, due);
        int64_t asked = clock_monotonic();
        due = MAX_OF(due, asked);
        quorum = sample(look, &unanswered);
        if (quorum.described)
            unsure = judge(look, unsure, &quorum, asked - began);
    }
    /* It ran when it was last heard of. To wait for a dead broker costs less than to give up a live one. */
    FOR_EACH_ID (id, unsure)
        ((Broker *)snapshot_broker(look->snapshot, id))->starting = true;
}

void starting_read(Observer *observer, Snapshot *snapshot)
{
    Look look;
    look_begin(&look, observer, snapshot);
    IdList down = {0};
    FOR_EACH (const Broker, broker, snapshot->brokers)
        if (broker->state == BROKER_DOWN)
            down = ids_with(&look.arena, down, broker->id);
    if (down.count > 0 && snapshot->mode == MODE_KRAFT)
        watch(&look, down);
    look_end(&look);
}
