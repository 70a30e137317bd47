#include "unit.h"

#include "model/health.h"
#include "model/min_isr.h"
#include "sources/cluster/parts.h"
#include "sources/poller/merge.h"
#include "sources/recording/frame.h"
#include "support/fixture.h"

/* As a look gives it: the partitions alone, some seconds after the fixtures' moment. */
static Snapshot *bare(const char *text, int seconds_later)
{
    Snapshot *full = fixture(text), *view = merge_metadata(full, NULL);
    snapshot_release(full);
    view->at = view->parts[PART_PARTITIONS].at = FIXTURE_NOW + 1000 * (int64_t)seconds_later;
    return view;
}

/* Releases `previous`. */
static Snapshot *follow(Snapshot *previous, const char *text, int seconds_later)
{
    Snapshot *next = bare(text, seconds_later);
    merge_parts(next, previous);
    merge_history(next, previous);
    snapshot_release(previous);
    return next;
}

static const PartitionDetail *detail(const Snapshot *snapshot, int32_t index)
{
    return partition_detail(snapshot_partition(snapshot, "t", index));
}

TEST(old_parts_are_carried_with_their_age)
{
    Snapshot *now =
        fixture("brokers 1; broker 2 unreachable; dir /d total=9 usable=3; quorum leader=7 epoch=2;"
                "topic t min=2; p 0 replicas=1,2 leader=1 isr=1 adding=2; group g");
    now = follow(now, "brokers 1,2; topic t; p 0 replicas=1,2 leader=1 isr=1", 5);
    assert_int_equal(now->topics.items[0].min_isr, 2);
    assert_int_equal(snapshot_broker(now, 2)->state, BROKER_UNREACHABLE);
    assert_string_equal(snapshot_broker(now, 2)->log_dirs.items[0].path, "/d");
    assert_ids(detail(now, 0)->adding, "2");
    assert_int_equal(now->quorum.leader, 7);
    assert_non_null(snapshot_group(now, "g"));
    assert_int_equal(now->parts[PART_REASSIGNMENTS].at, FIXTURE_NOW);
    assert_int_equal(now->parts[PART_PARTITIONS].at, FIXTURE_NOW + 5000);
    snapshot_release(now);
}

TEST(facts_that_no_longer_apply_are_dropped)
{
    Snapshot *now =
        fixture("brokers 2; topic t min=2; p 0 replicas=1,2 isr= elr=1 epoch=3 hwm=90; copy 2 end=5;"
                "p 1 replicas=2,1 leader=2 isr=2 adding=1; topic u min=3 id=1; p 0 replicas=2");
    now = follow(now,
                 "brokers 2; topic t; p 0 replicas=1,2 leader=2 isr=2 epoch=4; p 1 replicas=2;"
                 "topic u id=2; p 0 replicas=2",
                 1);
    assert_int_equal(detail(now, 0)->logs.count + detail(now, 0)->eligible.count, 0);
    assert_int_equal(detail(now, 0)->last_high_watermark, UNKNOWN);
    assert_int_equal(detail(now, 1)->adding.count, 0);
    assert_int_equal(snapshot_topic(now, "u")->min_isr, UNKNOWN);
    snapshot_release(now);
}

TEST(a_failed_part_keeps_its_old_facts_and_its_new_error)
{
    const char *text = "brokers 1,2; topic t; p 0 replicas=1,2 leader=1 isr=1 adding=2";
    Snapshot *old = fixture(text), *failed = bare(text, 1), *read = bare(text, 1);
    failed->parts[PART_REASSIGNMENTS].error = "silent";
    read->parts[PART_REASSIGNMENTS].at = read->at;
    merge_parts(failed, old);
    merge_parts(read, old);
    assert_ids(detail(failed, 0)->adding, "2");
    assert_false(snapshot_knows(failed, PART_REASSIGNMENTS));
    assert_int_equal(detail(read, 0)->adding.count, 0);
    snapshot_release(old);
    snapshot_release(failed);
    snapshot_release(read);
}

