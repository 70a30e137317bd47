/* Random outages in a simulated cluster. The steps are followed blindly, with the real planners: they must
 * end, and keep every record that a surviving disk held, but for those that a chosen option said it erases.
 * A choice between logs is offered only where they have diverged, or cannot be compared.
 *
 * OUTAGES=N tries more seeds; OUTAGE=SEED tries one, and tells its story. */
#include "unit.h"

#include "actions/actions.h"
#include "base/text.h"
#include "recovery/recovery.h"
#include "support/simulation.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_STEPS = 40,
    MOST_VICTIMS = 4,
};

typedef enum Twist {
    ANY_LAYOUT = 1 << 0,
    LAGGING = 1 << 1,
    IDLE = 1 << 2,
    SECOND_FAILURE = 1 << 3,
    LATE_WRITES = 1 << 4,
    UNCLEAN = 1 << 5,
    MOVING = 1 << 6,
    FAILED_DIR = 1 << 7,
} Twist;

/* Without these, some order can be seen to keep everything, and nobody may be asked to choose. */
#define DILEMMAS (LATE_WRITES | UNCLEAN | FAILED_DIR | IDLE | SECOND_FAILURE | MOVING)

typedef struct Trial {
    Simulation *sim;
    unsigned twists;
    int seed, brokers;
    DiskAnswers answers;
    SimLog before[SIM_PARTITIONS][SIM_BROKERS + 1]; /* what must be kept, by the disk that held it */
    IdList replicas[SIM_PARTITIONS];                /* as the first broker failed */
    IdList seen_running;                            /* at some time when the steps were asked for */
    bool keeps_all; /* it takes the first option of each choice, and gives nothing up */
    bool verbose;
} Trial;

#define FAIL_TRIAL(trial, format, ...)                                                                       \
    fail_msg("OUTAGE=%d: " format "\n%s", (trial)->seed, __VA_ARGS__, (trial)->sim->story.data)

static IdList shuffled(Simulation *sim, IdList list)
{
    int32_t *ids = arena_copy(&sim->arena, list.ids, list.count, sizeof *ids);
    for (size_t i = 1; i < list.count; i++) {
        size_t other = (size_t)sim_roll(sim, (int)i + 1);
        int32_t id = ids[i];
        ids[i] = ids[other];
        ids[other] = id;
    }
    return (IdList){ids, list.count};
}

static IdList any_brokers(Simulation *sim, int among, int count)
{
    static const int32_t all[SIM_BROKERS] = {1, 2, 3, 4, 5, 6};
    return (IdList){shuffled(sim, (IdList){all, (size_t)among}).ids, (size_t)count};
}

/* The outage */

static void add_topics(Trial *trial)
{
    static const int32_t orders[][3] = {{1, 2, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}, {3, 1, 2}, {3, 2, 1}};
    Simulation *sim = trial->sim;
    for (int topic = 0; topic < 3; topic++) {
        bool unclean = trial->twists & UNCLEAN && sim_roll(sim, 2);
        int factor = topic == 2 ? 2 : 3, min_isr = topic == 0 ? 2 : 1, count = COUNT_OF(orders);
        if (trial->twists & ANY_LAYOUT) {
            factor = 1 + sim_roll(sim, MIN_OF(4, trial->brokers));
            min_isr = 1 + sim_roll(sim, factor);
            count = 1 + sim_roll(sim, 4);
        }
        for (int i = 0; i < count; i++) {
            IdList replicas = trial->twists & ANY_LAYOUT ? any_brokers(sim, trial->brokers, factor)
                                                         : (IdList){orders[i], (size_t)factor};
            sim_add_partition(sim, topic, replicas, min_isr, unclean);
        }
    }
}

static void write_all(Trial *trial)
{
    FOR_EACH_SIM_PARTITION(each, trial->sim)
    if (!(trial->twists & IDLE) || (each - trial->sim->partitions) % 3)
        sim_write(trial->sim, each);
}

