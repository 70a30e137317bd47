#include "unit.h"

#include "findings/findings.h"
#include "sources/paste/paste.h"

#define HEADING "Topic: t\tPartitionCount: 2\tReplicationFactor: 3\tConfigs: min.insync.replicas=2\n"
#define FIRST "\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2,13\tIsr: 1,2,13\n"
#define SECOND "\tTopic: t\tPartition: 1\tLeader: 2\tReplicas: 2,13,1\tIsr: 2,1,13\n"
#define WHOLE HEADING FIRST SECOND
#define KCAT_BROKERS                                                                                         \
    "Metadata for all topics (from broker 1: a:9092/1):\n 1 brokers:\n  broker 1 at [::1]:9092\n"
#define KCAT_TOPIC "  topic \"t\" with 1 partitions:\n    partition 0, leader 1, replicas: 1,2, isrs: 1\n"
#define QUORUM_STATUS                                                                                        \
    "ClusterId: abc\nLeaderId: 7\nLeaderEpoch: 4\nMaxFollowerLag: 0\nCurrentVoters: [7,8,9]\n"
#define QUORUM_TABLE                                                                                         \
    "NodeId\tLogEndOffset\tLag\tLastFetchTimestamp\tLastCaughtUpTimestamp\tStatus\n"                         \
    "7\t50\t0\t9000\t9000\tLeader\n8\t45\t5\t8800\t8000\tFollower\n"

static Snapshot *snapshot;
static Error error;

static bool read_bytes(const char *text, size_t length)
{
    snapshot_release(snapshot);
    Buf bytes = {0};
    buf_append(&bytes, text, length);
    Paste *paste = paste_new();
    snapshot = paste_add(paste, &bytes, "f", &error) ? paste_snapshot(paste, &error) : NULL;
    paste_free(paste);
    buf_free(&bytes);
    return snapshot != NULL;
}

static void read_text(const char *text)
{
    if (!read_bytes(text, strlen(text)))
        fail_msg("%s", error.message);
}

static int release(void **state __attribute__((unused)))
{
    snapshot_release(snapshot);
    return 0;
}

static const Partition *partition(int32_t index)
{
    const Partition *found = snapshot_partition(snapshot, "t", index);
    assert_non_null(found);
    return found;
}

static const char *first_gap(void)
{
    return snapshot->gaps.count ? snapshot->gaps.items[0] : "none";
}

static void assert_reads_as_whole(const char *text)
{
    read_text(text);
    assert_string_equal(first_gap(), "none");
    assert_int_equal(snapshot->partitions.count, 2);
    assert_int_equal(snapshot_topic(snapshot, "t")->min_isr, 2);
    assert_ids(partition_isr(partition(0)), "1,2,13");
    assert_ids(partition_isr(partition(1)), "2,1,13");
}

TEST(an_old_describe_leaves_min_isr_and_moves_unknown)
{
    read_text("Topic:t\tPartitionCount:2\tReplicationFactor:2\tConfigs:\n"
              "\tTopic: t\tPartition: 0\tLeader: -1\tReplicas: 3,4\tIsr: 3\n"
              "\tTopic: t\tPartition: 1\tLeader: 1\tReplicas: 4,1\tIsr: 1\n");
    Counts counts = counts_of(snapshot);
    assert_int_equal(counts.offline, 1);
    assert_int_equal(counts.under_replicated, 1);
    assert_int_equal(counts.under_min_isr, UNKNOWN);
    assert_false(snapshot_knows(snapshot, PART_REASSIGNMENTS));
    assert_int_equal(view_time(snapshot), UNKNOWN);
}

TEST(only_a_place_in_a_led_isr_shows_that_a_broker_runs)
{
    read_text("Topic: t Partition: 0 Leader: none Replicas: 3,4 Isr: 3\n"
              "Topic: t Partition: 1 Leader: 1 Replicas: 4,1,2 Isr: 1,2\n");
    assert_int_equal(snapshot_broker(snapshot, 2)->state, BROKER_UP);
    assert_int_equal(snapshot_broker(snapshot, 3)->state, BROKER_UNKNOWN);
    assert_int_equal(snapshot_broker(snapshot, 4)->state, BROKER_UNKNOWN);
}

