/* Metadata: the live brokers, and the leader and replicas of partitions. It never creates a topic.
 * Partitions stay in the reply's bytes, already checked, and are read through a cursor:
 *
 *   FOR_EACH (const MetadataTopic, topic, reply.topics)
 *       for (MetadataCursor at = topic->partitions; metadata_next(&at, &partition);)
 */
#pragma once

#include "kafka/types.h"

typedef struct MetadataAsk {
    bool all_topics;
    const char *const *topics; /* otherwise these; with none, the reply has only the brokers */
    size_t topic_count;
    bool with_operations;
} MetadataAsk;

typedef struct MetadataPartition {
    int32_t index; /* they come in no particular order */
    int code;      /* the rest is valid whatever this is */
    int32_t leader, leader_epoch;
    IdList replicas, isr, offline; /* valid until the next metadata_next on the same reply */
} MetadataPartition;

typedef struct MetadataCursor {
    const uint8_t *at, *end;
    int32_t *scratch;
} MetadataCursor;

typedef struct MetadataTopic {
    const char *name;
    Uuid id;
    int code;
    bool internal;
    int32_t operations;
    size_t partition_count;
    MetadataCursor partitions;
} MetadataTopic;

typedef struct MetadataReply {
    NodeAddressList brokers;
    const char *cluster_id; /* may be NULL */
    int32_t controller;     /* under KRaft this is a random broker, never to be shown */
    LIST(MetadataTopic) topics;
    size_t partition_count; /* over all topics */
    size_t replica_count;   /* over all partitions */
    size_t size;            /* in bytes, on the wire */
    void *storage;
} MetadataReply;

Call *metadata_start(Client *client, Route route, MetadataAsk ask);
/* Unlike other replies, this one holds heap memory: call metadata_release when done with the cursors. */
bool metadata_finish(Call *call, Arena *arena, MetadataReply *reply, Fault *fault);
/* The cursors point into the payload. */
bool metadata_decode(Payload payload, Arena *arena, MetadataReply *reply, Fault *fault);
bool metadata_next(MetadataCursor *cursor, MetadataPartition *partition);
/* A hint, from a caller who takes the topics out of order, that this one is next. */
void metadata_prefetch(MetadataCursor cursor);
/* Ends the cursors; what is in the arena stays. Harmless on an empty or a released reply. */
void metadata_release(MetadataReply *reply);
