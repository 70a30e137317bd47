/* The applications' view, through librdkafka: listing groups, rewinding one, and reading a record.
 * It joins no group and creates no topic. Calls block, until their deadline (on clock_monotonic) at most.
 * One thread uses it; results are in the caller's arena. */
#pragma once

#include "kafka/types.h"

typedef struct Apps Apps;

/* Never NULL, and costs nothing until the first call. The settings must outlive it. */
Apps *apps_new(const Settings *settings, ClientMode mode);
/* Returns within a moment, whatever the brokers do. NULL is ignored. */
void apps_free(Apps *apps);
/* False while several that were freed have not ended: replacing more would use up threads and descriptors.
 * A writer whose commit failed does not ask: its handle must go, or it might send that commit late. */
bool apps_may_replace(const Apps *apps);
/* From any thread, and for good: the present call and all later ones fail soon. */
void apps_cancel(Apps *apps);

typedef struct ListedGroup {
    const char *name;
    const char *state; /* Kafka's word: "Stable", "Empty", "PreparingRebalance", "Unknown" and so on */
    bool stopped;      /* known to have no members */
} ListedGroup;

typedef struct GroupListing {
    LIST(ListedGroup) groups; /* by name */
    /* Why groups may be missing, or NULL. Kafka also leaves out, with no sign, the groups whose partition
     * of __consumer_offsets is offline; only the caller can know that. */
    const char *incomplete;
} GroupListing;

/* Fails if a broker gave no list and the others named no group. */
bool apps_list_groups(Apps *apps, int64_t deadline, Arena *arena, GroupListing *listing, Fault *fault);

typedef struct PartitionOffset {
    const char *topic;
    int32_t partition;
    int64_t offset;
} PartitionOffset;

/* A change, which Kafka refuses while the group has members. True if it was answered; then each
 * partition has its code. After a failure, free the Apps at once: until then it goes on trying. */
bool apps_set_commits(Apps *apps, int64_t deadline, const char *group, const PartitionOffset *offsets,
                      size_t count, Arena *arena, PartitionResults *results, Fault *fault);

typedef struct RecordProof {
    bool read;
    int64_t offset;    /* of the first record at or after the one asked for, or UNKNOWN */
    int64_t timestamp; /* or UNKNOWN */
    const char *error; /* why none was read, or NULL */
} RecordProof;

/* Reads one record of each partition, and keeps nothing of its contents. One entry for each, in order. */
RecordProof *apps_read_records(Apps *apps, int64_t deadline, const PartitionOffset *wanted, size_t count,
                               Arena *arena);
