/* A broker that is cut off serves its last metadata without saying so. So the view of one broker is held
 * against the broker list and a sample of the topics of two others, and the freshest is taken. */
#include "sources/cluster/parts.h"

#include "base/clock.h"
#include "base/text.h"

enum {
    WITNESSES = 2,
    SAMPLE_TOPICS = 32,
    SAMPLE_PARTITIONS = 500,
    LEAST_PATIENCE = 150, /* milliseconds for a witness, whose word is not needed */
    ROUND_TRIPS = 4,      /* or this many times what the source took, over a slow link */
    SETTLING = 100,       /* a change reaches healthy brokers within this */
};

#define NO_LEADER_GAP "the quorum has no leader, so the brokers serve their last view, however old"
#define NO_ANSWER_GAP "no controller with a majority answers the brokers, so their view may be old"
#define NO_ZOOKEEPER_GAP                                                                                     \
    "ZooKeeper does not answer the brokers, so they give no topic configs, and their view may be old"

typedef enum Verdict {
    AGREES,
    BEHIND,
    DIFFERS, /* and nothing shows which is right */
    AHEAD,
    STRANGER, /* of another cluster */
} Verdict;

typedef struct Witness {
    Address address;
    int32_t id;
    Verdict verdict;
} Witness;

typedef LIST(Witness) Witnesses;

static void sample_topics(Look *look, StringList *sample, size_t *size, bool troubled)
{
    const Snapshot *snapshot = look->snapshot;
    FOR_EACH (const Topic, topic, snapshot->topics) {
        if (sample->count == SAMPLE_TOPICS)
            return;
        if (*size + topic->count > SAMPLE_PARTITIONS)
            continue;
        bool short_isr = false;
        for (size_t i = topic->first; i < topic->first + topic->count; i++) {
            const Partition *partition = &snapshot->partitions.items[i];
            short_isr |= partition->leader == NO_NODE || partition->isr_count < partition->replica_count;
        }
        if (short_isr == troubled) {
            LIST_ADD(&look->arena, *sample, topic->name);
            *size += topic->count;
        }
    }
}

static Verdict compare_epochs(const Snapshot *snapshot, const MetadataReply *reply)
{
    bool ahead = false, behind = false;
    FOR_EACH (const MetadataTopic, topic, reply->topics) {
        const Topic *ours = topic->name ? snapshot_topic(snapshot, topic->name) : NULL;
        if (!ours || uuid_conflict(ours->id, topic->id))
            continue;
        MetadataPartition row;
        for (MetadataCursor at = topic->partitions; metadata_next(&at, &row);) {
            const Partition *partition = snapshot_partition(snapshot, topic->name, row.index);
            ahead |= partition && row.leader_epoch > partition->leader_epoch;
            behind |= partition && row.leader_epoch < partition->leader_epoch;
        }
    }
    return ahead && behind ? DIFFERS : ahead ? AHEAD : behind ? BEHIND : AGREES;
}

static Verdict compare_brokers(const Look *look, const MetadataReply *reply)
{
    Verdict verdict = AGREES;
    size_t shared = 0;
    FOR_EACH (const Broker, broker, look->snapshot->brokers) {
        if (broker->state != BROKER_UP)
            continue;
        if (nodes_find(&reply->brokers, broker->id))
            shared++;
        else if (address_same(broker_address(broker), look->observer->source))
            return AHEAD; /* a broker that is cut off goes on listing itself */
        else
            verdict = DIFFERS;
    }
    return shared == reply->brokers.count ? verdict : DIFFERS;
}

static void on_testimony(Look *look, Task *task)
{
    Witness *witness = task->context;
    MetadataReply reply;
    Fault fault;
    if (!metadata_finish(task->call, &look->arena, &reply, &fault))
        return;
    if (!text_equal(reply.cluster_id, look->snapshot->cluster_id))
        witness->verdict = STRANGER;
    else if (!reply.brokers.count)
        witness->verdict = BEHIND;
    else if ((witness->verdict = compare_epochs(look->snapshot, &reply)) == AGREES)
        witness->verdict = compare_brokers(look, &reply);
    metadata_release(&reply);
}