static void disturb(Trial *trial)
{
    Simulation *sim = trial->sim;
    FOR_EACH_SIM_PARTITION(each, sim)
    {
        const PartitionState *state = &each->state;
        if (trial->twists & LAGGING && state->isr.count > 1 && sim_roll(sim, 5) == 0)
            sim_event(
                sim, each,
                (ControllerEvent){.kind = EVENT_SHRINK_ISR, .broker = shuffled(sim, state->isr).ids[0]});
    }
}

static void begin_reassignments(Trial *trial)
{
    Simulation *sim = trial->sim;
    FOR_EACH_SIM_PARTITION(each, sim)
    if (sim_roll(sim, 3) == 0)
        sim_event(
            sim, each,
            (ControllerEvent){.kind = EVENT_REASSIGN,
                              .target = any_brokers(sim, trial->brokers, (int)each->state.replicas.count)});
}

static void fail_directory(Trial *trial, int32_t broker)
{
    Simulation *sim = trial->sim;
    sim_tell(sim, "fail a directory of %d", broker);
    sim->brokers[broker].failed_dir = true;
    FOR_EACH_SIM_PARTITION(each, sim)
    if (sim_roll(sim, 3) > 0)
        sim_event(sim, each, (ControllerEvent){.kind = EVENT_FAIL_DIRECTORY, .broker = broker});
}

static void damage(Trial *trial, int32_t broker, bool surely)
{
    Simulation *sim = trial->sim;
    bool may_lose = trial->twists & ANY_LAYOUT || trial->answers.lost.count == 0;
    int fate = surely ? 6 : sim_roll(sim, may_lose ? 10 : 8);
    if (fate < 6)
        return;
    IdList *list = fate < 8 ? &trial->answers.empty : &trial->answers.lost;
    *list = ids_with(&sim->arena, *list, broker);
    sim_wipe(sim, broker);
}

/* Brokers fail one by one, some lose their disks, and a supervisor restarts some without asking. In a cruel
 * outage the last leader is the first to return, and is empty. */
static void strike(Trial *trial)
{
    Simulation *sim = trial->sim;
    bool cruel = sim_roll(sim, 3) > 0, wide = trial->twists & ANY_LAYOUT;
    int count =
        wide ? 1 + sim_roll(sim, MIN_OF(MOST_VICTIMS, trial->brokers - 1)) : 2 + (sim_roll(sim, 3) > 0);
    IdList victims = any_brokers(sim, wide ? trial->brokers : 3, count), stopped = {0};
    int32_t failing = trial->twists & FAILED_DIR ? victims.ids[sim_roll(sim, count)] : NO_NODE;
    write_all(trial);
    if (trial->twists & MOVING)
        begin_reassignments(trial);
    FOR_EACH_SIM_PARTITION(each, sim)
    trial->replicas[each - sim->partitions] = each->state.replicas;
    FOR_EACH_ID (id, victims) {
        disturb(trial);
        write_all(trial);
        if (id == failing) {
            fail_directory(trial, id);
        } else {
            sim_stop(sim, id, sim_roll(sim, 3) > 0);
            stopped = ids_with(&sim->arena, stopped, id);
        }
    }
    if (stopped.count == 0)
        return;
    int32_t last = stopped.ids[stopped.count - 1];
    FOR_EACH_ID (id, stopped)
        damage(trial, id, cruel && id == last);
    IdList startable = ids_minus(&sim->arena, shuffled(sim, stopped), trial->answers.lost);
    if (cruel)
        startable = ids_union(&sim->arena, IDS(last), startable);
    size_t restarts = (size_t)(cruel ? 1 + (sim_roll(sim, 3) == 0) : sim_roll(sim, (int)startable.count + 1));
    for (size_t i = 0; i < MIN_OF(restarts, startable.count); i++) {
        sim_start(sim, startable.ids[i]);
        if (sim_roll(sim, 4) > 0)
            sim_settle(sim);
    }
    if (trial->twists & SECOND_FAILURE && cruel && sim->brokers[last].runs && sim_roll(sim, 2))
        sim_stop(sim, last, true);
    if (trial->twists & LATE_WRITES)
        write_all(trial);
}

/* A failed directory counts only while its partition is offline. Nothing shows that a broker has led with an
 * empty log, once a reassignment has removed it. */
