/* A phrase is the part of a message that names its kind and that releases have left alone. */
#include "logs/signatures.h"

#define SHOWS(id, how, text)                                                                                 \
    {                                                                                                        \
        .phrase = (text), .cause = CAUSE_##id, .weight = (how)                                               \
    }
#define SHOWS_WITH(id, how, text, other)                                                                     \
    {                                                                                                        \
        .phrase = (text), .with = (other), .cause = CAUSE_##id, .weight = (how)                              \
    }
#define SHOWS_AFTER(count, id, how, text)                                                                    \
    {                                                                                                        \
        .phrase = (text), .cause = CAUSE_##id, .weight = (how), .least = (count)                             \
    }
#define RESOLVES(causes, text, other)                                                                        \
    {                                                                                                        \
        .phrase = (text), .with = (other), .weight = RECOVERY, .resolves = (causes)                          \
    }

#define FETCHING                                                                                             \
    (CAUSE_BIT(CAUSE_CONNECTION) | CAUSE_BIT(CAUSE_FENCED_EPOCH) | CAUSE_BIT(CAUSE_UNKNOWN_TOPIC) |          \
     CAUSE_BIT(CAUSE_NOT_LEADER) | CAUSE_BIT(CAUSE_TOPIC_ID_MISMATCH))
#define QUORUM (CAUSE_BIT(CAUSE_ELECTION_CHURN) | CAUSE_BIT(CAUSE_CONTROLLER_UNREACHABLE))
#define EVERYTHING UINT32_MAX