TEST(a_loss_is_dated_and_keeps_the_last_watermark)
{
    const char *lost = "brokers 2; topic t; p 0 replicas=1 isr=1 epoch=1; p 1 replicas=3 isr=3;"
                       "p 2 replicas=1 isr=1 epoch=9";
    Snapshot *now =
        fixture("brokers 1,2; topic t min=1; p 0 replicas=1 epoch=0 hwm=700; p 1 replicas=3 isr=3;"
                "p 2 replicas=1 epoch=0 hwm=700");
    now = follow(follow(now, lost, 3), lost, 9);
    assert_int_equal(snapshot_broker(now, 1)->since, FIXTURE_NOW + 3000);
    assert_int_equal(snapshot_broker(now, 3)->since, UNKNOWN);
    assert_int_equal(detail(now, 0)->unhealthy_since, FIXTURE_NOW + 3000);
    assert_int_equal(detail(now, 1)->unhealthy_since, UNKNOWN);
    assert_int_equal(detail(now, 0)->last_high_watermark, 700);
    assert_int_equal(detail(now, 2)->last_high_watermark, UNKNOWN);
    snapshot_release(now);
}

TEST(a_dead_broker_keeps_its_directories_and_outlasts_its_replicas)
{
    Snapshot *now = fixture("broker 1 rack=a; dir /d total=9 usable=3; brokers 2; topic t; p 0 replicas=2,1");
    for (int second = 1; second <= 2; second++)
        now = follow(now, "brokers 2; topic t; p 0 replicas=2,1 leader=2 isr=2", second);
    for (int second = 3; second <= 4; second++)
        now = follow(now, "brokers 2; topic t; p 0 replicas=2", second);
    const Broker *dead = snapshot_broker(now, 1);
    assert_int_equal(dead->state, BROKER_DOWN);
    assert_int_equal(dead->since, FIXTURE_NOW + 1000);
    assert_string_equal(dead->rack, "a");
    assert_string_equal(dead->log_dirs.items[0].path, "/d");
    assert_int_equal(broker_loads(&now->arena, now).items[0].disk_percent, UNKNOWN);
    snapshot_release(now);
}

TEST(samples_are_bounded)
{
    const char *text = "brokers 1; topic t min=1; p 0 replicas=1";
    Snapshot *now = fixture(text);
    for (int second = 1; second < 3 * SAMPLES_KEPT; second++)
        now = follow(now, text, second);
    assert_int_equal(now->past.samples.count, SAMPLES_KEPT);
    assert_int_equal(now->past.samples.items[SAMPLES_KEPT - 1].at, now->at);
    assert_int_equal(now->past.samples.items[0].counts.partitions, 1);
    snapshot_release(now);
}

TEST(a_frozen_view_has_one_gap_until_the_quorum_is_back)
{
    const char *text = "brokers 1; quorum epoch=3; topic t; p 0 replicas=1";
    Snapshot *now = fixture(text);
    metadata_freeze(now);
    now = follow(follow(now, text, 1), text, 2);
    assert_true(now->frozen);
    assert_int_equal(now->gaps.count, 1);

    Snapshot *mended = fixture("brokers 1; quorum leader=7 epoch=4"), *next = merge_metadata(now, NULL);
    merge_parts(next, mended);
    merge_parts(next, now);
    assert_true(view_is_complete(next));
    snapshot_release(now);
    snapshot_release(mended);
    snapshot_release(next);
}

static Snapshot *through_a_frame(const Snapshot *snapshot)
{
    JsonWriter json = {0};
    frame_write(&json, snapshot);
    cJSON *frame = cJSON_Parse(buf_text(&json.out));
    Snapshot *read = frame_read(frame, NULL);
    cJSON_Delete(frame);
    buf_free(&json.out);
    return read;
}

