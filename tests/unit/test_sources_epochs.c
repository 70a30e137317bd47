#include "unit.h"

#include "sources/cluster/epochs.h"
#include "sources/cluster/voters.h"

/* An epoch of a log, and the offset at which it begins. */
typedef struct Start {
    int32_t epoch;
    int64_t offset;
} Start;

typedef struct Log {
    Start starts[16];
    size_t count;
    int64_t end;
} Log;

/* The rule that kafka/api/fetch.h gives for an epoch probe. */
static EpochAnswer answer_for(const Log *log, int32_t asked)
{
    if (asked > log->starts[log->count - 1].epoch)
        return (EpochAnswer){.code = KAFKA_OFFSET_OUT_OF_RANGE, .epoch = UNKNOWN, .epoch_end = UNKNOWN};
    EpochAnswer answer = {.epoch = asked, .epoch_end = log->starts[0].offset};
    for (size_t i = 0; i < log->count && log->starts[i].epoch <= asked; i++) {
        answer.epoch = log->starts[i].epoch;
        answer.epoch_end = i + 1 < log->count ? log->starts[i + 1].offset : log->end;
    }
    return answer;
}

static ReplicaLog copy_ending_at(int64_t end)
{
    return (ReplicaLog){.last_epoch = UNKNOWN, .log_start = 0, .log_end = end};
}

static ReplicaLog search(Arena *arena, const Log *log, int32_t leader_epoch, int most_questions)
{
    ReplicaLog replica = copy_ending_at(log->end);
    EpochSearch state = epoch_search_begin(&replica, leader_epoch);
    for (int asked = 0; state.question != UNKNOWN; asked++) {
        assert_true(asked < most_questions);
        EpochAnswer answer = answer_for(log, state.question);
        assert_true(epoch_search_step(&state, &answer, arena));
    }
    return replica;
}

static void check_log(Arena *arena, const Log *log, size_t with_records, int32_t leader_epoch)
{
    ReplicaLog replica = search(arena, log, leader_epoch, 24);
    assert_int_equal(replica.last_epoch, with_records ? log->starts[with_records - 1].epoch : UNKNOWN);
    assert_int_equal(replica.epochs.count, with_records);
    for (size_t i = 0; i < with_records; i++) {
        assert_int_equal(replica.epochs.items[i].epoch, log->starts[with_records - 1 - i].epoch);
        assert_int_equal(replica.epochs.items[i].end, 10 * (with_records - i));
    }
}

TEST(every_short_history_is_found_with_or_without_an_empty_last_epoch)
{
    Arena arena = {0};
    for (unsigned epochs = 1; epochs < 1U << 7; epochs++) {
        Log log = {0};
        for (int32_t epoch = 0; epoch < 7; epoch++) {
            if (epochs & 1U << epoch) {
                log.starts[log.count] = (Start){epoch, 10 * (int64_t)log.count};
                log.count++;
            }
        }
        for (size_t with_records = log.count - 1; with_records <= log.count; with_records++) {
            log.end = 10 * (int64_t)with_records;
            for (int32_t leader_epoch = UNKNOWN; leader_epoch < 12; leader_epoch++)
                check_log(&arena, &log, with_records, leader_epoch);
        }
    }
    arena_free(&arena);
}

TEST(a_far_epoch_takes_few_questions)
{
    Arena arena = {0};
    Log log = {{{3, 0}, {41000, 500}}, 2, 900};
    assert_int_equal(search(&arena, &log, 1000000, 26).last_epoch, 41000);
    arena_free(&arena);
}

TEST(a_log_that_grows_meanwhile_still_gives_its_epoch)
{
    Arena arena = {0};
    ReplicaLog replica = copy_ending_at(50);
    EpochSearch growing = epoch_search_begin(&replica, 0);
    assert_true(epoch_search_step(&growing, &(EpochAnswer){.epoch = UNKNOWN, .epoch_end = UNKNOWN}, &arena));
    assert_int_equal(replica.last_epoch, 0);
    arena_free(&arena);
}

TEST(a_refusal_or_a_log_without_epochs_leaves_the_epoch_unknown)
{
    const int codes[] = {KAFKA_TOPIC_AUTHORIZATION_FAILED, KAFKA_OFFSET_OUT_OF_RANGE};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        ReplicaLog replica = copy_ending_at(50);
        EpochSearch refused = epoch_search_begin(&replica, 9);
        EpochAnswer answer = {.code = codes[i], .epoch = UNKNOWN};
        while (epoch_search_step(&refused, &answer, NULL))
            assert_true(refused.question >= 0);
        assert_int_equal(refused.question, UNKNOWN);
        assert_int_equal(replica.last_epoch, UNKNOWN);
    }
}

TEST(voters_are_read_from_both_settings)
{
    Arena arena = {0};
    NodeAddressList voters = voters_parse(&arena, "1@a:9093, 2@[::1]:9094,b:1,x@c:1,3@d,4@e:0,5@:1,,");
    assert_int_equal(voters.count, 3);
    assert_int_equal(voters.items[0].id, 1);
    assert_string_equal(voters.items[1].address.host, "::1");
    assert_int_equal(voters.items[1].address.port, 9094);
    assert_int_equal(voters.items[2].id, NO_NODE);
    assert_int_equal(voters_parse(&arena, NULL).count, 0);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_history_is_found_with_or_without_an_empty_last_epoch),
        cmocka_unit_test(a_far_epoch_takes_few_questions),
        cmocka_unit_test(a_log_that_grows_meanwhile_still_gives_its_epoch),
        cmocka_unit_test(a_refusal_or_a_log_without_epochs_leaves_the_epoch_unknown),
        cmocka_unit_test(voters_are_read_from_both_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