static void note_survivors(Trial *trial)
{
    Simulation *sim = trial->sim;
    FOR_EACH_SIM_PARTITION(each, sim)
    {
        IdList removed =
            ids_minus(&sim->arena, trial->replicas[each - sim->partitions], each->state.replicas);
        if (ids_common(&sim->arena, removed, trial->answers.empty).count > 0)
            continue;
        for (int32_t id = 1; id <= trial->brokers; id++)
            if (!ids_contain(each->state.failed, id) || each->state.leader == NO_NODE)
                trial->before[each - sim->partitions][id] = each->logs[id];
    }
}

/* The recovery */

static void carry_out(Trial *trial, const Snapshot *snapshot, const RecoveryStep *step)
{
    StringList words = step->arguments;
    FOR_EACH (const char *, word, words)
        buf_printf(&trial->sim->story, "%s ", *word);
    buf_puts(&trial->sim->story, "; ");
    if (text_equal(words.items[0], UNDO_NAME)) {
        sim_undo(trial->sim, words.items[2]);
        return;
    }
    Intent intent;
    Error error = {0};
    intent_init(&intent, action_find(words.items[0]));
    bool set =
        intent_set_words(&intent, (StringList){.items = words.items + 1, .count = words.count - 1}, &error);
    Plan *plan = set ? action_draft_from(&intent, snapshot, NULL, &error) : NULL;
    intent_free(&intent);
    if (!plan || plan_is_empty(plan)) {
        FAIL_TRIAL(trial, "the plan is %s", plan ? "empty" : error.message);
        return;
    }
    assert_int_equal(plan->loses_data, step->loses_data);
    if (plan->loses_data && plan->rows.count != step->partitions.count)
        FAIL_TRIAL(trial, "the plan has %zu partitions, and its step %zu", plan->rows.count,
                   step->partitions.count);
    sim_apply(trial->sim, plan);
    plan_free(plan);
}

static void give_up(Trial *trial, const Snapshot *snapshot, const Partition *partition, int32_t broker)
{
    trial->before[partition - snapshot->partitions.items][broker].count = 0;
}

static void do_as_told(Trial *trial, const Snapshot *snapshot, const RecoveryStep *step)
{
    Simulation *sim = trial->sim;
    sim_tell(sim, "%s", step->title);
    if (text_starts_with(step->title, "Switch off unclean")) {
        FOR_EACH_SIM_PARTITION(each, sim)
        sim_event(sim, each, (ControllerEvent){.kind = EVENT_SET_UNCLEAN, .value = 0});
    } else if (text_starts_with(step->title, "Repair")) {
        FOR_EACH_ID (id, step->brokers) {
            sim_stop(sim, id, false);
            sim_start(sim, id);
        }
    } else if (text_starts_with(step->title, "Call")) {
        trial->answers.lost = ids_union(&sim->arena, trial->answers.lost, step->brokers);
        FOR_EACH (const Partition, partition, snapshot->partitions)
            FOR_EACH_ID (id, step->brokers)
                give_up(trial, snapshot, partition, id);
    } else if (text_starts_with(step->title, "Free") || text_starts_with(step->title, "Add a broker")) {
        trial->answers.empty = ids_union(&sim->arena, trial->answers.empty, trial->answers.lost);
        trial->answers.lost = (IdList){0};
        for (int32_t id = 1; id <= trial->brokers; id++) {
            if (sim->brokers[id].failed_dir) {
                sim_stop(sim, id, false);
                sim_start(sim, id);
            }
        }
    } else {
        FAIL_TRIAL(trial, "nobody can do: %s", step->why);
    }
}

static void take(Trial *trial, const Snapshot *snapshot, const RecoveryStep *step)
{
    Simulation *sim = trial->sim;
    IdList brokers = step->kind == RECOVERY_START ? shuffled(sim, step->brokers) : step->brokers;
    if (step->kind == RECOVERY_PLAN) {
        carry_out(trial, snapshot, step);
    } else if (step->kind == RECOVERY_WAIT && step->needs_person) {
        do_as_told(trial, snapshot, step);
    } else if (step->kind == RECOVERY_WAIT) {
        sim_tell(sim, "%s", step->title);
        sim_settle(sim);
    }
    FOR_EACH_ID (id, brokers) {
        if (step->kind == RECOVERY_STOP)
            sim_stop(sim, id, false);
        if (step->kind == RECOVERY_START && ids_contain(trial->answers.lost, id))
            FAIL_TRIAL(trial, "lost broker %d is to start", id);
        if (step->kind == RECOVERY_START)
            sim_start(sim, id);
    }
}