TEST(an_empty_elr_differs_from_one_not_shown)
{
    read_text("Topic: t Partition: 0 Leader: none Replicas: 1,2 Isr: \tElr: 2\tLastKnownElr: 1\n"
              "Topic: t Partition: 1 Leader: none Replicas: 1,2 Isr: \tElr: \tLastKnownElr: \n"
              "Topic: t Partition: 2 Leader: none Replicas: 1,2 Isr: 1\tElr: N/A\tLastKnownElr: N/A\n");
    assert_ids(partition_detail(partition(0))->eligible, "2");
    assert_ids(partition_detail(partition(0))->last_leader, "1");
    assert_true(partition_detail(partition(1))->eligible_known);
    assert_false(partition_detail(partition(2))->eligible_known);
}

TEST(observers_and_replicas_being_added_are_not_missing)
{
    read_text(
        "Topic: t PartitionCount: 2 Configs: cleanup.policy=compact,delete,min.insync.replicas=2,"
        "confluent.placement.constraints={\"version\":1,\"replicas\":[{\"count\":2}]}\n"
        "Topic: t Partition: 0 Leader: 1 Replicas: 1,2,5 Isr: 1,2 Offline: Observers: 5\n"
        "Topic: t Partition: 1 Leader: 1 Replicas: 1,2,4 Isr: 1,2 Adding Replicas: 4 Removing Replicas: 2\n");
    assert_int_equal(counts_of(snapshot).under_replicated, 0);
    assert_int_equal(counts_of(snapshot).at_min_isr, 2);
    assert_ids(partition_detail(partition(1))->removing, "2");
}

TEST(what_surrounds_the_rows_is_passed_over)
{
    assert_reads_as_whole("Topic: the outage\nme@jump:~$ kafka-topics.sh --describe\n\n" WHOLE "me@jump:~$ ");
    assert_reads_as_whole("```\n> " HEADING "> " FIRST ">\n> " SECOND "```\n");
    assert_reads_as_whole("kafka-1 | " HEADING "kafka-1 | \x1b[31m" FIRST "\x1b[0mkafka-1 | " SECOND);
    assert_reads_as_whole(SECOND FIRST HEADING WHOLE);
}

TEST(wrapped_rows_are_rejoined_at_any_width)
{
    for (size_t width = 20; width < sizeof HEADING; width++) {
        Buf wrapped = {0};
        size_t column = 0;
        for (const char *at = WHOLE; *at; at++) {
            column = *at == '\n' ? 0 : column + 1;
            if (column == width)
                buf_putc(&wrapped, '\n');
            buf_putc(&wrapped, *at);
        }
        assert_reads_as_whole(buf_text(&wrapped));
        buf_free(&wrapped);
    }
}

TEST(a_stray_number_does_not_become_a_broker)
{
    read_text(WHOLE "3\n");
    assert_null(snapshot_broker(snapshot, 133));
    assert_contains(first_gap(), "f:3 is incomplete, wrapped or changed");
}

TEST(a_text_cut_anywhere_is_an_error_or_has_a_gap)
{
    for (size_t length = 0; length < strlen(WHOLE) - 1; length++)
        if (read_bytes(WHOLE, length) && view_is_complete(snapshot))
            fail_msg("a cut after %zu bytes went unnoticed", length);
}

