#include "sources/cluster/collector.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/min_isr.h"
#include "model/start_risks.h"
#include "sources/cluster/known_addresses.h"
#include "sources/cluster/parts.h"
#include "sources/saved.h"

#include <stdlib.h>

#define ALL_PARTS (PART_BIT(PART_COUNT) - 1)
#define ALL_COPY_FACTS (COPY_ENDS | COPY_SIZES | COPY_EPOCHS)

Observer *observer_new(const Settings *settings)
{
    Observer *observer = xcalloc(1, sizeof *observer);
    observer->settings = settings;
    observer->client = client_new(settings, CLIENT_READER);
    return observer;
}

void observer_free(Observer *observer)
{
    if (!observer)
        return;
    client_free(observer->client);
    contacts_free(&observer->contacts);
    snapshot_release(observer->last_quorum);
    ledger_close(observer->ledger);
    free(observer->ledger_cluster);
    free(observer);
}

const Settings *observer_settings(const Observer *observer)
{
    return observer->settings;
}

void observer_set_progress(Observer *observer, Progress progress)
{
    observer->progress = progress;
}

void observer_cancel(Observer *observer)
{
    client_cancel(observer->client);
}

void past_read(Observer *observer, Snapshot *snapshot)
{
    if (!snapshot->cluster_id)
        return;
    if (!text_equal(observer->ledger_cluster, snapshot->cluster_id)) {
        ledger_close(observer->ledger);
        free(observer->ledger_cluster);
        observer->ledger = ledger_open(observer->settings->state_dir, snapshot->cluster_id);
        observer->ledger_cluster = xstrdup(snapshot->cluster_id);
        observer->addresses_saved = false;
    }
    if (!observer->addresses_saved)
        observer->addresses_saved = known_addresses_save(observer->settings, snapshot);
    /* A journal that cannot be read fails only its part of the look. */
    ledger_update(observer->ledger, NULL);
    ledger_fill(observer->ledger, snapshot);
}

void parts_ask(Look *look, unsigned parts, IdList only_brokers)
{
    /* What is slowest on a large cluster starts first. */
    if (parts & (PART_BIT(PART_MIN_ISR) | PART_BIT(PART_TOPIC_CONFIGS)))
        topics_ask_configs(look, parts & PART_BIT(PART_TOPIC_CONFIGS));
    if (parts & PART_BIT(PART_ELIGIBLE))
        eligible_ask(look);
    if (parts & PART_BIT(PART_QUORUM))
        quorum_ask(look);
    if (parts & PART_BIT(PART_MOVES))
        moves_ask(look);
    brokers_ask_fenced(look);
    if (parts & PART_BIT(PART_REACH))
        brokers_ask_reach(look, only_brokers);
    if (parts & PART_BIT(PART_BROKER_CONFIGS))
        brokers_ask_configs(look, only_brokers);
    if (parts & PART_BIT(PART_LOG_DIRS))
        brokers_ask_log_dirs(look, only_brokers);
}

static bool look_at_controllers(Look *look, Error *error)
{
    Snapshot *snapshot = look->snapshot = snapshot_new(SOURCE_CLUSTER, clock_wall());
    snapshot->mode = MODE_KRAFT;
    quorum_ask(look);
    look_run(look);
    for (Part part = 0; part < PART_COUNT; part++)
        if (part != PART_QUORUM)
            look_failed(look, part,
                        "only controllers were named, and they do not know: add --bootstrap-server");
    if (snapshot->quorum.voters.count)
        return true;
    return FAIL(error, STATUS_FAILED, "%s", snapshot->parts[PART_QUORUM].error);
}

static bool look_at_brokers(Look *look, Scope scope, Error *error)
{
    if (!view_read(look, scope.topics, error))
        return false;
    look->some_topics = scope.topics != NULL;
    parts_ask(look, scope.parts, (IdList){0});
    if (scope.parts & PART_BIT(PART_COPIES)) {
        PartitionList offline = partitions_offline(&look->arena, look->snapshot);
        copies_ask(look, &offline, ALL_COPY_FACTS);
        /* These show a leader that came back empty, before its followers start. */
        PartitionList followed =
            partitions_awaiting_followers(&look->arena, look->snapshot, (IdList){0}, SMALL_CLUSTER);
        watermarks_ask(look, &followed);
    }
    look_run(look);
    min_isr_settle(look->snapshot);
    if (scope.starting || scope.parts & PART_BIT(PART_QUORUM))
        starting_read(look->observer, look->snapshot);
    past_read(look->observer, look->snapshot);
    return true;
}