static bool is_prefix(const SimLog *part, const SimLog *whole)
{
    return part->count == 0 || (part->count <= whole->count &&
                                part->records[part->count - 1].id == whole->records[part->count - 1].id);
}

static bool has_diverged(const SimPartition *partition)
{
    FOR_EACH_ID (a, partition->state.replicas)
        FOR_EACH_ID (b, partition->state.replicas)
            if (!is_prefix(&partition->logs[a], &partition->logs[b]) &&
                !is_prefix(&partition->logs[b], &partition->logs[a]))
                return true;
    return false;
}

/* A broker that is called empty may have lost its disks since it was seen. */
static bool has_hidden_log(const Trial *trial, const SimPartition *partition)
{
    FOR_EACH_ID (id, partition->state.replicas) {
        bool is_known = ids_contain(trial->seen_running, id) && !ids_contain(trial->answers.empty, id) &&
                        partition->state.leader == NO_NODE;
        if (!trial->sim->brokers[id].runs && !ids_contain(trial->answers.lost, id) && !is_known)
            return true;
    }
    return partition->state.failed.count > 0;
}

static void check_choice(const Trial *trial, const Snapshot *snapshot, const RecoveryStep *step)
{
    if (!text_starts_with(step->title, "Choose which records") &&
        !text_starts_with(step->title, "Choose which log"))
        return;
    FOR_EACH (const Partition *, partition, step->partitions) {
        const SimPartition *own = &trial->sim->partitions[*partition - snapshot->partitions.items];
        if (!has_diverged(own) && !has_hidden_log(trial, own))
            FAIL_TRIAL(trial, "needless choice for %c-%d: %s", 'a' + own->topic, own->index, step->why);
    }
}

static void choose(Trial *trial, const Snapshot *snapshot, const RecoveryStep *step)
{
    if (!(trial->twists & DILEMMAS))
        FAIL_TRIAL(trial, "needless choice: %s", step->why);
    if (trial->keeps_all && text_starts_with(step->title, "Choose whether to start"))
        FAIL_TRIAL(trial, "needless choice: %s", step->why);
    check_choice(trial, snapshot, step);
    const RecoveryOption *option =
        &step->options.items[trial->keeps_all ? 0 : sim_roll(trial->sim, (int)step->options.count)];
    sim_tell(trial->sim, "%s: %s", step->title, option->title);
    FOR_EACH (const ErasedLog, log, option->erases)
        if (!trial->keeps_all)
            give_up(trial, snapshot, log->partition, log->broker);
    FOR_EACH (const RecoveryStep, inner, option->steps) {
        Snapshot *fresh = sim_scan(trial->sim);
        take(trial, inner->kind == RECOVERY_PLAN ? fresh : snapshot, inner);
        snapshot_release(fresh);
    }
}

static void show(const Trial *trial, const Recovery *recovery)
{
    printf("\n%s\n", trial->sim->story.data);
    FOR_EACH_SIM_PARTITION(each, trial->sim)
    {
        const PartitionState *state = &each->state;
        printf("  %c-%d %s+%s min %d%s epoch %d leader %d isr %s elr %s last %d emptied %s refilled %s; logs",
               'a' + each->topic, each->index, fmt_ids(state->replicas).text, fmt_ids(state->adding).text,
               state->min_isr, state->unclean_enabled ? " unclean" : "", each->epoch, state->leader,
               fmt_ids(state->isr).text, fmt_ids(state->elr).text, state->last_leader,
               fmt_ids(each->seen.emptied).text, fmt_ids(each->seen.refilled).text);
        FOR_EACH_ID (id, state->replicas)
            printf(" %d%s", each->logs[id].count, controller_can_elect(state, id) ? "" : "x");
        printf("\n");
    }
    FOR_EACH (const RecoveryStep, step, recovery->steps)
        printf("  > %s\n", step->title);
}

