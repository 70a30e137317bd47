#include "unit.h"

#include "model/health.h"
#include "sources/saved.h"
#include "support/fixture.h"

#define HEADER "{\"format\":2,\"kind\":\"kmedic recording\"}\n"
#define MOMENT "{\"moment\":{\"at\":5}}\n"
#define FRAME(rest) MOMENT "{\"at\":5,\"mode\":\"kraft\"," rest "}\n"
#define TOPIC(partitions)                                                                                    \
    "\"topics\":[{\"name\":\"t\",\"min_isr_source\":\"own\",\"partitions\":[" partitions "]}]"

static Buf record(const Snapshot *snapshot)
{
    Buf out = {0};
    recording_of(&out, snapshot);
    return out;
}

TEST(a_snapshot_comes_back_as_it_went)
{
    Snapshot *written = fixture(
        "cluster elr frozen; gap why; failed moves; unknown groups; brokers 2; broker 3 unreachable rack=b "
        "for=7 a.b=c;"
        "dir /d offline total=9 usable=3; topic orders min=2 id=7 x.y=z; p 0 replicas=1,2,3 isr= elr=1 "
        "last=1 hwm=9;"
        "copy 2 end=9007199254740000 epoch=4 epochs=4:9,1:2; p 1 replicas=2,3 adding=3 removing=2 for=3;"
        "group g state=Empty; commit orders 0 offset=5; quorum leader=7 epoch=2; voter 7 lag=0; voter 8 "
        "silent;"
        "cut orders 0 offset=3 group=g committed=5; debt broker 2 k value=1");
    LIST_ADD(&written->arena, written->past.samples, (Sample){1, counts_of(written), 2});
    Buf first = record(written);
    Snapshot *read = recording_parse(first.data, NULL);
    assert_non_null(read);
    Buf second = record(read);
    assert_string_equal(first.data, second.data);

    const Partition *offline = snapshot_partition(read, "orders", 0);
    assert_int_equal(read->source, SOURCE_RECORDING);
    assert_int_equal(offline->leader, NO_NODE);
    assert_int_equal(partition_log(offline, 2)->log_end, 9007199254740000);
    assert_int_equal(partition_log(offline, 2)->size, partition_log(&written->partitions.items[0], 2)->size);
    assert_int_equal(read->parts[PART_GROUPS].at, 0);
    assert_null(read->past.reverts.items[0].earlier);
    buf_free(&first);
    buf_free(&second);
    snapshot_release(written);
    snapshot_release(read);
}

TEST(the_last_whole_frame_is_shown)
{
    Snapshot *read = recording_parse(
        HEADER FRAME(TOPIC("")) "\r\n" FRAME(TOPIC("[0,1,0,[1],[1]]")) MOMENT "{\"at\":7,\"mo", NULL);
    assert_non_null(read);
    assert_int_equal(read->partitions.count, 1);
    snapshot_release(read);
}

TEST(a_flaw_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {"\n", "f: it is empty"},
        {"Topic: orders\n", "f:1: this is not a recording"},
        {"{\"format\":3,\"kind\":\"kmedic recording\"}\n", "f:1: a newer kmedic"},
        {HEADER, "no frame"},
        {HEADER MOMENT "{\"at\":", "f:3: not valid JSON"},
        {HEADER "{\"at\":5}\n", "f:2: there is no moment before this frame"},
        {"{\"format\":1,\"kind\":\"kmedic recording\"}\n", "f:1: this is not a recording"},
        {HEADER "{\"moment\":\n" FRAME(TOPIC("")), "f:2: not valid JSON"},
        {HEADER FRAME(TOPIC("")) MOMENT "[]\n", "f:5: it is not a frame"},
        {HEADER FRAME("\"topics\":[7]"), "f:3: what should hold \"name\" is not an object"},
        {HEADER MOMENT "{}\n", "it is not a frame"},
        {HEADER FRAME(TOPIC("[0,1,0,[1]]")), "a partition is not [index"},
        {HEADER FRAME(TOPIC("[0,1,0,[],[]]")), "no replicas"},
        {HEADER FRAME(TOPIC("[0,1,0,[null],[]]")), "\"replicas\" holds a null"},
        {HEADER FRAME(TOPIC("[0,\"1\",0,[1],[1]]")), "\"leader\" is not a number"},
        {HEADER FRAME(TOPIC("[0,1,4294967296,[1],[1]]")), "\"epoch\" is negative, too large"},
        {HEADER FRAME(TOPIC("[0,1,0,[1],[1]],[0,1,0,[1],[1]]")), "t-0 is there twice"},
        {HEADER FRAME("\"topics\":[],\"brokers\":[{\"id\":1,\"state\":\"odd\"}]"),
         "\"state\" cannot be \"odd\""},
        {HEADER FRAME("\"topics\":[],\"groups\":[{}]"), "\"id\" is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_null(recording_parse(cases[i][0], &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(the_sample_still_reads)
{
    const char *path = "tests/samples/outage.jsonl";
    Snapshot *outage = saved_read(&(Settings){.from = {.items = &path, .count = 1}}, NULL);
    assert_non_null(outage);
    const Partition *orders = snapshot_partition(outage, "orders", 0);
    assert_int_equal(counts_of(outage).offline, 3);
    assert_int_equal(partition_log(orders, 2)->log_end, 1000);
    assert_int_equal(partition_log(orders, 3)->log_end, 9000);
    assert_int_equal(snapshot_group(outage, "billing")->commits.items[0].offset, 9500);
    assert_int_equal(outage->quorum.voters.count, 3);
    snapshot_release(outage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_comes_back_as_it_went),
        cmocka_unit_test(the_last_whole_frame_is_shown),
        cmocka_unit_test(a_flaw_is_named_with_its_line),
        cmocka_unit_test(the_sample_still_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
