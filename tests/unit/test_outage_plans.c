/* Every small outage, recovered in the order that keeps all records. The controller's model stands in for
 * Kafka, and no planner or executor may refuse, wait or elect a replica that holds less than another. */
#include "unit.h"

#include "actions/executors/executors.h"
#include "actions/runner/job.h"
#include "base/clock.h"
#include "model/controller.h"
#include "support/drafting.h"
#include "support/fixture.h"

enum {
    VICTIMS = 3, /* brokers 1 to 3, which fail in that order */
    SPARE = 4,
    MOST_REQUESTS = 4,
};

typedef enum Disk {
    DISK_INTACT,
    DISK_EMPTY,
    DISK_LOST,
    DISK_COUNT,
} Disk;

/* When the empty brokers start. */
typedef enum Return {
    RETURN_LAST,
    RETURN_FIRST_AND_STOP,
    RETURN_WHERE_HARMLESS,
    RETURN_COUNT,
} Return;

typedef struct Outage {
    Arena arena;
    PartitionState state;
    int32_t epoch;
    bool crashed;
    bool runs[SPARE + 1];
    Disk disks[SPARE + 1];
    int64_t ends[SPARE + 1];
} Outage;

static size_t elections, restarts, evacuations;

static void happen(Outage *outage, ControllerEvent event)
{
    Transition next = controller_step(&outage->arena, &outage->state, event);
    assert_false(next.refused);
    outage->epoch += next.state.leader != outage->state.leader;
    outage->state = next.state;
}

static void happen_to(Outage *outage, ControllerEventKind kind, int32_t broker)
{
    happen(outage, (ControllerEvent){.kind = kind, .broker = broker});
}

static void stop(Outage *outage, int32_t broker)
{
    outage->runs[broker] = false;
    happen_to(outage, EVENT_FENCE, broker);
}

static void start(Outage *outage, int32_t broker)
{
    bool empty = outage->disks[broker] == DISK_EMPTY;
    outage->runs[broker] = true;
    happen_to(outage,
              empty             ? EVENT_REGISTER_NEW_DISK
              : outage->crashed ? EVENT_REGISTER_CRASHED
                                : EVENT_REGISTER_CLEAN,
              broker);
    if (empty)
        happen_to(outage, EVENT_REPORT_DISK, broker);
    happen_to(outage, EVENT_UNFENCE, broker);
}

static void start_all(Outage *outage, Disk disk)
{
    for (int32_t broker = 1; broker <= VICTIMS; broker++)
        if (outage->disks[broker] == disk && !outage->runs[broker])
            start(outage, broker);
}

static void catch_up(Outage *outage)
{
    IdList replicas = outage->state.replicas;
    FOR_EACH_ID (broker, replicas)
        if (outage->state.leader != NO_NODE && controller_can_elect(&outage->state, broker) &&
            !ids_contain(outage->state.isr, broker))
            happen_to(outage, EVENT_EXPAND_ISR, broker);
}

static const char *listed(Outage *outage, const char *prefix, IdList ids)
{
    return ids.count ? arena_printf(&outage->arena, " %s%s", prefix, fmt_ids(ids).text) : "";
}

static const char *cluster_text(Outage *outage)
{
    const PartitionState *state = &outage->state;
    Buf text = {0};
    buf_printf(&text, "cluster%s%s;", state->version == CONTROLLER_ZOOKEEPER ? " zookeeper" : "",
               state->keeps_elr ? " elr" : "");
    for (int32_t broker = 1; broker <= SPARE; broker++)
        buf_printf(&text, "broker %d%s;", broker, outage->runs[broker] ? "" : " down");
    buf_printf(&text, "topic t min=%d; p 0 epoch=%d%s isr=%s elr=%s%s%s", state->min_isr, outage->epoch,
               listed(outage, "replicas=", state->replicas), state->isr.count ? fmt_ids(state->isr).text : "",
               state->elr.count ? fmt_ids(state->elr).text : "", listed(outage, "adding=", state->adding),
               listed(outage, "removing=", state->removing));
    if (state->leader != NO_NODE)
        buf_printf(&text, " leader=%d", state->leader);
    if (state->last_leader != NO_NODE)
        buf_printf(&text, " last=%d", state->last_leader);
    FOR_EACH_ID (broker, state->replicas)
        if (outage->runs[broker])
            buf_printf(&text, "; copy %d end=%d%s", broker, (int)outage->ends[broker],
                       outage->ends[broker] ? " epoch=0" : "");
    return buf_finish(&text, &outage->arena);
}

static IdList with_disk(Outage *outage, Disk disk)
{
    IdList brokers = {0};
    for (int32_t broker = 1; broker <= VICTIMS; broker++)
        if (outage->disks[broker] == disk)
            brokers = ids_with(&outage->arena, brokers, broker);
    return brokers;
}

static const Plan *one_row(Outage *outage, const char *command)
{
    const Draft *result = draft(cluster_text(outage), command);
    if (!result->plan || result->plan->rows.count != 1)
        fail_msg("%s on %s: %s", command, cluster_text(outage), result->error.message);
    return result->plan;
}

