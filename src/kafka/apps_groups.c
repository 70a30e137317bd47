/* Consumer groups and their commits. */
#include "base/clock.h"
#include "kafka/apps_handle.h"

#include <string.h>

enum {
    GROUPS_IN_FLIGHT = 256,
};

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

/* The same, from the answer to ask_commits. */
static const rd_kafka_topic_partition_list_t *commits_in(rd_kafka_event_t *event, rd_kafka_resp_err_t *code)
{
    *code = rd_kafka_event_error(event);
    if (*code)
        return NULL;
    size_t count = 0;
    const rd_kafka_group_result_t **groups = rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(event), &count);
    return partitions_of(groups, count, code);
}

static void ask_commits(rd_kafka_t *handle, int64_t deadline,
                        const rd_kafka_topic_partition_list_t *partitions, GroupCommits *group,
                        rd_kafka_queue_t *queue)
{
    rd_kafka_AdminOptions_t *options = apps_options(handle, deadline);
    rd_kafka_AdminOptions_set_opaque(options, group);
    rd_kafka_ListConsumerGroupOffsets_t *request =
        rd_kafka_ListConsumerGroupOffsets_new(group->group, partitions);
    rd_kafka_ListConsumerGroupOffsets(handle, &request, 1, options, queue);
    rd_kafka_ListConsumerGroupOffsets_destroy(request);
    rd_kafka_AdminOptions_destroy(options);
}

static void read_commits(Apps *apps, rd_kafka_event_t *event, Arena *arena)
{
    GroupCommits *group = rd_kafka_event_opaque(event);
    rd_kafka_resp_err_t code;
    const rd_kafka_topic_partition_list_t *partitions = commits_in(event, &code);
    group->error = partitions ? NULL : apps_reason(apps, code, arena);

    const char *topic = NULL;
    for (int i = 0; partitions && i < partitions->cnt; i++) {
        const rd_kafka_topic_partition_t *partition = &partitions->elems[i];
        if (partition->err && !group->error)
            group->error = apps_reason(apps, partition->err, arena);
        if (partition->err || partition->offset < 0)
            continue;
        if (!topic || strcmp(topic, partition->topic) != 0)
            topic = arena_strdup(arena, partition->topic);
        LIST_ADD(arena, group->commits, (PartitionOffset){topic, partition->partition, partition->offset});
    }
}

/* NULL for none, which librdkafka takes as all. */
static rd_kafka_topic_partition_list_t *partition_list(const PartitionName *names, size_t count)
{
    rd_kafka_topic_partition_list_t *list = count ? rd_kafka_topic_partition_list_new((int)count) : NULL;
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, names[i].topic, names[i].partition);
    return list;
}

/* The next answer that stands: a group whose login may have ended is asked once more. */
static rd_kafka_event_t *next_commits(Apps *apps, rd_kafka_t *handle, int64_t deadline,
                                      const rd_kafka_topic_partition_list_t *partitions,
                                      rd_kafka_queue_t *queue)
{
    for (;;) {
        rd_kafka_resp_err_t code;
        rd_kafka_event_t *event = apps_next_event(apps, queue, deadline);
        if (!event || commits_in(event, &code) || !apps_may_be_logged_out(apps, code))
            return event;
        GroupCommits *group = rd_kafka_event_opaque(event);
        if (group->asked_twice)
            return event;
        group->asked_twice = true;
        ask_commits(handle, deadline, partitions, group, queue);
        rd_kafka_event_destroy(event);
    }
}

GroupCommits *apps_read_commits(Apps *apps, int64_t deadline, CommitsAsk ask, Arena *arena)
{
    Fault fault = {0};
    GroupCommits *groups = ARENA_ARRAY(arena, GroupCommits, ask.group_count);
    rd_kafka_t *handle = ask.group_count ? apps_handle(apps, &fault) : NULL;
    const char *unanswered = handle ? "no answer in time" : arena_strdup(arena, fault.message);
    for (size_t i = 0; i < ask.group_count; i++)
        groups[i] = (GroupCommits){.group = arena_strdup(arena, ask.groups[i]), .error = unanswered};
    if (!handle)
        return groups;

    rd_kafka_topic_partition_list_t *partitions = partition_list(ask.partitions, ask.partition_count);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    for (size_t asked = 0, answered = 0; answered < ask.group_count; answered++) {
        while (asked < ask.group_count && asked - answered < GROUPS_IN_FLIGHT &&
               apps_next_wait(apps, deadline))
            ask_commits(handle, deadline, partitions, &groups[asked++], queue);
        rd_kafka_event_t *event = next_commits(apps, handle, deadline, partitions, queue);
        if (!event)
            break;
        read_commits(apps, event, arena);
        rd_kafka_event_destroy(event);
    }
    rd_kafka_queue_destroy(queue);
    if (partitions)
        rd_kafka_topic_partition_list_destroy(partitions);
    return groups;
}

static void send_commits(rd_kafka_t *handle, int64_t deadline, const char *group,
                         const PartitionOffset *offsets, size_t count, rd_kafka_queue_t *queue)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(list, offsets[i].topic, offsets[i].partition)->offset =
            offsets[i].offset;
    rd_kafka_AdminOptions_t *options = apps_options(handle, deadline);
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
    send_commits(handle, deadline, group, offsets, count, queue);
    rd_kafka_event_t *event = await_result(apps, queue, deadline, fault);
    bool answered = event && read_results(apps, event, arena, results, fault);
    rd_kafka_event_destroy(event);
    return answered;
}