/* clang-format off */
const Signature signature_table[] = {
    SHOWS(DISK_FULL, CERTAIN, "No space left on device"),
    SHOWS(DISK_FULL, CERTAIN, "Disk quota exceeded"),
    SHOWS(DISK_FULL, CERTAIN, "not enough space on the disk"),
    /* A write to a mapped index that the file system has no block for. */
    SHOWS_WITH(DISK_FULL, CERTAIN, "unsafe memory access operation", "InternalError"),

    SHOWS(OPEN_FILES, CERTAIN, "Too many open files"),
    SHOWS(OPEN_FILES, CERTAIN, "No file descriptors available"),

    /* Not the bare name, which JVM flags hold too. */
    SHOWS(OUT_OF_MEMORY, CERTAIN, "lang.OutOfMemoryError"),
    SHOWS(OUT_OF_MEMORY, CERTAIN, "OutOfMemoryError:"),
    SHOWS(OUT_OF_MEMORY, CERTAIN, "IOException: Map failed"),
    SHOWS(OUT_OF_MEMORY, CERTAIN, "insufficient memory for the Java Runtime"),
    SHOWS(OUT_OF_MEMORY, CERTAIN, "Cannot allocate memory"),
    SHOWS_WITH(OUT_OF_MEMORY, CERTAIN, "ut of memory: Kill", "(java)"),
    SHOWS(OUT_OF_MEMORY, CERTAIN, "Failed with result 'oom-kill'"),
    SHOWS_WITH(OUT_OF_MEMORY, CERTAIN, "  OOMKilled", "Reason:"),

    SHOWS(CLUSTER_ID_MISMATCH, CERTAIN, "INCONSISTENT_CLUSTER_ID"),
    SHOWS(CLUSTER_ID_MISMATCH, CERTAIN, "InconsistentClusterIdException"),
    SHOWS(CLUSTER_ID_MISMATCH, CERTAIN, "doesn't match stored clusterId"),
    SHOWS(CLUSTER_ID_MISMATCH, CERTAIN, "Invalid cluster.id in"),

    SHOWS(CORRUPT_LOG, CERTAIN, "CorruptRecordException"),
    SHOWS(CORRUPT_LOG, CERTAIN, "CorruptIndexException"),
    SHOWS(CORRUPT_LOG, CERTAIN, "CorruptSnapshotException"),
    SHOWS(CORRUPT_LOG, CERTAIN, "CORRUPT_MESSAGE"),
    SHOWS(CORRUPT_LOG, CERTAIN, "is corrupt (stored crc"),
    SHOWS(CORRUPT_LOG, CERTAIN, "Found a corrupted index file"),
    SHOWS(CORRUPT_LOG, CERTAIN, "Corrupt index found"),
    SHOWS(CORRUPT_LOG, CERTAIN, "Corrupt time index found"),
    SHOWS(CORRUPT_LOG, CERTAIN, "Found invalid messages"),
    SHOWS(CORRUPT_LOG, CERTAIN, "Corruption found in segment"),
    SHOWS(CORRUPT_LOG, CERTAIN, "Found invalid offset during recovery"),
    SHOWS(CORRUPT_LOG, CERTAIN, "Malformed line in checkpoint file"),

    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "KafkaStorageException"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "KAFKA_STORAGE_ERROR"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "Stopping serving replicas in dir"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "Stopping serving logs in dir"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "in the failed log directory"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "due to failure on log directory"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "in an offline log directory"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "Shutdown broker because all log dirs"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "none of the specified log dirs"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "Failed to create or validate data directory"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "Disk error while locking directory"),
    SHOWS(LOG_DIR_OFFLINE, CERTAIN, "Disk error when trying to access log file"),
    SHOWS_WITH(LOG_DIR_OFFLINE, CERTAIN, "LogDirFailureChannel", "Error while "),

    SHOWS(TLS, CERTAIN, "SSL handshake failed"),
    SHOWS(TLS, CERTAIN, "SSLHandshakeException"),
    SHOWS(TLS, CERTAIN, "SslAuthenticationException"),
    SHOWS(TLS, CERTAIN, "SSLPeerUnverifiedException"),
    SHOWS(TLS, CERTAIN, "SSLProtocolException"),
    SHOWS(TLS, CERTAIN, "Failed to load SSL keystore"),
    SHOWS(TLS, CERTAIN, "Failed to load PEM SSL keystore"),
    SHOWS(TLS, CERTAIN, "can't connect to a server SSLEngine"),
    SHOWS(TLS, CERTAIN, "CertificateExpiredException"),
    SHOWS(TLS, CERTAIN, "PKIX path building failed"),
    SHOWS(TLS, CERTAIN, "PKIX path validation failed"),
    SHOWS(TLS, CERTAIN, "certificate verify failed"),
    SHOWS(TLS, CERTAIN, "nrecognized SSL message"),
    /* The first bytes of a TLS hello, 16 03, and of an alert, 15 03, taken for a request's size. */
    SHOWS(TLS, CERTAIN, "Invalid receive (size = 36929"),
    SHOWS(TLS, CERTAIN, "Invalid receive (size = 35251"),

    SHOWS(SASL, CERTAIN, "SaslAuthenticationException"),
    SHOWS(SASL, CERTAIN, "SASL_AUTHENTICATION_FAILED"),
    SHOWS(SASL, CERTAIN, "UnsupportedSaslMechanismException"),
    SHOWS(SASL, CERTAIN, "IllegalSaslStateException"),
    SHOWS(SASL, CERTAIN, "sasl.SaslException"),
    SHOWS(SASL, CERTAIN, "Unsupported SASL mechanism"),
    SHOWS(SASL, CERTAIN, "during SASL handshake"),
    SHOWS(SASL, CERTAIN, "SASL authentication error"),
    SHOWS(SASL, CERTAIN, "Invalid username or password"),
    SHOWS(SASL, CERTAIN, "invalid credentials with SASL mechanism"),
    SHOWS(SASL, CERTAIN, "failed authentication due to"),
    SHOWS(SASL, CERTAIN, "Failed authentication with"),
    SHOWS(SASL, CERTAIN, "Failed re-authentication with"),
    /* Not the bare exception, with which ZooKeeper's client says that it will do without SASL. */
    SHOWS(SASL, CERTAIN, "KafkaException: javax.security.auth.login.LoginException"),
    SHOWS(SASL, CERTAIN, "entry in the JAAS configuration"),

    SHOWS(ZK_SESSION, CERTAIN, "Client session timed out, have not heard"),
    SHOWS(ZK_SESSION, CERTAIN, "Unable to reconnect to ZooKeeper service"),
    SHOWS(ZK_SESSION, CERTAIN, "SessionExpiredException"),
    SHOWS(ZK_SESSION, CERTAIN, "ZooKeeperClientExpiredException"),
    SHOWS(ZK_SESSION, CERTAIN, "ZooKeeperClientTimeoutException"),
    SHOWS(ZK_SESSION, CERTAIN, "ZkTimeoutException"),
    SHOWS(ZK_SESSION, CERTAIN, "zookeeper state changed (Expired)"),
    SHOWS_WITH(ZK_SESSION, CERTAIN, "Session expired", "ZooKeeperClient"),
    SHOWS(ZK_SESSION, PASSING, "KeeperErrorCode = ConnectionLoss"),
    SHOWS_WITH(ZK_SESSION, PASSING, "zookeeper.ClientCnxn", "Connection refused"),
    SHOWS_WITH(ZK_SESSION, PASSING, "zookeeper.ClientCnxn", "UnknownHostException"),

    /* One election takes a voter through as many as three of these. */
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Completed transition to Candidate"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Completed transition to Prospective"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Completed transition to Unattached"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Completed transition to Voted"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Re-elect as candidate"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Insufficient remaining votes"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Election has timed out"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "Election timed out before"),
    SHOWS_AFTER(4, ELECTION_CHURN, PASSING, "the leader is (none)"),
    SHOWS_AFTER(2, ELECTION_CHURN, PASSING, "sent a voter key"),
    SHOWS(ELECTION_CHURN, CERTAIN, "INCONSISTENT_VOTER_SET"),
    /* A rolling restart of five voters may elect five leaders. */
    SHOWS_AFTER(6, ELECTION_CHURN, REPEATS, "Completed transition to Leader"),
    SHOWS_AFTER(6, ELECTION_CHURN, REPEATS, "Completed transition to Follower"),

    SHOWS(CONTROLLER_UNREACHABLE, CERTAIN, "unable to register with the controller quorum"),
    SHOWS(CONTROLLER_UNREACHABLE, PASSING, "Unable to register the broker because the RPC got timed out"),
    SHOWS(CONTROLLER_UNREACHABLE, PASSING, "Unable to send a heartbeat because the RPC got timed out"),
    SHOWS(CONTROLLER_UNREACHABLE, PASSING, "Did not receive fetch request from the majority"),
    SHOWS(CONTROLLER_UNREACHABLE, PASSING, "channel manager timed out before sending"),
    SHOWS_WITH(CONTROLLER_UNREACHABLE, PASSING, "sent a heartbeat request but received error", "REQUEST_TIMED_OUT"),
    SHOWS_AFTER(2, CONTROLLER_UNREACHABLE, PASSING, "Cancelled in-flight BROKER_HEARTBEAT"),
    SHOWS_AFTER(100, CONTROLLER_UNREACHABLE, PASSING, "still don't know the high water mark"),

    SHOWS(TOPIC_ID_MISMATCH, CERTAIN, "does not match the topic ID"),
    SHOWS(TOPIC_ID_MISMATCH, CERTAIN, "but log already contained topic ID"),
    SHOWS(TOPIC_ID_MISMATCH, CERTAIN, "InconsistentTopicIdException"),
    SHOWS(TOPIC_ID_MISMATCH, PASSING, "INCONSISTENT_TOPIC_ID"),
    SHOWS(TOPIC_ID_MISMATCH, PASSING, "FETCH_SESSION_TOPIC_ID_ERROR"),

    SHOWS(RECORD_TOO_LARGE, CERTAIN, "RecordTooLargeException"),
    SHOWS(RECORD_TOO_LARGE, CERTAIN, "RecordBatchTooLargeException"),
    SHOWS(RECORD_TOO_LARGE, CERTAIN, "MessageSizeTooLargeException"),
    SHOWS(RECORD_TOO_LARGE, CERTAIN, "MESSAGE_TOO_LARGE"),
    SHOWS(RECORD_TOO_LARGE, CERTAIN, "RECORD_LIST_TOO_LARGE"),
    SHOWS(RECORD_TOO_LARGE, CERTAIN, "greater than replica.fetch.max.bytes"),
    SHOWS(RECORD_TOO_LARGE, CERTAIN, "Message size too large"),
    SHOWS(RECORD_TOO_LARGE, CERTAIN, "larger than the max message size the server will accept"),

    SHOWS_WITH(TRUNCATION, CERTAIN, "below high watermark", "Truncating"),
    SHOWS(TRUNCATION, CERTAIN, "LogTruncationException"),
    SHOWS(TRUNCATION, CERTAIN, "Truncation detected for partition"),
    SHOWS(TRUNCATION, CERTAIN, "log truncation is not allowed"),

    SHOWS(OFFSET_OUT_OF_RANGE, CERTAIN, "OffsetOutOfRangeException"),
    SHOWS(OFFSET_OUT_OF_RANGE, CERTAIN, "OFFSET_OUT_OF_RANGE"),
    SHOWS(OFFSET_OUT_OF_RANGE, CERTAIN, "Offset out of range"),
    SHOWS(OFFSET_OUT_OF_RANGE, CERTAIN, "is out of range for partition"),
    SHOWS(OFFSET_OUT_OF_RANGE, CERTAIN, "offset is not within the range of offsets"),
    SHOWS_WITH(OFFSET_OUT_OF_RANGE, CERTAIN, "out of range", "Current offset"),
    SHOWS_WITH(OFFSET_OUT_OF_RANGE, CERTAIN, "eset fetch offset for partition", "current leader"),

    /* On the way to a controller these become controller-unreachable. */
    SHOWS(CONNECTION, PASSING, "could not be established"),
    SHOWS(CONNECTION, PASSING, "disconnected before the response was read"),
    SHOWS(CONNECTION, PASSING, "IOException: Connection to "),
    SHOWS(CONNECTION, PASSING, "Error connecting to node"),
    SHOWS(CONNECTION, PASSING, "Failed to connect within"),
    SHOWS(CONNECTION, PASSING, "due to socket connection setup timeout"),
    SHOWS_WITH(CONNECTION, PASSING, "Disconnecting from node", "due to request timeout"),
    SHOWS_WITH(CONNECTION, PASSING, "'s connection to broker", "was unsuccessful"),
    SHOWS(CONNECTION, PASSING, "UnknownHostException"),
    SHOWS(CONNECTION, PASSING, "UnresolvedAddressException"),
    SHOWS(CONNECTION, PASSING, "NoRouteToHostException"),
    SHOWS(CONNECTION, PASSING, "SocketTimeoutException"),
    SHOWS(CONNECTION, PASSING, "Connection refused"),
    /* Clients reset their connections all day. */
    SHOWS_WITH(CONNECTION, PASSING, "Connection reset", "ReplicaFetcher"),
    SHOWS_WITH(CONNECTION, PASSING, "Broken pipe", "ReplicaFetcher"),
    SHOWS_WITH(CONNECTION, PASSING, "Connection timed out", "ReplicaFetcher"),
    SHOWS(CONNECTION, PASSING, "No route to host"),
    SHOWS(CONNECTION, PASSING, "NETWORK_EXCEPTION"),
    SHOWS(CONNECTION, PASSING, "terminated during authentication"),
    SHOWS(CONNECTION, PASSING, "Failed to resolve '"),

    SHOWS(FENCED_EPOCH, STICKS, "than the current leader. Will await"),
    SHOWS(FENCED_EPOCH, PASSING, "FENCED_LEADER_EPOCH"),
    SHOWS(FENCED_EPOCH, PASSING, "FencedLeaderEpochException"),
    SHOWS(FENCED_EPOCH, PASSING, "UNKNOWN_LEADER_EPOCH"),
    SHOWS(FENCED_EPOCH, PASSING, "UnknownLeaderEpochException"),
    SHOWS(FENCED_EPOCH, PASSING, "eader epoch mismatch"),
    SHOWS(FENCED_EPOCH, PASSING, "than the current leader. Retry"),
    SHOWS(FENCED_EPOCH, PASSING, "since the leader epoch is old"),
    SHOWS(FENCED_EPOCH, PASSING, "leader epoch in the request is"),

    SHOWS(UNKNOWN_TOPIC, PASSING, "UNKNOWN_TOPIC_OR_PART"),
    SHOWS(UNKNOWN_TOPIC, PASSING, "UnknownTopicOrPartitionException"),
    SHOWS(UNKNOWN_TOPIC, PASSING, "nknown topic or partition"),
    SHOWS(UNKNOWN_TOPIC, PASSING, "UNKNOWN_TOPIC_ID"),
    SHOWS(UNKNOWN_TOPIC, PASSING, "UnknownTopicIdException"),
    SHOWS(UNKNOWN_TOPIC, PASSING, "does not host this topic"),

    SHOWS(NOT_LEADER, PASSING, "NOT_LEADER_OR_FOLLOWER"),
    SHOWS(NOT_LEADER, PASSING, "NOT_LEADER_FOR_PARTITION"),
    SHOWS(NOT_LEADER, PASSING, "NotLeaderOrFollowerException"),
    SHOWS(NOT_LEADER, PASSING, "NotLeaderForPartitionException"),
    SHOWS(NOT_LEADER, PASSING, "LEADER_NOT_AVAILABLE"),
    SHOWS(NOT_LEADER, PASSING, "Remote broker is not the leader"),
    SHOWS(NOT_LEADER, PASSING, "Not leader for partition"),
    SHOWS(NOT_LEADER, PASSING, "not the leader for that topic-partition"),
    SHOWS(NOT_LEADER, PASSING, "broker is not the current leader"),

    SHOWS_AFTER(2, ISR_FLAPPING, REPEATS, "Shrinking ISR"),
    SHOWS_AFTER(3, ISR_FLAPPING, REPEATS, "not equal to that in zookeeper"),

    SHOWS(NOT_ENOUGH_REPLICAS, CERTAIN, "NOT_ENOUGH_REPLICAS"),
    SHOWS(NOT_ENOUGH_REPLICAS, CERTAIN, "NotEnoughReplicas"),
    SHOWS(NOT_ENOUGH_REPLICAS, CERTAIN, "insufficient to satisfy the min.isr"),
    SHOWS(NOT_ENOUGH_REPLICAS, CERTAIN, "fewer in-sync replicas than required"),
    SHOWS(NOT_ENOUGH_REPLICAS, CERTAIN, "Not enough in-sync replicas"),

    RESOLVES(FETCHING, "Removed fetcher for partitions", NULL),
    RESOLVES(FETCHING, "Added fetcher ", NULL),
    RESOLVES(FETCHING, "Shutdown completed", "ReplicaFetcher"),
    RESOLVES(QUORUM, "Completed transition to Leader", NULL),
    RESOLVES(QUORUM, "Completed transition to Follower", NULL),
    RESOLVES(QUORUM, "Successfully registered broker", NULL),
    RESOLVES(QUORUM, "The broker has been unfenced", NULL),
    RESOLVES(QUORUM, "finished catching up to the current high water mark", NULL),
    RESOLVES(CAUSE_BIT(CAUSE_ZK_SESSION), "Session establishment complete", NULL),
    RESOLVES(EVERYTHING, "Kafka Server started", NULL),
    RESOLVES(EVERYTHING, "] started (kafka.server.KafkaServer)", NULL),
    RESOLVES(EVERYTHING, "shut down completed", NULL),

    {.phrase = "Truncating partition", .weight = CONTEXT},

    {.phrase = "Error for partition", .weight = UNEXPLAINED},
    {.phrase = "Exiting Kafka", .weight = UNEXPLAINED},

    {.phrase = "Config values:", .weight = IRRELEVANT},
};
/* clang-format on */

const size_t signature_count = COUNT_OF(signature_table);
