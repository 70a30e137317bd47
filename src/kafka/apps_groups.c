/* Listing the consumer groups, and setting the commits of one. */
#include "base/clock.h"
#include "kafka/apps_handle.h"

#include <string.h>

/* Waits for the one event of a request, and destroys the queue. NULL if the request failed. */
static rd_kafka_event_t *await_result(Apps *apps, rd_kafka_queue_t *queue, int64_t deadline, Fault *fault)
{
    rd_kafka_event_t *event = apps_next_event(apps, queue, deadline);
    rd_kafka_queue_destroy(queue);
    if (event && !rd_kafka_event_error(event))
        return event;
    apps_fail(apps, event ? rd_kafka_event_error(event) : RD_KAFKA_RESP_ERR__TIMED_OUT, fault);
    rd_kafka_event_destroy(event);
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const ListedGroup *)a)->name, ((const ListedGroup *)b)->name);
}

/* While a group's coordinator changes, two brokers can list it. It is stopped only if both say so. */
static void merge_repeats(GroupListing *listing)
{
    ListedGroup *groups = listing->groups.items;
    size_t kept = 0;
    for (size_t i = 0; i < listing->groups.count; i++) {
        if (!kept || by_name(&groups[kept - 1], &groups[i]) != 0)
            groups[kept++] = groups[i];
        else if (!groups[i].stopped)
            groups[kept - 1] = groups[i];
    }
    listing->groups.count = kept;
}

static bool read_listing(Apps *apps, const rd_kafka_ListConsumerGroups_result_t *result, Arena *arena,
                         GroupListing *listing, Fault *fault)
{
    size_t count = 0;
    const rd_kafka_ConsumerGroupListing_t **groups = rd_kafka_ListConsumerGroups_result_valid(result, &count);
    for (size_t i = 0; i < count; i++) {
        rd_kafka_consumer_group_state_t state = rd_kafka_ConsumerGroupListing_state(groups[i]);
        ListedGroup group = {
            .name = arena_strdup(arena, rd_kafka_ConsumerGroupListing_group_id(groups[i])),
            .state = rd_kafka_consumer_group_state_name(state),
            .stopped =
                state == RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY || state == RD_KAFKA_CONSUMER_GROUP_STATE_DEAD,
        };
        LIST_ADD(arena, listing->groups, group);
    }
    LIST_SORT(listing->groups, by_name);
    merge_repeats(listing);

    const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);
    /* With no broker in reach, librdkafka reports a successful, empty list beside one error. */
    if (count && !listing->groups.count)
        return apps_fail(apps, rd_kafka_error_code(errors[0]), fault);
    if (count)
        listing->incomplete =
            arena_printf(arena, "%s gave no list: %s", fmt_counted((int64_t)count, "broker").text,
                         apps_reason(apps, rd_kafka_error_code(errors[0]), arena));
    return true;
}

#define RELOGIN_PATIENCE SECONDS(3)

static rd_kafka_event_t *ask_listing(Apps *apps, rd_kafka_t *handle, int64_t deadline, Fault *fault)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_AdminOptions_t *options = apps_options(handle, deadline);
    rd_kafka_ListConsumerGroups(handle, options, queue);
    rd_kafka_AdminOptions_destroy(options);
    return await_result(apps, queue, deadline, fault);
}

static bool listing_may_be_logged_out(const Apps *apps, rd_kafka_event_t *event)
{
    size_t count = 0;
    const rd_kafka_error_t **errors =
        rd_kafka_ListConsumerGroups_result_errors(rd_kafka_event_ListConsumerGroups_result(event), &count);
    return count && apps_may_be_logged_out(apps, rd_kafka_error_code(errors[0]));
}

bool apps_list_groups(Apps *apps, int64_t deadline, Arena *arena, GroupListing *listing, Fault *fault)
{
    *listing = (GroupListing){0};
    rd_kafka_t *handle = apps_handle(apps, fault);
    if (!handle)
        return false;
    rd_kafka_event_t *event = ask_listing(apps, handle, deadline, fault);
    if (event && listing_may_be_logged_out(apps, event)) {
        /* If a broker really is gone, the first answer is as good as any. */
        rd_kafka_event_t *again =
            ask_listing(apps, handle, MIN_OF(deadline, clock_monotonic() + RELOGIN_PATIENCE), NULL);
        if (again) {
            rd_kafka_event_destroy(event);
            event = again;
        }
    }
    if (!event)
        return false;
    bool listed = read_listing(apps, rd_kafka_event_ListConsumerGroups_result(event), arena, listing, fault);
    rd_kafka_event_destroy(event);
    return listed;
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
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, offsets[i].topic, offsets[i].partition)->offset =
            offsets[i].offset;
    rd_kafka_AdminOptions_t *options = apps_options(handle, INT64_MAX);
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