TEST(moves_out_of_view_and_a_lost_zookeeper_last_until_they_are_read_again)
{
    const char *text = "cluster zookeeper; brokers 1; topic t min=1; p 0 replicas=1";
    Snapshot *now = fixture(text);
    now->moves_out_of_view = true;
    metadata_lose_zookeeper(now);
    now = follow(follow(now, text, 1), text, 2);
    Snapshot *kept[] = {now, snapshot_clone(now), through_a_frame(now)};

    Snapshot *mended = fixture(text), *next = merge_metadata(now, NULL);
    merge_parts(next, mended);
    merge_parts(next, now);
    assert_false(next->moves_out_of_view || next->zookeeper_down);
    assert_true(view_is_complete(next));
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        assert_true(kept[i]->moves_out_of_view && kept[i]->zookeeper_down);
        assert_int_equal(kept[i]->gaps.count, 1);
        snapshot_release(kept[i]);
    }
    snapshot_release(mended);
    snapshot_release(next);
}

TEST(an_inherited_min_isr_is_that_of_the_leader)
{
    const char *text = "broker 1 min.insync.replicas=1; broker 2 min.insync.replicas=3; broker 3;"
                       "topic own min=2; p 0 replicas=2,1; topic t min=1; p 0 replicas=1,2; p 1 replicas=2,1";
    Snapshot *asked = fixture(text);
    asked->topics.items[1].min_isr_source = CONFIG_FILE;
    Snapshot *now = follow(asked, text, 1), *kept[] = {now, snapshot_clone(now), through_a_frame(now)};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const Topic *topic = snapshot_topic(kept[i], "t");
        assert_int_equal(topic->min_isr, 3);
        assert_int_equal(min_isr_led_by(kept[i], topic, 1), 1);
        assert_int_equal(min_isr_led_by(kept[i], topic, 3), UNKNOWN);
        assert_int_equal(min_isr_led_by(kept[i], snapshot_topic(kept[i], "own"), 3), 2);
        assert_int_equal(partition_health(kept[i], snapshot_partition(kept[i], "t", 0)), HEALTH_OK);
        assert_int_equal(partition_health(kept[i], snapshot_partition(kept[i], "t", 1)),
                         HEALTH_UNDER_MIN_ISR);
        kept[i]->eligible_enabled = true;
        assert_int_equal(min_isr_led_by(kept[i], topic, 3), topic->min_isr);
        snapshot_release(kept[i]);
    }
}

TEST(fresh_topics_replace_only_their_own)
{
    Snapshot *base = fixture("brokers 1,2; topic a; p 0 replicas=1,2; topic t; p 0 replicas=1,2");
    Snapshot *fresh = bare("brokers 1,2; topic t; p 0 replicas=1,2 leader=2 isr=2; p 1 replicas=2", 4);
    Snapshot *view = merge_metadata(base, fresh);
    assert_int_equal(snapshot_partition(view, "a", 0)->leader, 1);
    assert_int_equal(snapshot_partition(view, "t", 0)->leader, 2);
    assert_int_equal(view->partitions.count, 3);
    assert_int_equal(view->at - view->parts[PART_PARTITIONS].at, 4000);
    snapshot_release(base);
    snapshot_release(fresh);
    snapshot_release(view);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_parts_are_carried_with_their_age),
        cmocka_unit_test(facts_that_no_longer_apply_are_dropped),
        cmocka_unit_test(a_failed_part_keeps_its_old_facts_and_its_new_error),
        cmocka_unit_test(a_loss_is_dated_and_keeps_the_last_watermark),
        cmocka_unit_test(a_dead_broker_keeps_its_directories_and_outlasts_its_replicas),
        cmocka_unit_test(samples_are_bounded),
        cmocka_unit_test(a_frozen_view_has_one_gap_until_the_quorum_is_back),
        cmocka_unit_test(moves_out_of_view_and_a_lost_zookeeper_last_until_they_are_read_again),
        cmocka_unit_test(an_inherited_min_isr_is_that_of_the_leader),
        cmocka_unit_test(fresh_topics_replace_only_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
