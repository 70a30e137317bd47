/* Setting the commits of a group. */
#include "base/clock.h"
#include "kafka/apps_handle.h"

/* The library that runs may be older or newer than the one that kmedic was built with. */
#if RD_KAFKA_VERSION < 0x02010000
void rd_kafka_topic_partition_set_leader_epoch(rd_kafka_topic_partition_t *partition, int32_t epoch);
#endif
#pragma weak rd_kafka_topic_partition_set_leader_epoch

bool apps_commits_epochs(void)
{
    return rd_kafka_topic_partition_set_leader_epoch != NULL;
}

/* Waits for the one event of a request, and destroys the queue. NULL if the request failed. */
static rd_kafka_event_t *await_result(Apps *apps, rd_kafka_queue_t *queue, int64_t deadline, Fault *fault)
{
    rd_kafka_event_t *event;
    int wait;
    do {
        wait = apps_next_wait(apps, deadline);
        event = rd_kafka_queue_poll(queue, wait);
    } while (!event && wait);
    rd_kafka_queue_destroy(queue);
    if (event && !rd_kafka_event_error(event))
        return event;
    apps_fail(apps, event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT, fault);
    rd_kafka_event_destroy(event);
    return NULL;
}

/* The partitions of the one group in a result, or NULL with the reason in `*code`. */
static const rd_kafka_topic_partition_list_t *partitions_of(const rd_kafka_group_result_t **groups,
                                                            size_t count, rd_kafka_resp_err_t *code)
{
    const rd_kafka_error_t *error = count ? rd_kafka_group_result_error(groups[0]) : NULL;
    *code = error ? rd_kafka_error_code(error) : RD_KAFKA_RESP_ERR__BAD_MSG;
    return count && !error ? rd_kafka_group_result_partitions(groups[0]) : NULL;
}

/* librdkafka aborts the process if this times out and the coordinator turns up afterwards, so it is given
 * all the time that it takes. */
static void send_commits(rd_kafka_t *handle, const char *group, const PartitionOffset *offsets, size_t count,
                         rd_kafka_queue_t *queue)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++) {
        rd_kafka_topic_partition_t *partition =
            rd_kafka_topic_partition_list_add(list, offsets[i].topic, offsets[i].partition);
        partition->offset = offsets[i].offset;
        if (apps_commits_epochs())
            rd_kafka_topic_partition_set_leader_epoch(partition, offsets[i].epoch);
    }
    char ignored[128];
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_ANY);
    rd_kafka_AdminOptions_set_request_timeout(options, (int)MINUTES(60), ignored, sizeof ignored);
    rd_kafka_AlterConsumerGroupOffsets_t *request = rd_kafka_AlterConsumerGroupOffsets_new(group, list);
    rd_kafka_AlterConsumerGroupOffsets(handle, &request, 1, options, queue);
    rd_kafka_AlterConsumerGroupOffsets_destroy(request);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_topic_partition_list_destroy(list);
}

static bool read_results(Apps *apps, rd_kafka_event_t *event, Arena *arena, PartitionResults *results,
                         Fault *fault)
{
    size_t count = 0;
    rd_kafka_resp_err_t code;
    const rd_kafka_group_result_t **groups = rd_kafka_AlterConsumerGroupOffsets_result_groups(
        rd_kafka_event_AlterConsumerGroupOffsets_result(event), &count);
    const rd_kafka_topic_partition_list_t *partitions = partitions_of(groups, count, &code);
    if (!partitions)
        return apps_fail(apps, code, fault);
    for (int i = 0; i < partitions->cnt; i++) {
        const rd_kafka_topic_partition_t *partition = &partitions->elems[i];
        bool local = partition->err < RD_KAFKA_RESP_ERR_UNKNOWN;
        PartitionResult result = {
            .topic = arena_strdup(arena, partition->topic),
            .partition = partition->partition,
            .code = local ? KAFKA_UNKNOWN_SERVER_ERROR : (int)partition->err,
            .message = local ? apps_reason(apps, partition->err, arena) : NULL,
        };
        LIST_ADD(arena, *results, result);
    }
    return true;
}

bool apps_set_commits(Apps *apps, int64_t deadline, const char *group, const PartitionOffset *offsets,
                      size_t count, Arena *arena, PartitionResults *results, Fault *fault)
{
    *results = (PartitionResults){0};
    if (fault)
        *fault = (Fault){0};
    if (!apps_may_change(apps))
        return fault_set(fault, FAULT_FORBIDDEN, "the commits were not sent: this client is read-only");
    if (!count)
        return true;
    rd_kafka_t *handle = apps_handle(apps, fault);
    if (!handle)
        return false;
    if (!apps_next_wait(apps, deadline))
        return fault_set(fault, FAULT_TIMEOUT, "the commits were not sent: no time was left");

    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    send_commits(handle, group, offsets, count, queue);
    rd_kafka_event_t *event = await_result(apps, queue, deadline, fault);
    bool answered = event && read_results(apps, event, arena, results, fault);
    rd_kafka_event_destroy(event);
    return answered;
}