/* Sends what the executor asks for, until it is done. */
static void carry_out(Outage *outage, const Plan *plan)
{
    RowRecord record = {0};
    RowTask task = {.row = plan->rows.items, .record = &record};
    for (int sent = 0;; sent++) {
        Job job = {.snapshot = fixture(cluster_text(outage)),
                   .plan = plan,
                   .run = &(Run){.record = &(RunRecord){0}, .confirmed_at = clock_wall()}};
        task.partition = job.snapshot->partitions.items;
        Judgement next = plan->action->executor->judge(&job, &task);
        bool done = next.next == NEXT_END && next.outcome == OUTCOME_DONE;
        if (!done && (next.next != NEXT_SEND || sent == MOST_REQUESTS))
            fail_msg("%s on %s: %s", plan->summary, cluster_text(outage),
                     next.detail ? next.detail : "no end");
        ControllerEvent event = {.kind = next.change == CHANGE_ELECT_UNCLEAN ? EVENT_ELECT_UNCLEAN
                                                                             : EVENT_REASSIGN,
                                 .target = ids_copy(&outage->arena, next.replicas)};
        snapshot_release(job.snapshot);
        arena_free(&job.scratch);
        if (done)
            return;
        happen(outage, event);
        catch_up(outage);
        record.made |= CHANGE_BIT(next.change);
        record.last = next.change;
        record.delivery = DELIVERY_ACCEPTED;
        task.tries[next.change]++;
        task.effect_seen = true;
    }
}

/* Returns the most that a surviving disk holds. */
static int64_t strike(Outage *outage)
{
    int64_t best = 0;
    for (int32_t victim = 1; victim <= VICTIMS; victim++) {
        if (outage->state.leader != NO_NODE && outage->state.isr.count >= (size_t)outage->state.min_isr)
            FOR_EACH_ID (broker, outage->state.isr)
                outage->ends[broker] += 10;
        stop(outage, victim);
        if (outage->disks[victim] != DISK_INTACT)
            outage->ends[victim] = 0;
        best = MAX_OF(best, outage->ends[victim]);
    }
    return best;
}

static void start_harmless(Outage *outage, int64_t best)
{
    IdList empty = with_disk(outage, DISK_EMPTY);
    FOR_EACH_ID (broker, empty) {
        PartitionState before = outage->state;
        start(outage, broker);
        if (best > 0 && outage->state.leader == broker) {
            outage->state = before;
            outage->runs[broker] = false;
        }
    }
}

static void give_a_leader(Outage *outage)
{
    bool survives = false;
    FOR_EACH_ID (broker, outage->state.replicas)
        survives |= outage->runs[broker];
    ++*(survives ? &elections : &restarts);
    carry_out(outage,
              one_row(outage, arena_printf(&outage->arena, "%s --all-offline%s%s",
                                           survives ? "elect-unclean" : "restart-empty",
                                           listed(outage, "--lost ", with_disk(outage, DISK_LOST)),
                                           listed(outage, "--empty ", with_disk(outage, DISK_EMPTY)))));
}

static void recover(Outage *outage, Return when)
{
    int64_t best = strike(outage);
    IdList empty = with_disk(outage, DISK_EMPTY), lost = with_disk(outage, DISK_LOST);
    if (when == RETURN_FIRST_AND_STOP) {
        start_all(outage, DISK_EMPTY);
        FOR_EACH_ID (broker, empty)
            stop(outage, broker);
    }
    start_all(outage, DISK_INTACT);
    if (when == RETURN_WHERE_HARMLESS)
        start_harmless(outage, best);
    if (outage->state.leader == NO_NODE)
        give_a_leader(outage);
    assert_int_equal(outage->ends[outage->state.leader], best);

    start_all(outage, DISK_EMPTY);
    catch_up(outage);
    if (ids_common(&outage->arena, outage->state.replicas, lost).count > 0) {
        evacuations++;
        carry_out(outage, one_row(outage, arena_printf(&outage->arena, "evacuate --lower-factor --broker %s",
                                                       fmt_ids(lost).text)));
    }
    assert_true(ids_same_set(outage->state.isr, outage->state.replicas));
    assert_int_equal(ids_common(&outage->arena, outage->state.replicas, lost).count, 0);
}

static unsigned digit(unsigned *number, unsigned base)
{
    unsigned last = *number % base;
    *number /= base;
    return last;
}

static void recover_all(ControllerVersion version, bool keeps_elr)
{
    static const int32_t orders[][VICTIMS] = {{1, 2, 3}, {1, 3, 2}, {2, 1, 3},
                                              {2, 3, 1}, {3, 1, 2}, {3, 2, 1}};
    static const struct {
        size_t factor;
        int32_t min_isr;
    } shapes[] = {{3, 2}, {3, 1}, {2, 1}};
    elections = restarts = evacuations = 0;
    for (unsigned number = 0;; number++) {
        unsigned rest = number, shape = digit(&rest, COUNT_OF(shapes));
        IdList replicas = {orders[digit(&rest, COUNT_OF(orders))], shapes[shape].factor};
        Outage outage = {.state = {version, keeps_elr, replicas, .leader = replicas.ids[0], .isr = replicas,
                                   .last_leader = NO_NODE, .min_isr = shapes[shape].min_isr},
                         .crashed = keeps_elr && digit(&rest, 2),
                         .runs = {false, true, true, true, true}};
        for (int32_t victim = 1; victim <= VICTIMS; victim++)
            outage.disks[victim] = digit(&rest, DISK_COUNT);
        if (rest == RETURN_COUNT)
            break;
        recover(&outage, rest);
        arena_free(&outage.arena);
    }
    assert_true(elections > 0 && restarts > 0 && evacuations > 0);
}

TEST(with_an_elr)
{
    recover_all(CONTROLLER_KRAFT_4_3, true);
}

TEST(without_an_elr)
{
    recover_all(CONTROLLER_KRAFT_3_9, false);
}

TEST(with_zookeeper)
{
    recover_all(CONTROLLER_ZOOKEEPER, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_an_elr),
        cmocka_unit_test(without_an_elr),
        cmocka_unit_test(with_zookeeper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