/* The groups go last. If a silent node has used the time up, they still get a little. */
static int64_t groups_deadline(const Observer *observer, int64_t began)
{
    int64_t timeout = observer->settings->timeout;
    return MAX_OF(began + timeout, clock_monotonic() + timeout / 4);
}

Snapshot *observer_look(Observer *observer, Scope scope, Error *error)
{
    const Settings *settings = observer->settings;
    bool controllers_only = !settings->brokers.count && settings->controllers.count;
    int64_t began = clock_monotonic();
    Look look;
    look_begin(&look, observer, NULL);
    bool seen = controllers_only ? look_at_controllers(&look, error) : look_at_brokers(&look, scope, error);
    look_end(&look);
    if (!seen) {
        snapshot_release(look.snapshot);
        return NULL;
    }
    if (!controllers_only && scope.parts & PART_BIT(PART_GROUPS))
        groups_read(observer, look.snapshot, NULL, NULL, groups_deadline(observer, began), BY_THE_DEADLINE);
    return look.snapshot;
}

static bool groups_come_cheap(const Snapshot *snapshot)
{
    FOR_EACH (const Broker, broker, snapshot->brokers)
        if (broker->state == BROKER_UNREACHABLE)
            return false;
    return snapshot->partitions.count <= SMALL_CLUSTER && snapshot_topic(snapshot, OFFSETS_TOPIC);
}

/* On a large cluster only the partitions that were cut are asked about. */
static void survey_cuts(Observer *observer, Snapshot *snapshot, int64_t deadline)
{
    Arena scratch = {0};
    PartitionList partitions = {0};
    FOR_EACH (const Cut, cut, snapshot->past.cuts) {
        const Partition *partition = snapshot_partition(snapshot, cut->topic, cut->partition);
        if (partition)
            LIST_ADD(&scratch, partitions, partition);
    }
    if (partitions.count)
        groups_read(observer, snapshot, &partitions, NULL, deadline, BY_THE_DEADLINE);
    arena_free(&scratch);
}

Snapshot *observer_survey(Observer *observer, Error *error)
{
    if (observer->settings->from.count)
        return saved_read(observer->settings, error);

    int64_t began = clock_monotonic();
    Snapshot *snapshot = observer_look(observer, (Scope){.parts = ALL_PARTS & ~PART_BIT(PART_GROUPS)}, error);
    if (!snapshot)
        return NULL;
    quorum_sample_again(observer, snapshot, began + observer->settings->timeout);
    if (snapshot->past.cuts.count)
        transactions_read(observer, snapshot, groups_deadline(observer, began));
    int64_t deadline = groups_deadline(observer, began);
    if (groups_come_cheap(snapshot))
        groups_read(observer, snapshot, NULL, NULL, deadline, BY_THE_DEADLINE);
    else
        survey_cuts(observer, snapshot, deadline);
    return snapshot;
}

void observer_read_copies(Observer *observer, Snapshot *snapshot, const PartitionList *partitions,
                          unsigned facts)
{
    Look look;
    look_begin(&look, observer, snapshot);
    copies_ask(&look, partitions, facts);
    look_run(&look);
    look_end(&look);
}

void observer_count_logs(Observer *observer, Snapshot *snapshot)
{
    Look look;
    look_begin(&look, observer, snapshot);
    brokers_count_logs(&look);
    look_run(&look);
    look_end(&look);
}

void observer_read_groups(Observer *observer, Snapshot *snapshot, const PartitionList *partitions,
                          const StringList *groups)
{
    groups_read(observer, snapshot, partitions, groups, clock_monotonic() + observer->settings->timeout,
                WHILE_ANSWERS_COME);
}

void observer_read_transactions(Observer *observer, Snapshot *snapshot)
{
    transactions_read(observer, snapshot, clock_monotonic() + observer->settings->timeout);
}