/* The cluster forgets a dead broker with no replica, and it is then a mistake to call it empty. */
static void start_forgotten(Trial *trial)
{
    FOR_EACH_ID (id, trial->answers.empty) {
        bool known = trial->sim->brokers[id].runs;
        FOR_EACH_SIM_PARTITION(each, trial->sim)
        known |= ids_contain(each->state.replicas, id);
        if (!known)
            sim_start(trial->sim, id);
    }
}

/* False once no step is left. */
static bool ask_and_take(Trial *trial)
{
    Arena arena = {0};
    start_forgotten(trial);
    Snapshot *snapshot = sim_scan(trial->sim);
    for (int32_t id = 1; id <= trial->brokers; id++)
        if (trial->sim->brokers[id].runs)
            trial->seen_running = ids_with(&trial->sim->arena, trial->seen_running, id);
    sim_read_logs(trial->sim, snapshot, recovery_logs_wanted(&arena, snapshot, trial->answers));
    Recovery recovery;
    Error error;
    if (!recovery_of(&arena, snapshot, trial->answers, &recovery, &error))
        FAIL_TRIAL(trial, "%s", error.message);
    sim_remember(trial->sim, recovery.to_remember);
    if (trial->verbose)
        show(trial, &recovery);
    const RecoveryStep *first = recovery.steps.items;
    if (first && first->kind == RECOVERY_CHOOSE)
        choose(trial, snapshot, first);
    else if (first)
        take(trial, snapshot, first);
    snapshot_release(snapshot);
    arena_free(&arena);
    return first;
}

static void crash_another(Trial *trial)
{
    Simulation *sim = trial->sim;
    int32_t broker = 1 + sim_roll(sim, trial->brokers), running = 0;
    for (int32_t id = 1; id <= trial->brokers; id++)
        running += sim->brokers[id].runs;
    if (running > 1 && sim->brokers[broker].runs && !ids_contain(trial->answers.empty, broker))
        sim_stop(sim, broker, true);
}

static void follow(Trial *trial)
{
    int second_failure = trial->twists & SECOND_FAILURE ? 1 + sim_roll(trial->sim, 4) : 0;
    for (int steps = 1; ask_and_take(trial); steps++) {
        if (steps == MOST_STEPS)
            FAIL_TRIAL(trial, "not recovered in %d steps", steps);
        if (sim_roll(trial->sim, 2))
            sim_settle(trial->sim);
        if (steps == second_failure)
            crash_another(trial);
    }
}

static void check(Trial *trial)
{
    sim_settle(trial->sim);
    FOR_EACH_SIM_PARTITION(each, trial->sim)
    {
        const PartitionState *state = &each->state;
        if (state->leader == NO_NODE || !ids_same_set(state->isr, state->replicas))
            FAIL_TRIAL(trial, "%c-%d is not healthy", 'a' + each->topic, each->index);
        const SimLog *now = &each->logs[state->leader];
        for (int32_t id = 1; id <= trial->brokers; id++)
            if (!is_prefix(&trial->before[each - trial->sim->partitions][id], now))
                FAIL_TRIAL(trial, "%c-%d lost records of broker %d", 'a' + each->topic, each->index, id);
    }
}

static Trial *begin_trial(int seed, unsigned twists, bool verbose)
{
    static const struct {
        ControllerVersion version;
        bool keeps_elr;
    } kinds[] = {{CONTROLLER_KRAFT_4_3, true}, {CONTROLLER_KRAFT_3_9, false}, {CONTROLLER_ZOOKEEPER, false},
                 {CONTROLLER_KRAFT_4_3, true}, {CONTROLLER_KRAFT_4_0, true},  {CONTROLLER_KRAFT_3_0, false}};
    static Trial trial;
    size_t kind = (size_t)seed % COUNT_OF(kinds);
    int brokers = twists & ANY_LAYOUT ? 3 + seed / 7 % 4 : 4;
    Simulation *sim =
        sim_new((uint64_t)seed * 977 + twists, kinds[kind].version, kinds[kind].keeps_elr, brokers);
    sim_tell(sim, "twists %u", twists);
    trial = (Trial){sim, twists, seed, brokers, .verbose = verbose};
    add_topics(&trial);
    return &trial;
}

