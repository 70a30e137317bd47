/* The quorum: its leader's account, and what follows from the voters' own when no leader answers. */
#include "observe/parts.h"

#include "base/clock.h"
#include "model/health.h"
#include "observe/voters.h"

enum {
    RECHECK = 100, /* milliseconds */
};

typedef struct Inquiry {
    DescribeQuorumReply account;
    const char *why;         /* no leader gave one */
    bool unanswered;         /* a broker passed the question on, and no leader took it */
    const void *via_brokers; /* the context of the tasks that ask that way */
} Inquiry;

static void take_account(Look *look, Inquiry *inquiry, DescribeQuorumReply reply)
{
    inquiry->account = reply;
    look->snapshot->quorum.described = true;
    FOR_EACH (const NodeAddress, endpoint, reply.endpoints)
        voters_meet(look, endpoint);
    look_drop(look, inquiry);
    if (inquiry->via_brokers)
        look_drop(look, inquiry->via_brokers);
}

static Call *start(Look *look, Route route, void *context)
{
    (void)context;
    return describe_quorum_start(look->client, route);
}

static bool finish(Look *look, const Task *task, void *context, Fault *fault)
{
    DescribeQuorumReply reply;
    if (!describe_quorum_finish(task->call, &look->arena, &reply, fault))
        return false;
    take_account(look, context, reply);
    return true;
}

static void give_up(Look *look, void *context, const Fault *fault, const char *why)
{
    (void)look;
    Inquiry *inquiry = context;
    inquiry->why = why;
    inquiry->unanswered = fault->kind == FAULT_TIMEOUT || fault->code == KAFKA_REQUEST_TIMED_OUT;
}

static void on_direct_reply(Look *look, Task *task)
{
    Inquiry *inquiry = task->context;
    Fault fault;
    if (!finish(look, task, inquiry, &fault) && !inquiry->why)
        inquiry->why = arena_printf(&look->arena, "%s: %s", address_label(&look->arena, task->address),
                                    look_why(look, task->address, &fault));
}

typedef struct Tally {
    size_t pending, silent, without_leader;
    size_t orphans; /* those without a leader, and those that still name one that is silent */
    int32_t epoch;
    const QuorumNode *leader; /* a voter of the newest epoch that says that it leads */
} Tally;

static Tally tally_voters(const Quorum *quorum)
{
    Tally tally = {.epoch = UNKNOWN};
    FOR_EACH (const QuorumNode, voter, quorum->voters) {
        tally.pending += voter->host && voter->epoch == UNKNOWN && !voter->error;
        tally.silent += voter->reach == REACH_NO;
        tally.without_leader += voter->epoch != UNKNOWN && voter->leader == NO_NODE;
        const QuorumNode *followed = quorum_voter(quorum, voter->leader);
        tally.orphans += voter->epoch != UNKNOWN &&
                         (voter->leader == NO_NODE || (followed && followed->reach == REACH_NO));
        tally.epoch = MAX_OF(tally.epoch, voter->epoch);
    }
    FOR_EACH (const QuorumNode, voter, quorum->voters)
        if (voter->leader == voter->id && voter->epoch == tally.epoch)
            tally.leader = voter;
    return tally;
}

/* Those that are silent or know of no leader leave too few for one to have a majority. */
static bool rules_out_leader(const Quorum *quorum, Tally tally)
{
    return quorum->voters.count && !tally.leader &&
           2 * (tally.silent + tally.without_leader) >= quorum->voters.count;
}

/* Once the voters themselves say that there is no leader, the rest of the time-out would add nothing. */
static void on_recheck(Look *look, Task *task)
{
    Inquiry *inquiry = task->context;
    const Quorum *quorum = &look->snapshot->quorum;
    Tally tally = tally_voters(quorum);
    if (tally.pending || !tally.orphans || !rules_out_leader(quorum, tally)) {
        look_await(look, (Task){PART_QUORUM, on_recheck, inquiry, .due = clock_monotonic() + RECHECK});
        return;
    }
    look_drop(look, inquiry->via_brokers);
    look_drop(look, inquiry);
    inquiry->unanswered = true;
    if (look->parts[PART_MOVES].open) {
        look_drop_part(look, PART_MOVES);
        look_failed(look, PART_MOVES, "the quorum has no leader");
    }
}

static int64_t age(int64_t now, int64_t then)
{
    return now < 0 || then < 0 ? UNKNOWN : MAX_OF(now - then, 0);
}

