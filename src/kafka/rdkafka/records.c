/* Reading one record, with librdkafka's simple consumer, which needs no group. */
#include "kafka/rdkafka/handle.h"

#include "base/clock.h"

#include <string.h>

enum {
    BATCH = 128,        /* partitions that are read at once */
    LEAST_SHARE = 2000, /* of the time, for one batch */
};

typedef struct Batch {
    RdKafka *rdkafka;
    Arena *arena;
    const PartitionOffset *wanted;
    RecordProof *proofs;
    size_t count, reading;
    rd_kafka_topic_t *topics[BATCH]; /* not NULL while that partition is being read */
} Batch;

static bool is_partition(const PartitionOffset *wanted, const char *topic, int32_t partition)
{
    return wanted->partition == partition && strcmp(wanted->topic, topic) == 0;
}

/* A partition can be read at only one offset at a time, so a repeat ends the batch. */
static size_t batch_length(const PartitionOffset *wanted, size_t count)
{
    count = MIN_OF(count, BATCH);
    for (size_t i = 1; i < count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (is_partition(&wanted[earlier], wanted[i].topic, wanted[i].partition))
                return i;
    return count;
}

static void start_reading(Batch *batch, size_t i, rd_kafka_t *handle, rd_kafka_queue_t *queue)
{
    const PartitionOffset *wanted = &batch->wanted[i];
    /* librdkafka gives negative numbers meanings of its own. */
    if (wanted->partition < 0 || wanted->offset < 0) {
        batch->proofs[i].error = "there is no such offset";
        return;
    }
    rd_kafka_topic_t *topic = rd_kafka_topic_new(handle, wanted->topic, NULL);
    if (topic && rd_kafka_consume_start_queue(topic, wanted->partition, wanted->offset, queue) == 0) {
        batch->topics[i] = topic;
        batch->reading++;
        return;
    }
    batch->proofs[i].error = rdkafka_reason(batch->rdkafka, rd_kafka_last_error(), batch->arena);
    if (topic)
        rd_kafka_topic_destroy(topic);
}

static void stop_reading(Batch *batch, size_t i)
{
    rd_kafka_consume_stop(batch->topics[i], batch->wanted[i].partition);
    rd_kafka_topic_destroy(batch->topics[i]);
    batch->topics[i] = NULL;
    batch->reading--;
}

static RecordProof proof_of(const Batch *batch, const rd_kafka_message_t *message)
{
    RecordProof proof = {.offset = UNKNOWN, .timestamp = UNKNOWN};
    switch (message->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        return (RecordProof){true, message->offset, rd_kafka_message_timestamp(message, NULL), NULL};
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        proof.error = "no record can be read at or after that offset";
        break;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        proof.error = "the offset is outside the log";
        break;
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
        proof.error = "there is no such topic or partition";
        break;
    default:
        proof.error = rdkafka_reason(batch->rdkafka, message->err, batch->arena);
    }
    return proof;
}

/* The message's place in the batch; `count` if that partition is no longer being read. */
static size_t place_of(const Batch *batch, const rd_kafka_message_t *message)
{
    for (size_t i = 0; message->rkt && i < batch->count; i++)
        if (batch->topics[i] &&
            is_partition(&batch->wanted[i], rd_kafka_topic_name(message->rkt), message->partition))
            return i;
    return batch->count;
}

static void read_batch(Batch *batch, rd_kafka_t *handle, int64_t deadline)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    for (size_t i = 0; i < batch->count; i++)
        start_reading(batch, i, handle, queue);
    for (int wait; batch->reading && (wait = rdkafka_next_wait(batch->rdkafka, deadline));) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, wait);
        if (!message)
            continue;
        size_t i = place_of(batch, message);
        if (i < batch->count)
            batch->proofs[i] = proof_of(batch, message);
        rd_kafka_message_destroy(message);
        if (i < batch->count)
            stop_reading(batch, i);
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->topics[i]) {
            batch->proofs[i].error =
                rdkafka_reason(batch->rdkafka, RD_KAFKA_RESP_ERR__TIMED_OUT, batch->arena);
            stop_reading(batch, i);
        }
    }
    rd_kafka_queue_destroy(queue);
}

/* A partition that never answers must not use up the time of the batches after its own. */
static int64_t batch_deadline(int64_t deadline, size_t partitions_left)
{
    int64_t now = clock_monotonic(), batches = (int64_t)((partitions_left + BATCH - 1) / BATCH);
    return MIN_OF(deadline, now + MAX_OF((deadline - now) / batches, LEAST_SHARE));
}

RecordProof *rdkafka_read_records(RdKafka *rdkafka, int64_t deadline, const PartitionOffset *wanted,
                                  size_t count, Arena *arena)
{
    Fault fault = {0};
    RecordProof *proofs = ARENA_ARRAY(arena, RecordProof, count);
    rd_kafka_t *handle = count ? rdkafka_handle(rdkafka, &fault) : NULL;
    const char *untried = handle ? "no time was left to try" : arena_strdup(arena, fault.message);
    for (size_t i = 0; i < count; i++)
        proofs[i] = (RecordProof){.offset = UNKNOWN, .timestamp = UNKNOWN, .error = untried};

    for (size_t done = 0; handle && done < count && rdkafka_next_wait(rdkafka, deadline);) {
        Batch batch = {.rdkafka = rdkafka, .arena = arena, .wanted = wanted + done, .proofs = proofs + done};
        batch.count = batch_length(batch.wanted, count - done);
        read_batch(&batch, handle, batch_deadline(deadline, count - done));
        done += batch.count;
    }
    return proofs;
}