static void finish_trial(Trial *trial)
{
    sim_tell(trial->sim, "RECOVER --lost %s --empty %s", fmt_ids(trial->answers.lost).text,
             fmt_ids(trial->answers.empty).text);
    note_survivors(trial);
    follow(trial);
    check(trial);
    sim_free(trial->sim);
}

static void try_outage(int seed, unsigned twists, bool verbose)
{
    Trial *trial = begin_trial(seed, twists, verbose);
    strike(trial);
    finish_trial(trial);
}

static void try_outages(unsigned twists, int count)
{
    const char *one = getenv("OUTAGE"), *many = getenv("OUTAGES");
    if (one)
        try_outage((int)strtol(one, NULL, 10), twists, true);
    for (int seed = 0; !one && seed < (many ? (int)strtol(many, NULL, 10) : count); seed++)
        try_outage(seed, twists, false);
}

TEST(every_order_of_three_replicas)
{
    try_outages(0, 720);
}

TEST(any_layout_with_followers_that_lag)
{
    try_outages(ANY_LAYOUT | LAGGING, 480);
}

TEST(a_second_failure)
{
    try_outages(ANY_LAYOUT | SECOND_FAILURE, 300);
}

TEST(partitions_that_were_never_written_to)
{
    try_outages(ANY_LAYOUT | IDLE, 300);
}

TEST(writes_to_a_leader_that_came_back_empty)
{
    try_outages(LATE_WRITES, 120);
}

TEST(unclean_election_switched_on)
{
    try_outages(UNCLEAN, 120);
    try_outages(UNCLEAN | LATE_WRITES, 120);
}

static void replace_with(Simulation *sim, int32_t leaving, int32_t coming)
{
    FOR_EACH_SIM_PARTITION(each, sim)
    {
        IdList target = ids_minus(&sim->arena, each->state.replicas, IDS(leaving));
        if (!ids_contain(target, coming))
            sim_event(
                sim, each,
                (ControllerEvent){.kind = EVENT_REASSIGN, .target = ids_with(&sim->arena, target, coming)});
    }
}

/* The second broker to fail returns first, and Kafka elects it. It has the longest log of some partitions,
 * and lacks records of others. In every other round, a reassignment removes it once those have a leader. */
TEST(a_stale_leader_costs_no_record)
{
    for (int seed = 0; seed < 36; seed++) {
        Trial *trial = begin_trial(seed, UNCLEAN, false);
        Simulation *sim = trial->sim;
        trial->keeps_all = true;
        FOR_EACH_SIM_PARTITION(each, sim)
        each->state.unclean_enabled = true;
        IdList victims = any_brokers(sim, 3, 3);
        FOR_EACH_ID (id, victims) {
            write_all(trial);
            sim_stop(sim, id, true);
            if (id == victims.ids[0] && seed / 6 % 2)
                replace_with(sim, victims.ids[1], id);
        }
        sim_start(sim, victims.ids[1]);
        sim_settle(sim);
        finish_trial(trial);
    }
}

TEST(reassignments_under_way)
{
    try_outages(ANY_LAYOUT | MOVING, 300);
}

TEST(a_failed_log_directory)
{
    try_outages(FAILED_DIR, 120);
}

TEST(all_of_that_at_once)
{
    try_outages(ANY_LAYOUT | LAGGING | IDLE | MOVING | LATE_WRITES | FAILED_DIR, 120);
    try_outages(ANY_LAYOUT | UNCLEAN, 120);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_of_three_replicas),
        cmocka_unit_test(any_layout_with_followers_that_lag),
        cmocka_unit_test(a_second_failure),
        cmocka_unit_test(partitions_that_were_never_written_to),
        cmocka_unit_test(writes_to_a_leader_that_came_back_empty),
        cmocka_unit_test(unclean_election_switched_on),
        cmocka_unit_test(a_stale_leader_costs_no_record),
        cmocka_unit_test(reassignments_under_way),
        cmocka_unit_test(a_failed_log_directory),
        cmocka_unit_test(all_of_that_at_once),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