static Witnesses choose_witnesses(Look *look)
{
    Witnesses witnesses = {0};
    AddressList brokers = errand_brokers(look);
    FOR_EACH (const Broker, broker, look->snapshot->brokers)
        for (size_t i = 1; i < brokers.count && witnesses.count < WITNESSES; i++)
            if (broker->state == BROKER_UP && address_same(brokers.items[i], broker_address(broker)))
                LIST_ADD(&look->arena, witnesses, (Witness){brokers.items[i], broker->id, AGREES});
    /* One that the cluster has dropped, and that still answers, may be misleading clients. */
    FOR_EACH (const Broker, broker, look->snapshot->brokers) {
        if (broker->state != BROKER_DOWN || !broker->host)
            continue;
        const Contact *contact = contacts_get(&look->observer->contacts, broker_address(broker));
        if (contact->answered_at > contact->failed_at)
            LIST_ADD(&look->arena, witnesses, (Witness){contact->address, broker->id, AGREES});
    }
    return witnesses;
}

static Witnesses hear_witnesses(Look *look, int64_t patience)
{
    StringList sample = {0};
    size_t size = 0;
    sample_topics(look, &sample, &size, true);
    sample_topics(look, &sample, &size, false);

    Witnesses witnesses = choose_witnesses(look);
    FOR_EACH (Witness, witness, witnesses) {
        Route route = look_route_within(look, witness->address, LANE_MAIN, patience);
        Call *call = metadata_start(look->client, route,
                                    (MetadataAsk){.topics = sample.items, .topic_count = sample.count});
        look_await(look, (Task){NO_PART, on_testimony, witness, witness->address, .call = call});
    }
    look_run(look);
    return witnesses;
}

static const Witness *find_verdict(const Witnesses *witnesses, Verdict verdict)
{
    FOR_EACH (const Witness, witness, *witnesses)
        if (witness->verdict == verdict)
            return witness;
    return NULL;
}

/* A witness that is ahead on the second hearing only shows that the cluster is changing. */
static void note_disputes(Look *look, const Witnesses *witnesses)
{
    Snapshot *snapshot = look->snapshot;
    const char *source = address_label(&look->arena, look->observer->source);
    FOR_EACH (const Witness, witness, *witnesses) {
        if (witness->verdict == STRANGER)
            look_gap(look, "the address of broker %d, %s, leads to another cluster", witness->id,
                     address_label(&look->arena, witness->address));
        else if (witness->verdict == DIFFERS && snapshot_lists(snapshot, witness->id))
            look_gap(look, "broker %d and %s disagree about the cluster, and either may be out of date",
                     witness->id, source);
        else if (witness->verdict == BEHIND || witness->verdict == DIFFERS)
            ((Broker *)snapshot_broker(snapshot, witness->id))->error =
                arena_printf(&snapshot->arena, "it serves older metadata than %s", source);
    }
}

bool view_read(Look *look, const StringList *topics, Error *error)
{
    Observer *observer = look->observer;
    NodeAddressList brokers;
    int64_t began = clock_monotonic();
    if (!source_find(look, &brokers, error))
        return false;
    int64_t patience = MAX_OF(LEAST_PATIENCE, ROUND_TRIPS * (clock_monotonic() - began));
    patience = MIN_OF(patience, observer->settings->timeout / 4);
    if (!partitions_read(look, topics, &brokers, error))
        return false;

    Witnesses witnesses = hear_witnesses(look, patience);
    const Witness *ahead = find_verdict(&witnesses, AHEAD);
    bool differs = find_verdict(&witnesses, DIFFERS), behind = find_verdict(&witnesses, BEHIND);
    if (ahead || ((differs || behind) && !observer->disputed)) {
        if (ahead)
            observer->source = ahead->address;
        else
            client_wait_any(look->client, NULL, 0, clock_monotonic() + SETTLING);
        if ((ahead || differs) && !partitions_read(look, topics, &brokers, NULL))
            look_gap(look, "another broker has a different view, which could not be read");
        witnesses = hear_witnesses(look, patience);
    }
    observer->disputed = find_verdict(&witnesses, DIFFERS) || find_verdict(&witnesses, BEHIND);
    note_disputes(look, &witnesses);
    const char *hidden = topics ? NULL : hidden_topics(look);
    if (hidden)
        look_gap(look, "%s", hidden);
    return true;
}

void view_freeze(Snapshot *snapshot)
{
    snapshot->frozen = true;
    LIST_ADD(&snapshot->arena, snapshot->gaps, snapshot->quorum.leaderless ? NO_LEADER_GAP : NO_ANSWER_GAP);
}

void view_lose_zookeeper(Snapshot *snapshot)
{
    if (!snapshot->zookeeper_down)
        LIST_ADD(&snapshot->arena, snapshot->gaps, NO_ZOOKEEPER_GAP);
    snapshot->zookeeper_down = true;
}

bool gap_is_freeze(const char *gap)
{
    return text_equal(gap, NO_LEADER_GAP) || text_equal(gap, NO_ANSWER_GAP) ||
           text_equal(gap, NO_ZOOKEEPER_GAP);
}
