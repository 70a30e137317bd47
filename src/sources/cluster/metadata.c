/* A broker that is cut off serves its last metadata without saying so. So the metadata of one broker is
 * checked against the broker list and a sample of the topics of two others, and the freshest is taken. */
#include "sources/cluster/parts.h"

#include "base/clock.h"
#include "base/text.h"

enum {
    PEERS = 2,
    SAMPLE_TOPICS = 32,
    SAMPLE_PARTITIONS = 500,
    LEAST_PATIENCE = 150, /* milliseconds for a peer, whose word is not needed */
    ROUND_TRIPS = 4,      /* or this many times what the source took, over a slow link */
    SETTLING = 100,       /* a change reaches healthy brokers within this */
};

#define NO_LEADER_GAP "the quorum has no leader, so the brokers serve their last metadata, however old"
#define NO_ANSWER_GAP "no controller with a majority answers the brokers, so their metadata may be old"
#define NO_ZOOKEEPER_GAP                                                                                     \
    "ZooKeeper does not answer the brokers, so they give no topic configs, and their metadata may be old"

typedef enum Verdict {
    AGREES,
    BEHIND,
    DIFFERS, /* and nothing shows which is right */
    AHEAD,
    STRANGER, /* of another cluster */
} Verdict;

typedef struct PeerCheck {
    Address address;
    int32_t id;
    Verdict verdict;
} PeerCheck;

typedef LIST(PeerCheck) PeerChecks;

static void sample_topics(Scan *scan, StringList *sample, size_t *size, bool troubled)
{
    const Snapshot *snapshot = scan->snapshot;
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
            LIST_ADD(&scan->arena, *sample, topic->name);
            *size += topic->count;
        }
    }
}