TEST(each_gap_is_named)
{
    const char *const cases[][2] = {
        {FIRST, "filtered: there is no heading for topic t"},
        {HEADING SECOND, "t has 2 partitions, and the text shows 1"},
        {"$ kafka-topics.sh --describe --topic t\n" WHOLE, "f:1 asks for some topics only"},
        {WHOLE "Error while executing topic command : Timed out\n", "a failure at f:4"},
        {WHOLE "Topic: t Partition: 0 Leader: 2 Replicas: 1,2,13 Isr: 2\n", "several moments"},
        {KCAT_BROKERS " 2 topics:\n" KCAT_TOPIC, "lacks 1 topic that kcat announced"},
        {QUORUM_STATUS, "the partitions are unknown"},
        {WHOLE QUORUM_STATUS "ClusterId: xyz\n", "two clusters, abc and xyz"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        read_text(cases[i][0]);
        assert_contains(first_gap(), cases[i][1]);
    }
}

TEST(a_line_that_may_mark_a_cut_is_a_gap)
{
    const char *const cases[][2] = {
        {"Every 5.0s: ./look.sh      jump: Tue Dec 29\n\n" WHOLE, "f:1 is from watch"},
        {"$ watch -n 5 ./look.sh\n" WHOLE, "f:1 has watch in it"},
        {"$ kafka-topics.sh --describe | grep -v orders\n" WHOLE, "f:1 has grep in it"},
        {"kafka-topics --describe 2>/dev/null|./mine\n" WHOLE, "f:1 has mine in it"},
        {"# kafka-topics.sh --describe \\\n  | perl -n x.pl\n" WHOLE, "f:2 has perl in it"},
        {"$ kafka-topics.sh --describe |\n> uniq\n" WHOLE, "f:2 has uniq in it"},
        {"[root@jump ~]# /usr/bin/head -3 topics.txt\n" WHOLE, "f:1 has head in it"},
        {"PS C:\\k> type topics.txt | select -First 3\n" WHOLE, "f:1 has select in it"},
        {"$ kafka-topics.sh --describe | tail -3 > t\n$ cat t\n" WHOLE, "f:1 has tail in it"},
        {"$ kafka-topics.sh --topic=t \\\n> --describe\n" WHOLE, "f:1 asks for some topics only"},
        {"$ kafka-metadata-quorum.sh describe --replication | head -3\n" QUORUM_TABLE, "f:1 has head in it"},
        {WHOLE "Exception in thread \"main\" java.lang.OutOfMemoryError\n", "a failure at f:4"},
        {WHOLE "[03:00] WARN slow\nException in thread \"main\"\n", "a failure at f:5"},
        {WHOLE "^C\nme@jump:~$ ", "a failure at f:4"},
        {WHOLE "^Cme@jump:~$ ", "a failure at f:4"},
        {HEADING FIRST "^C" SECOND, "a failure at f:3"},
        {WHOLE "command terminated with exit code 137\n", "1 line of unknown meaning, first at line 4"},
        {WHOLE "Connection to jump closed by remote host.\n", "first at line 4"},
        {WHOLE "lines 1-3/9 46%\n", "first at line 4"},
        {WHOLE "# and 40 other topics\n", "first at line 4"},
        {"# head -3 topics.txt\n" WHOLE, "f:1 has head in it"},
        {"$ kubectl logs job/x --tail=3\n" WHOLE, "f:1 has --tail in it"},
        {"me@jump:~> head topics.txt\n" WHOLE, "f:1 has head in it"},
        {"$ kafka-topics.sh --describe --command-config cl\nient | head -3\n" WHOLE, "f:2 has head in it"},
        {WHOLE "[03:00] WARN slow\njava.lang.OutOfMemoryError: Java heap space\n", "a failure at f:5"},
        {WHOLE "^C[03:00] WARN slow\n", "a failure at f:4"},
        {WHOLE "[1]+  Terminated  kafka-topics.sh --describe\n", "a failure at f:4"},
        {WHOLE "--\n", "first at line 4"},
        {WHOLE "Ann <ann@example.org>\n", "first at line 4"},
        {WHOLE ":", "first at line 4"},
        {"[...]\n" WHOLE, "first at line 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        read_text(cases[i][0]);
        assert_contains(first_gap(), cases[i][1]);
    }
    static const char appended[] = WHOLE "T\0o\0p\0i\0c\0:\0\n\0";
    assert_true(read_bytes(appended, sizeof appended - 1));
    assert_contains(first_gap(), "another encoding");
}

TEST(what_is_known_to_be_harmless_leaves_the_text_complete)
{
    assert_reads_as_whole("$ ps ax | grep java\n77 java\n$ kafka-topics.sh --describe | tee f\n" WHOLE);
    assert_reads_as_whole("$ kafka-topics.sh --describe | sudo tee f || echo failed\n" WHOLE);
    assert_reads_as_whole("03:00 main ERROR Reconfiguration failed: No configuration found\n" WHOLE);
    assert_reads_as_whole(WHOLE "me@jump ~/k (main)> ");
    assert_reads_as_whole(WHOLE "PS /home/me> ");
    assert_reads_as_whole(WHOLE "jump% ");
    assert_reads_as_whole(WHOLE "[03:00] [prod] me@jump ~/k (main) $ ");
    assert_reads_as_whole("```text\n" WHOLE "```\n```console\n$ date\nTue Dec 29\n$ ls | head\n```\n");
    assert_reads_as_whole(HEADING "[03:00] WARN Error connecting to node b:9092\n"
                                  "java.net.UnknownHostException: b\n\tat java.base/Inet\n" FIRST SECOND);
    assert_reads_as_whole(WHOLE
                          "\nreal\t0m2.1s\nuser\t0m1.9s\n-----\nConnection to jump closed.\nme@mac ~ % ");
    assert_reads_as_whole(WHOLE "$ kafka-log-dirs.sh --describe | grep '^{'\n"
                                "{\"brokers\":[{\"broker\":1,\"logDirs\":[]}]}\n");
}

#define DIRECTORIES                                                                                          \
    "NodeId DirectoryId LogEndOffset Lag LastFetchTimestamp LastCaughtUpTimestamp Status\n"                  \
    "7 AAAAAAAAAAAAAAAAAAAABw 50 0 90000 90000 Leader\n8 AAAAAAAAAAAAAAAAAAAACA 50 0 89900 89900 Follower\n"
#define OLD_DISK(id, role) #id " b2xkb2xkb2xkb2xkb2xkAA 10 40 20000 20000 " #role "\n"
#define NEW_DISK(id, role) #id " bmV3bmV3bmV3bmV3bmV3AA 50 0 89700 89700 " #role "\n"
#define TWIN_DISK(id, role) #id " dHdpbnR3aW50d2ludHdpbg 50 0 89600 89600 " #role "\n"

TEST(a_node_is_listed_once_however_many_directories_it_had)
{
    const char *const cases[][2] = {
        {WHOLE DIRECTORIES OLD_DISK(1, Observer) NEW_DISK(1, Observer), ""},
        {WHOLE DIRECTORIES NEW_DISK(1, Observer) OLD_DISK(1, Observer), ""},
        {WHOLE DIRECTORIES NEW_DISK(1, Observer) NEW_DISK(1, Observer), ""},
        {DIRECTORIES NEW_DISK(9, Follower) OLD_DISK(9, Observer) NEW_DISK(1, Observer), ""},
        {DIRECTORIES TWIN_DISK(1, Observer) OLD_DISK(1, Observer) NEW_DISK(1, Observer), "duplicate-node-id"},
        {DIRECTORIES TWIN_DISK(8, Observer) NEW_DISK(1, Observer), "duplicate-node-id"},
        {DIRECTORIES OLD_DISK(9, Follower) NEW_DISK(9, Observer) NEW_DISK(1, Observer),
         "voter-disk-replaced"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        read_text(cases[i][0]);
        assert_int_equal(snapshot->quorum.observers.count, 1);
        assert_int_equal(snapshot->quorum.observers.items[0].fetch_age, 300);
        FindingList findings = findings_of(snapshot, &snapshot->arena);
        assert_int_equal(findings.count, *cases[i][1] != '\0');
        assert_string_equal(findings.count ? findings.items[0].kind->id : "", cases[i][1]);
    }
    /* The last: a voter on a new disk is no part of a majority. */
    assert_int_equal(voter_verdict(&snapshot->quorum, quorum_voter(&snapshot->quorum, 9)), VOTER_DOWN);
}

TEST(text_with_no_facts_is_an_error_that_names_the_cause)
{
    const char *const cases[][2] = {
        {" \n\n", "f: it is empty"},
        {"Topic: orders\nall is well\n", "nothing in it is recognised"},
        {"{\"brokers\": []}\n", "nothing in it is recognised"},
        {"Topic: t Partition: 0 Leader: 9 Replicas: 1 Isr: 1\n", "f:1: this looks like"},
        {"Topic: t Partition: 99999999999 Leader: 1 Replicas: 1 Isr: 1\n", "f:1: this looks like"},
        {"$ x\nError while executing topic command : Timed out\n", "f:2: kafka-topics failed"},
        {"% ERROR: Failed to acquire metadata: Local: Broker transport failure\n", "kcat failed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(read_bytes(cases[i][0], strlen(cases[i][0])));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(kcat_shows_which_brokers_are_down_as_text_or_json)
{
    const char *const listings[] = {
        KCAT_BROKERS " 1 topics:\n" KCAT_TOPIC,
        "{\"originating_broker\":{\"id\":1},\"query\":{\"topic\":\"*\"},\n"
        "\"brokers\":[{\"id\":1,\"name\":\"[::1]:9092\"}],\"topics\":[{\"topic\":\"t\",\"partitions\":["
        "{\"partition\":0,\"leader\":1,\"replicas\":[{\"id\":1},{\"id\":2}],\"isrs\":[{\"id\":1}]}]}]}",
    };
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        read_text(listings[i]);
        assert_string_equal(first_gap(), "none");
        assert_string_equal(snapshot_broker(snapshot, 1)->host, "::1");
        assert_int_equal(snapshot_broker(snapshot, 2)->state, BROKER_DOWN);
        assert_int_equal(counts_of(snapshot).under_replicated, 1);
    }
}

TEST(the_quorums_status_and_table_are_joined)
{
    read_text(QUORUM_STATUS QUORUM_TABLE "9\t-1\t51\t-1\t-1\tFollower\n");
    const Quorum *quorum = &snapshot->quorum;
    assert_int_equal(quorum->epoch, 4);
    assert_int_equal(quorum_voter(quorum, 8)->lag, 5);
    assert_int_equal(quorum_voter(quorum, 8)->fetch_age, 200);
    assert_int_equal(quorum_voter(quorum, 9)->lag, UNKNOWN);
    assert_int_equal(quorum_state(snapshot), QUORUM_DEGRADED);
}

TEST(a_quorum_is_not_healthy_for_want_of_a_row)
{
    const char *const texts[] = {
        QUORUM_STATUS,
        QUORUM_STATUS QUORUM_TABLE,
        WHOLE QUORUM_TABLE,
        QUORUM_TABLE "9\t-1\t51\t-1\t-1\tFoll\n1\t50\t0\t9000\t9000\tObserver\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        read_text(texts[i]);
        assert_int_equal(quorum_state(snapshot), QUORUM_UNKNOWN);
    }
}

TEST(a_replica_missing_beside_a_failed_directory_is_in_it)
{
    read_text(
        "Topic: t Partition: 0 Leader: 2 Replicas: 1,2 Isr: 2\n"
        "{\"brokers\":[{\"broker\":1,\"logDirs\":[{\"logDir\":\"/a\",\"error\":\"x\",\"partitions\":[]}]},"
        "{\"broker\":2,\"logDirs\":[{\"logDir\":\"/a\",\"error\":null,"
        "\"partitions\":[{\"partition\":\"t-0\"}]}]}]}\n");
    assert_int_equal(replica_state(snapshot, partition(0), 1), REPLICA_FAILED_DIR);
}

TEST(a_dash_among_commits_is_unknown)
{
    read_text("GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG\ng t 0 50 - -\ng t 1 - 9 -\n");
    const Group *group = snapshot_group(snapshot, "g");
    assert_int_equal(group_offset(group, "t", 0)->offset, 50);
    assert_int_equal(group_offset(group, "t", 0)->log_end, UNKNOWN);
    assert_null(group_offset(group, "t", 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_describe_leaves_min_isr_and_moves_unknown),
        cmocka_unit_test(only_a_place_in_a_led_isr_shows_that_a_broker_runs),
        cmocka_unit_test(an_empty_elr_differs_from_one_not_shown),
        cmocka_unit_test(observers_and_replicas_being_added_are_not_missing),
        cmocka_unit_test(what_surrounds_the_rows_is_passed_over),
        cmocka_unit_test(wrapped_rows_are_rejoined_at_any_width),
        cmocka_unit_test(a_stray_number_does_not_become_a_broker),
        cmocka_unit_test(a_text_cut_anywhere_is_an_error_or_has_a_gap),
        cmocka_unit_test(each_gap_is_named),
        cmocka_unit_test(a_line_that_may_mark_a_cut_is_a_gap),
        cmocka_unit_test(what_is_known_to_be_harmless_leaves_the_text_complete),
        cmocka_unit_test(a_node_is_listed_once_however_many_directories_it_had),
        cmocka_unit_test(text_with_no_facts_is_an_error_that_names_the_cause),
        cmocka_unit_test(kcat_shows_which_brokers_are_down_as_text_or_json),
        cmocka_unit_test(the_quorums_status_and_table_are_joined),
        cmocka_unit_test(a_quorum_is_not_healthy_for_want_of_a_row),
        cmocka_unit_test(a_replica_missing_beside_a_failed_directory_is_in_it),
        cmocka_unit_test(a_dash_among_commits_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
