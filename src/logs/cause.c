#include "logs/cause.h"

#include "base/text.h"

const Cause cause_table[CAUSE_COUNT] = {
    [CAUSE_DISK_FULL] =
        {"disk-full", "A disk is full",
         "The broker could not write, and takes that log directory offline. Free other files or grow the "
         "volume; never delete segments by hand.",
         .runbook = "broker-loss"},
    [CAUSE_OPEN_FILES] = {"open-files", "Out of file descriptors",
                          "Every segment and connection takes a file descriptor. Raise the process's nofile "
                          "limit, and look for a client that leaks connections.",
                          .runbook = "broker-loss"},
    [CAUSE_OUT_OF_MEMORY] =
        {"out-of-memory", "Out of memory",
         "The JVM ran out of heap, direct memory, threads or memory maps, and may run on with dead threads. "
         "\"Map failed\" points at vm.max_map_count rather than the heap.",
         .runbook = "broker-loss"},
    [CAUSE_CLUSTER_ID_MISMATCH] =
        {"cluster-id-mismatch", "The node belongs to another cluster",
         "The cluster id in its meta.properties is not that of the quorum or ZooKeeper that it reached. "
         "Check the address and the volume before formatting anything.",
         .runbook = "quorum-epoch"},
    [CAUSE_CORRUPT_LOG] = {"corrupt-log", "A segment, index or record is corrupt",
                           "Kafka rebuilds an index by itself. It truncates a segment at the first bad "
                           "record, and only another replica can give the rest back.",
                           .runbook = "replica-fetcher"},
    [CAUSE_LOG_DIR_OFFLINE] =
        {"log-dir-offline", "A log directory has failed",
         "Its replicas are offline until the broker restarts with a working disk. If a follower logged this "
         "about a fetch, the disk is the leader's.",
         .runbook = "broker-loss"},
    [CAUSE_TLS] =
        {"tls", "TLS handshakes fail",
         "A certificate has expired, is not trusted or names another host, or only one side speaks TLS on "
         "that port.",
         .runbook = "replica-fetcher"},
    [CAUSE_SASL] = {"sasl", "SASL authentication fails",
                    "The credentials or the mechanism are not those that the listener accepts.",
                    .runbook = "replica-fetcher"},
    [CAUSE_ZK_SESSION] =
        {"zk-session", "The ZooKeeper session was lost",
         "Without a session a broker drops out of the cluster. Look for long GC pauses, and at ZooKeeper and "
         "the network to it.",
         .runbook = "broker-loss"},
    [CAUSE_ELECTION_CHURN] =
        {"election-churn", "The quorum keeps holding elections",
         "No controller wins, or none stays leader. Look at the network between the voters, their pauses, "
         "and whether they agree on who the voters are.",
         .runbook = "quorum-epoch"},
    [CAUSE_CONTROLLER_UNREACHABLE] =
        {"controller-unreachable", "Controllers cannot be reached",
         "A broker that cannot reach the active controller is fenced or never starts, and its metadata goes "
         "stale. Check the controllers and their listener.",
         .runbook = "quorum-epoch"},
    [CAUSE_TOPIC_ID_MISMATCH] =
        {"topic-id-mismatch", "Topic ids do not match",
         "A replica belongs to another topic of the same name, as after a topic was deleted and created "
         "again. The replica does not replicate until that is fixed.",
         .runbook = "replica-fetcher"},
    [CAUSE_RECORD_TOO_LARGE] =
        {"record-too-large", "A record is larger than a limit",
         "Compare max.message.bytes and message.max.bytes with replica.fetch.max.bytes and the clients' "
         "limits.",
         .runbook = "replica-fetcher"},
    [CAUSE_TRUNCATION] =
        {"truncation", "Committed records were truncated",
         "A replica or a consumer was ahead of the new leader, as after an unclean election. The records "
         "past the truncation point are lost to the partition.",
         .runbook = "replica-fetcher"},
    [CAUSE_OFFSET_OUT_OF_RANGE] =
        {"offset-out-of-range", "An offset is outside the leader's log",
         "A follower or a consumer fell behind retention, or is ahead of the leader. A follower copies the "
         "partition again; a consumer skips or repeats records.",
         .runbook = "replica-fetcher"},
    [CAUSE_CONNECTION] =
        {"connection", "Connections to a broker fail",
         "The broker is down or stalled, or its advertised address cannot be resolved or reached from there.",
         .runbook = "replica-fetcher"},
    [CAUSE_FENCED_EPOCH] =
        {"fenced-epoch", "Leader epochs disagree",
         "One side has missed a change of leader. If that lasts, it is not getting metadata from the "
         "controller.",
         .runbook = "quorum-epoch"},
    [CAUSE_UNKNOWN_TOPIC] =
        {"unknown-topic", "A broker does not know the topic or partition",
         "This is brief while a topic is created or deleted. If it lasts, the topic is gone or one side has "
         "stale metadata.",
         .runbook = "replica-fetcher"},
    [CAUSE_NOT_LEADER] = {"not-leader", "Requests go to a broker that is not the leader",
                          "This is brief after a change of leader. If it lasts, one side has stale metadata, "
                          "the partition has no leader, or brokers share an advertised address.",
                          .runbook = "replica-fetcher"},
    [CAUSE_ISR_FLAPPING] = {"isr-flapping", "A follower keeps dropping out of the ISR",
                            "The follower does not keep up within replica.lag.time.max.ms, or the leader "
                            "cannot record the change. Look at disks, pauses and the network on both.",
                            .runbook = "replica-fetcher"},
    [CAUSE_NOT_ENOUGH_REPLICAS] =
        {"not-enough-replicas", "Writes are refused for lack of in-sync replicas",
         "Fewer replicas are in sync than min.insync.replicas, so writes with acks=all fail. After "
         "NOT_ENOUGH_REPLICAS_AFTER_APPEND a retry may write a record twice.",
         "not-enough-replicas", .symptom = true},
};

const Cause *cause_find(const char *id)
{
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        if (text_equal(cause_table[i].id, id))
            return &cause_table[i];
    return NULL;
}