static Verdict compare_epochs(const Snapshot *snapshot, const MetadataReply *reply)
{
    bool ahead = false, behind = false;
    FOR_EACH (const MetadataTopic, topic, reply->topics) {
        const Topic *known = topic->name ? snapshot_topic(snapshot, topic->name) : NULL;
        if (!known || uuid_conflict(known->id, topic->id))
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

static Verdict compare_brokers(const Scan *scan, const MetadataReply *reply)
{
    Verdict verdict = AGREES;
    size_t shared = 0;
    FOR_EACH (const Broker, broker, scan->snapshot->brokers) {
        if (broker->state != BROKER_UP)
            continue;
        if (nodes_find(&reply->brokers, broker->id))
            shared++;
        else if (address_same(broker_address(broker), scan->collector->source))
            return AHEAD; /* a broker that is cut off goes on listing itself */
        else
            verdict = DIFFERS;
    }
    return shared == reply->brokers.count ? verdict : DIFFERS;
}

static void on_testimony(Scan *scan, PendingCall *pending)
{
    PeerCheck *peer = pending->context;
    MetadataReply reply;
    Fault fault;
    if (!metadata_finish(pending->call, &scan->arena, &reply, &fault))
        return;
    if (!text_equal(reply.cluster_id, scan->snapshot->cluster_id))
        peer->verdict = STRANGER;
    else if (!reply.brokers.count)
        peer->verdict = BEHIND;
    else if ((peer->verdict = compare_epochs(scan->snapshot, &reply)) == AGREES)
        peer->verdict = compare_brokers(scan, &reply);
    metadata_release(&reply);
}

static PeerChecks choose_peers(Scan *scan)
{
    PeerChecks peers = {0};
    AddressList brokers = scan_any_brokers(scan);
    FOR_EACH (const Broker, broker, scan->snapshot->brokers)
        for (size_t i = 1; i < brokers.count && peers.count < PEERS; i++)
            if (broker->state == BROKER_UP && address_same(brokers.items[i], broker_address(broker)))
                LIST_ADD(&scan->arena, peers, (PeerCheck){brokers.items[i], broker->id, AGREES});
    /* One that the cluster has dropped, and that still answers, may be misleading clients. */
    FOR_EACH (const Broker, broker, scan->snapshot->brokers) {
        if (broker->state != BROKER_DOWN || !broker->host)
            continue;
        const CachedNode *cached = node_cache_get(&scan->collector->cache, broker_address(broker));
        if (cached->answered_at > cached->failed_at)
            LIST_ADD(&scan->arena, peers, (PeerCheck){cached->address, broker->id, AGREES});
    }
    return peers;
}

static PeerChecks hear_peers(Scan *scan, int64_t patience)
{
    StringList sample = {0};
    size_t size = 0;
    sample_topics(scan, &sample, &size, true);
    sample_topics(scan, &sample, &size, false);

    PeerChecks peers = choose_peers(scan);
    FOR_EACH (PeerCheck, peer, peers) {
        Route route = scan_route_within(scan, peer->address, LANE_MAIN, patience);
        Call *call = metadata_start(scan->client, route,
                                    (MetadataAsk){.topics = sample.items, .topic_count = sample.count});
        scan_await(scan, (PendingCall){NO_PART, on_testimony, peer, peer->address, .call = call});
    }
    scan_run(scan);
    return peers;
}

static const PeerCheck *find_verdict(const PeerChecks *peers, Verdict verdict)
{
    FOR_EACH (const PeerCheck, peer, *peers)
        if (peer->verdict == verdict)
            return peer;
    return NULL;
}

/* A peer that is ahead on the second hearing only shows that the cluster is changing. */
static void note_disputes(Scan *scan, const PeerChecks *peers)
{
    Snapshot *snapshot = scan->snapshot;
    const char *source = address_label(&scan->arena, scan->collector->source);
    FOR_EACH (const PeerCheck, peer, *peers) {
        if (peer->verdict == STRANGER)
            scan_gap(scan, "the address of broker %d, %s, leads to another cluster", peer->id,
                     address_label(&scan->arena, peer->address));
        else if (peer->verdict == DIFFERS && snapshot_lists(snapshot, peer->id))
            scan_gap(scan, "broker %d and %s disagree about the cluster, and either may be out of date",
                     peer->id, source);
        else if (peer->verdict == BEHIND || peer->verdict == DIFFERS)
            ((Broker *)snapshot_broker(snapshot, peer->id))->error =
                arena_printf(&snapshot->arena, "it serves older metadata than %s", source);
    }
}

bool metadata_read(Scan *scan, const StringList *topics, Error *error)
{
    Collector *collector = scan->collector;
    NodeAddressList brokers;
    int64_t began = clock_monotonic();
    if (!bootstrap_find(scan, &brokers, error))
        return false;
    int64_t patience = MAX_OF(LEAST_PATIENCE, ROUND_TRIPS * (clock_monotonic() - began));
    patience = MIN_OF(patience, collector->settings->timeout / 4);
    if (!partitions_read(scan, topics, &brokers, error))
        return false;

    PeerChecks peers = hear_peers(scan, patience);
    const PeerCheck *ahead = find_verdict(&peers, AHEAD);
    bool differs = find_verdict(&peers, DIFFERS), behind = find_verdict(&peers, BEHIND);
    if (ahead || ((differs || behind) && !collector->disputed)) {
        if (ahead)
            collector->source = ahead->address;
        else
            client_wait_any(scan->client, NULL, 0, clock_monotonic() + SETTLING);
        if ((ahead || differs) && !partitions_read(scan, topics, &brokers, NULL))
            scan_gap(scan, "another broker has different metadata, which could not be read");
        peers = hear_peers(scan, patience);
    }
    collector->disputed = find_verdict(&peers, DIFFERS) || find_verdict(&peers, BEHIND);
    note_disputes(scan, &peers);
    const char *hidden = topics ? NULL : hidden_topics(scan);
    if (hidden)
        scan_gap(scan, "%s", hidden);
    return true;
}

void metadata_freeze(Snapshot *snapshot)
{
    snapshot->frozen = true;
    LIST_ADD(&snapshot->arena, snapshot->gaps, snapshot->quorum.leaderless ? NO_LEADER_GAP : NO_ANSWER_GAP);
}

void metadata_lose_zookeeper(Snapshot *snapshot)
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