static QuorumNode with_account(QuorumNode node, const QuorumReplica *replica, const QuorumReplica *leader)
{
    node.log_end = replica->log_end;
    node.lag = age(leader->log_end, replica->log_end);
    node.fetch_age = age(leader->last_fetch, replica->last_fetch);
    node.caught_up_age = age(leader->last_fetch, replica->last_caught_up);
    return node;
}

/* The leader's list of voters outranks any that was configured. */
static void apply_account(Look *look, const DescribeQuorumReply *account)
{
    Snapshot *snapshot = look->snapshot;
    /* The leader gives the present as its own last fetch. */
    QuorumReplica leader = {account->leader, account->high_watermark, UNKNOWN, UNKNOWN};
    FOR_EACH (const QuorumReplica, replica, account->voters)
        if (replica->id == account->leader)
            leader = *replica;

    Quorum quorum = {.described = true,
                     .leader = account->leader,
                     .epoch = account->epoch,
                     .high_watermark = account->high_watermark};
    FOR_EACH (const QuorumReplica, replica, account->voters)
        LIST_ADD(&snapshot->arena, quorum.voters,
                 with_account(*voters_get(snapshot, replica->id), replica, &leader));
    FOR_EACH (const QuorumReplica, replica, account->observers)
        LIST_ADD(&snapshot->arena, quorum.observers,
                 with_account(quorum_node(replica->id), replica, &leader));
    snapshot->quorum = quorum;
}

static void infer(Look *look, const Inquiry *inquiry)
{
    Snapshot *snapshot = look->snapshot;
    Quorum *quorum = &snapshot->quorum;
    Tally tally = tally_voters(quorum);
    quorum->epoch = tally.epoch;
    quorum->leader = tally.leader ? tally.leader->id : NO_NODE;
    /* Silence alone may be a firewall's; it counts once the brokers get no answer either. */
    quorum->leaderless =
        rules_out_leader(quorum, tally) && (inquiry->unanswered || (tally.orphans && !inquiry->via_brokers) ||
                                            2 * tally.without_leader >= quorum->voters.count);
    if (quorum->leaderless || (inquiry->unanswered && !tally.leader))
        view_freeze(snapshot);
    if (!quorum->leaderless)
        look_failed(look, PART_QUORUM, "no leader described the quorum: %s", inquiry->why);
}

static int compare_nodes(const void *a, const void *b)
{
    return COMPARE(((const QuorumNode *)a)->id, ((const QuorumNode *)b)->id);
}

static void conclude(Look *look, void *context)
{
    const Inquiry *inquiry = context;
    Quorum *quorum = &look->snapshot->quorum;
    look_drop(look, inquiry);
    if (quorum->described)
        apply_account(look, &inquiry->account);
    else
        infer(look, inquiry);
    LIST_SORT(quorum->voters, compare_nodes);
    LIST_SORT(quorum->observers, compare_nodes);
    look_learned(look, PART_QUORUM);
    look->observer->hold_forwarding =
        look->observer->impatient && quorum->leaderless && tally_voters(quorum).orphans;
}

/* With no leader to name them, the voters are those of the last look. */
static void on_doubt(Look *look, Task *task)
{
    if (!look->snapshot->quorum.voters.count) {
        NodeAddressList known = look->observer->contacts.voters;
        FOR_EACH (const NodeAddress, voter, known)
            voters_meet(look, voter);
    }
    on_recheck(look, task);
}

void quorum_ask(Look *look)
{
    if (look->snapshot->mode == MODE_ZOOKEEPER) {
        look_open(look, PART_QUORUM, (Closing){0});
        look_learned(look, PART_QUORUM);
        return;
    }
    Inquiry *inquiry = ARENA_NEW(&look->arena, Inquiry);
    look_open(look, PART_QUORUM, (Closing){conclude, inquiry});
    voters_ask(look);
    FOR_EACH (const Address, address, look->observer->settings->controllers) {
        Call *call = describe_quorum_start(look->client, look_route(look, *address, LANE_FORWARDED));
        look_await(look, (Task){PART_QUORUM, on_direct_reply, inquiry, *address, .call = call});
    }
    if (!look->observer->source.host)
        return;
    if (look->observer->hold_forwarding) {
        inquiry->unanswered = true;
        inquiry->why = "it had none a moment ago";
        return;
    }
    int64_t patience = forwarding_patience(look);
    inquiry->via_brokers =
        errand_run(look, (Errand){PART_QUORUM, LANE_FORWARDED, patience, .start = start, .finish = finish,
                                  .give_up = give_up, .context = inquiry});
    look_await(look, (Task){PART_QUORUM, on_doubt, inquiry, .due = clock_monotonic() + patience * 9 / 10});
}
