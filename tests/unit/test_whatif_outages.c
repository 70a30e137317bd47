/* Random outages in a simulation: a start that what-if calls safe erases no record, and dooms none. */
#include "findings/whatif.h"
#include "support/simulation.h"
#include "unit.h"

enum {
    SEEDS = 100,
    VICTIMS = 3, /* brokers 1 to 3 hold the replicas; the next holds nothing */
    UNCLEAN_TOPIC = 3,
};

typedef struct Outage {
    Simulation *sim;
    IdList empty;
    int16_t last_old; /* the last record that was written before a disk was lost */
} Outage;

/* Of the records from before the loss of the disks. */
typedef struct Survival {
    int on_any_disk;
    bool doomed;
} Survival;

static int safe_starts, harmful_starts;

static int old_records(const Outage *outage, const SimLog *log)
{
    int count = 0;
    while (count < log->count && log->records[count].id <= outage->last_old)
        count++;
    return count;
}

static Survival survival_of(const Outage *outage, const SimPartition *partition)
{
    Survival survival = {0};
    FOR_EACH_ID (id, partition->state.replicas)
        survival.on_any_disk = MAX_OF(survival.on_any_disk, old_records(outage, &partition->logs[id]));
    int32_t leader = partition->state.leader;
    survival.doomed =
        leader != NO_NODE && old_records(outage, &partition->logs[leader]) < survival.on_any_disk;
    return survival;
}

/* As the command asks it. */
static Safety ask(const Outage *outage, IdList starting)
{
    Arena arena = {0};
    Snapshot *snapshot = sim_scan(outage->sim);
    sim_read_logs(outage->sim, snapshot, partitions_awaiting_followers(&arena, snapshot, starting, SIZE_MAX));
    WhatIf result;
    assert_true(whatif(snapshot, (Change){.start = starting, .empty = outage->empty}, &arena, &result, NULL));
    assert_int_equal(result.erases.count > 0, result.safety == SAFETY_UNSAFE);
    snapshot_release(snapshot);
    arena_free(&arena);
    return result.safety;
}

static void start_and_check(const Outage *outage, IdList starting)
{
    Simulation *sim = outage->sim;
    Survival before[SIM_PARTITIONS] = {0};
    FOR_EACH_SIM_PARTITION(each, sim)
    before[each - sim->partitions] = survival_of(outage, each);
    Safety safety = ask(outage, starting);
    /* A new disk may be reported between the question and the start. */
    FOR_EACH_ID (id, starting) {
        if (sim_roll(sim, 3))
            sim_settle(sim);
        sim_start(sim, id);
    }
    if (!sim_roll(sim, 3))
        sim_settle(sim);

    bool harmful = false;
    FOR_EACH_SIM_PARTITION(each, sim)
    {
        Survival was = before[each - sim->partitions], is = survival_of(outage, each);
        /* Nothing shows an unclean election that is over, and that nobody watched. */
        if (each->topic == UNCLEAN_TOPIC && was.doomed)
            continue;
        bool harmed = is.on_any_disk < was.on_any_disk || (is.doomed && !was.doomed);
        if (harmed && safety == SAFETY_SAFE)
            fail_msg("partition %d of topic %d was harmed: %s", each->index, each->topic, sim->story.data);
        harmful |= harmed;
    }
    safe_starts += safety == SAFETY_SAFE;
    harmful_starts += harmful;
}

static void write_all(Simulation *sim)
{
    FOR_EACH_SIM_PARTITION(each, sim)
    sim_write(sim, each);
}

/* One partition that is at risk makes the whole answer unsafe, and would hide a wrong answer for another. So
 * most clusters get only one. */
static void add_partitions(Simulation *sim)
{
    static const int32_t orders[][VICTIMS] = {{1, 2, 3}, {1, 3, 2}, {2, 1, 3},
                                              {2, 3, 1}, {3, 1, 2}, {3, 2, 1}};
    static const struct {
        size_t replicas;
        int32_t min_isr;
    } shapes[SIM_TOPICS] = {{3, 2}, {3, 1}, {2, 1}, {3, 2}};
    int only = sim_roll(sim, SIM_TOPICS + 1);
    for (int topic = 0; topic < SIM_TOPICS; topic++) {
        for (size_t i = 0; i < COUNT_OF(orders); i++)
            if (only == SIM_TOPICS ? topic != UNCLEAN_TOPIC : topic == only && i == 0)
                sim_add_partition(sim, topic, (IdList){orders[i], shapes[topic].replicas},
                                  shapes[topic].min_isr, topic == UNCLEAN_TOPIC);
    }
}

static void shuffle(Simulation *sim, int32_t *ids, int count)
{
    for (int i = count - 1; i > 0; i--) {
        int other = sim_roll(sim, i + 1);
        int32_t id = ids[other];
        ids[other] = ids[i];
        ids[i] = id;
    }
}

/* A cluster knows nothing of a dead broker that holds none. */
static bool holds_a_replica(Simulation *sim, int32_t broker)
{
    FOR_EACH_SIM_PARTITION(each, sim)
    if (ids_contain(each->state.replicas, broker))
        return true;
    return false;
}

static void play(uint64_t seed, ControllerVersion version, bool keeps_elr)
{
    Simulation *sim = sim_new(seed, version, keeps_elr, VICTIMS + 1);
    Outage outage = {.sim = sim};
    sim_tell(sim, "seed %d, version %d", (int)seed, version);
    add_partitions(sim);
    int32_t victims[VICTIMS] = {1, 2, 3};
    int count = sim_roll(sim, 3) ? VICTIMS : VICTIMS - 1;
    shuffle(sim, victims, VICTIMS);
    for (int i = 0; i < count; i++) {
        write_all(sim);
        sim_stop(sim, victims[i], sim_roll(sim, 3));
        if (i == 0 && holds_a_replica(sim, victims[0]))
            assert_int_equal(ask(&outage, IDS(victims[0])), SAFETY_SAFE);
    }

    outage.last_old = sim->last_id;
    int32_t down[VICTIMS];
    int left = 0;
    for (int i = 0; i < count; i++) {
        if (!holds_a_replica(sim, victims[i]))
            continue;
        down[left++] = victims[i];
        if (sim_roll(sim, 5) < 2) {
            sim_wipe(sim, victims[i]);
            outage.empty = ids_with(&sim->arena, outage.empty, victims[i]);
        }
    }
    shuffle(sim, down, left);
    while (left > 0) {
        int together = sim_roll(sim, 3) ? 1 : 1 + sim_roll(sim, left);
        left -= together;
        start_and_check(&outage, (IdList){down + left, (size_t)together});
        if (sim_roll(sim, 2))
            write_all(sim);
        FOR_EACH_SIM_PARTITION(each, sim)
        if (sim_roll(sim, 2) && each->state.leader != NO_NODE)
            sim_event(sim, each, (ControllerEvent){.kind = EVENT_ELECT_PREFERRED});
    }
    sim_free(sim);
}

TEST(a_start_that_is_called_safe_harms_nothing)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        for (ControllerVersion version = CONTROLLER_ZOOKEEPER; version <= CONTROLLER_KRAFT_4_3; version++)
            play(seed * 100 + version, version, version >= CONTROLLER_KRAFT_4_0);
    }
    /* It would pass too if nothing were ever called safe, or nothing did harm. */
    assert_true(safe_starts > 2 * harmful_starts);
    assert_true(harmful_starts > SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_start_that_is_called_safe_harms_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
