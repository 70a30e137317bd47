"""set-replication, reassign and cancel-moves, and the traps of Kafka's moves."""

import contextlib
import json
import re

import pytest

from lab.cluster import BROKER, TOPIC
from lab.wait import until
from support.clusters import on_every_kafka
from support.kafka_tools import do_as_printed, kafka_tool
from support.moving import CRAWL, fill, hurry, start
from support.product import BAD_INPUT, DONE, FAILED, REFUSED, Kmedic
from support.truth import arrangement, eventually, names

LEADER_LIST, FOLLOWER_LIST = (f"{side}.replication.throttled.replicas" for side in ("leader", "follower"))
FOLLOWER_RATE = "follower.replication.throttled.rate"


def assignment(kmedic, **topics):
    """A file in Kafka's format, from each topic's replica lists."""
    rows = [
        {"topic": topic, "partition": number, "replicas": replicas}
        for topic, lists in topics.items()
        for number, replicas in enumerate(lists)
    ]
    path = kmedic.home / "wanted.json"
    path.write_text(json.dumps({"version": 1, "partitions": rows}))
    return path


def start_slow_move(cluster, topic, before, after):
    """Somebody else's move onto broker 4, throttled so that it does not end."""
    cluster.create(topic, [before], min_insync_replicas=1)
    cluster.produce(topic, 0, 400, size=10_000)
    cluster.set_config(TOPIC, topic, FOLLOWER_LIST, "0:4")
    cluster.set_config(BROKER, 4, FOLLOWER_RATE, 1000)
    cluster.reassign(topic, 0, after)
    until(
        "the move to show",
        lambda: all(4 in cluster.topics(b)[topic][0]["ReplicaNodes"] for b in cluster.live),
    )


def said(done):
    return " ".join((done.stdout + done.stderr).split())


def min_isr_on(cluster, broker):
    return cluster.configs(TOPIC, "orders", broker)["min.insync.replicas"]


def assert_settled(cluster, topic, replicas):
    eventually(lambda: (cluster.replicas(topic), cluster.moves()), (replicas, []))


@on_every_kafka
def test_replication_goes_up_across_racks_and_down_to_the_leader(kmedic, cluster):
    cluster.create("orders", [[1], [2]], min_insync_replicas=1)
    cluster.produce("orders", 0, 100)
    widen = ("set-replication", "--topic", "orders", "--factor", 3)
    early = kmedic.plan(*widen)
    cluster.set_config(TOPIC, "orders", "min.insync.replicas", 2)

    assert "would stop acks=all writes" in said(kmedic.run(*early.signed, status=REFUSED))
    way_out = re.search(r"use (set-min-isr .*?) first", said(kmedic.run("plan", *widen, status=REFUSED)))[1]
    assert (cluster.replicas("orders"), cluster.throttles()) == ([[1], [2]], {})

    lowered = kmedic.plan(*way_out.split())
    kmedic.apply(lowered)
    until("every broker to know", lambda: all(min_isr_on(cluster, b) == "1" for b in cluster.live))
    assert kmedic.apply(kmedic.plan(*widen))["outcome"] == "done"

    eventually(lambda: [len({*map(cluster.shape.rack, ids)}) for ids in cluster.replicas("orders")], [3, 3])
    assert {cluster.log_end(broker, "orders") for broker in cluster.replicas("orders")[0]} == {100}
    cluster.settle()
    kmedic.apply(kmedic.plan("undo", "--id", lowered["id"]))
    until("every broker to know", lambda: all(min_isr_on(cluster, b) == "2" for b in cluster.live))

    down = kmedic.plan("set-replication", "--topic", "orders", "--factor", 1)
    assert "fewer replicas than min.insync.replicas" in " ".join(down["warnings"])
    assert kmedic.apply(down)["outcome"] == "done"

    assert_settled(cluster, "orders", [[1], [2]])
    eventually(cluster.throttles, {})


def test_kafkas_tool_and_kmedic_read_each_others_files(kmedic, cluster):
    cluster.create("orders", [[1, 2], [2, 1]])
    tool = ["kafka-reassign-partitions.sh", "--bootstrap-server", cluster.bootstrap]
    (kmedic.home / "topics.json").write_text('{"version": 1, "topics": [{"topic": "orders"}]}')
    generate = ["--generate", "--topics-to-move-json-file", "topics.json", "--broker-list", "3,4"]
    (kmedic.home / "raw.txt").write_text(kafka_tool(kmedic, cluster, *tool, *generate))

    exports = ["--export", "there.json", "--export-rollback", "back.json"]
    plan = kmedic.plan("reassign", "--file", "raw.txt", *exports)
    wanted = [row["replicas"] for row in sorted(plan["partitions"], key=lambda row: row["partition"])]
    assert [sorted(replicas) for replicas in wanted] == [[3, 4]] * 2

    for file, replicas in ("there.json", wanted), ("back.json", [[1, 2], [2, 1]]):
        kafka_tool(kmedic, cluster, *tool, "--execute", "--reassignment-json-file", file)
        assert_settled(cluster, "orders", replicas)

    do_as_printed(kmedic, cluster, "reassign", "--file", "there.json")
    assert_settled(cluster, "orders", wanted)


@on_every_kafka
def test_anothers_move_is_left_alone_until_it_is_cancelled(kmedic, cluster):
    start_slow_move(cluster, "theirs", [1, 2, 3], [4, 3, 2])
    cluster.create("ours", [[1, 2]])
    cluster.set_config(TOPIC, "ours", LEADER_LIST, "*")
    throttles, moving = cluster.throttles(), cluster.replicas("theirs")

    plan = kmedic.plan("reassign", "--file", assignment(kmedic, ours=[[3, 2]], theirs=[[2, 3, 4, 1]]))
    assert names(plan["skipped"]) == ["theirs-0"], "a moving partition is never reordered"
    assert kmedic.apply(plan)["outcome"] == "done"

    eventually(lambda: cluster.replicas("ours"), [[3, 2]])
    eventually(cluster.throttles, throttles)
    assert (cluster.moves(), cluster.replicas("theirs")) == ([("theirs", 0)], moving)

    cancel = kmedic.plan("cancel-moves")
    assert re.search("The reassignment of theirs-0 is external.* a guess", cancel["warnings"][0])
    assert kmedic.apply(cancel)["outcome"] == "done"

    assert_settled(cluster, "theirs", [cancel["partitions"][0]["replicas"]])
    assert cluster.replicas("theirs")[0][0] == 1, "Kafka alone would leave 3,2,1"
    assert cluster.throttles() == throttles


def test_the_printed_cancel_works_with_kafkas_tool(kmedic, cluster):
    start_slow_move(cluster, "theirs", [1, 2, 3], [4, 3, 2])
    throttles = cluster.throttles()

    do_as_printed(kmedic, cluster, "cancel-moves")

    assert_settled(cluster, "theirs", [[1, 2, 3]])
    assert cluster.throttles() == throttles


def test_cancelling_our_own_move_restores_the_order_and_the_throttles(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]])
    cluster.produce("orders", 0, 800, size=10_000)
    cluster.reassign("orders", 0, [3, 1, 2])
    cluster.wait_for_all("the new order", lambda row: row["ReplicaNodes"] != [1, 2, 3])
    plan = kmedic.plan("reassign", "--file", assignment(kmedic, orders=[[4, 2, 1]]), "--throttle", 20_000)
    runner = kmedic.spawn(*plan.signed)
    until(
        "the move to show",
        lambda: all(4 in cluster.topics(b)["orders"][0]["ReplicaNodes"] for b in cluster.live),
    )

    cancel = kmedic.plan("cancel-moves", "--topic", "orders")
    assert plan["id"] in cancel["warnings"][0]
    assert kmedic.apply(cancel)["outcome"] == "done"

    assert runner.wait(30) != 0, "a cancelled plan is not done"
    assert_settled(cluster, "orders", [[3, 1, 2]])
    eventually(cluster.throttles, {})


def test_dead_brokers_make_moves_and_cancels_unsafe(kmedic, cluster):
    cluster.create("orders", [[2, 3], [2, 1]], min_insync_replicas=1)
    cluster.create("stuck", [[3]], min_insync_replicas=1)
    cluster.create("lost", [[1]])
    cluster.freeze(1)
    cluster.settle()
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    before = arrangement(cluster)

    for topics, status, reason in [
        ({"orders": [[2, 1]]}, REFUSED, "broker 1 is down"),
        ({"orders": [[2, 3], [2, 1, 3]]}, REFUSED, "keep a replica on dead broker 1"),
        ({"orders": [[2, 3], [1]]}, REFUSED, "the only in-sync replica"),
        ({"lost": [[2]]}, REFUSED, "it is offline"),
        ({"orders": [[2, 9]]}, BAD_INPUT, "broker 9"),
    ]:
        done = kmedic.run("plan", "reassign", "--file", assignment(kmedic, **topics), status=status)
        assert reason in " ".join(done.stderr.split())
    assert arrangement(cluster) == before

    # The dead target holds the move open, so broker 2 is in sync and still being added when 3 goes.
    cluster.reassign("stuck", 0, [2, 1])
    until("the new copy", lambda: 2 in cluster.partitions("stuck")[0]["IsrNodes"])
    cluster.freeze(3)
    until(
        "the new copy to lead",
        lambda: all(cluster.topics(b)["stuck"][0]["IsrNodes"] == [2] for b in cluster.live),
    )
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    assert "only good replica" in " ".join(kmedic.run("plan", "cancel-moves", status=REFUSED).stderr.split())


def test_a_throttle_list_with_no_room_stops_the_move_before_it_starts(kmedic, cluster):
    cluster.create("orders", [[1, 2]])
    longest = ",".join(f"{number}:1" for number in range(10_000, 14_096))
    assert len(longest) == 32_767
    cluster.set_config(TOPIC, "orders", LEADER_LIST, longest)
    before = arrangement(cluster)
    plan = kmedic.plan("reassign", "--file", assignment(kmedic, orders=[[1, 3]]))

    done = kmedic.run(*plan.signed, status=None, timeout=40)

    assert done.returncode in (FAILED, REFUSED)
    assert "clear-throttles" in done.stdout + done.stderr
    eventually(lambda: arrangement(cluster), before)


@pytest.mark.extended
def test_more_rows_than_one_request_holds_are_all_applied(kmedic, cluster):
    cluster.create("wide", [[1, 2]] * 1001)
    plan = kmedic.plan("reassign", "--file", assignment(kmedic, wide=[[2, 1]] * 1001))

    assert [row["outcome"] for row in kmedic.apply(plan)["partitions"]] == ["done"] * 1001

    assert_settled(cluster, "wide", [[2, 1]] * 1001)


@on_every_kafka
def test_a_lagging_replica_stays_ahead_of_the_new_one_and_holds_nothing_up(kmedic, cluster):
    cluster.create("orders", [[2, 1]], min_insync_replicas=1)
    cluster.set_config(TOPIC, "orders", FOLLOWER_LIST, "0:1")
    cluster.set_config(BROKER, 1, FOLLOWER_RATE, 1000)
    cluster.freeze(1)
    cluster.produce("orders", 0, 400, size=10_000)
    cluster.resume(1)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    plan = kmedic.plan("reassign", "--file", assignment(kmedic, orders=[[3, 2]]), "--throttle", CRAWL)

    runner = start(kmedic, cluster, plan)
    eventually(lambda: cluster.replicas("orders"), [[2, 1, 3]])
    assert cluster.partitions("orders")[0]["IsrNodes"] == [2]
    hurry(kmedic)

    assert runner.wait(40) == 0
    assert_settled(cluster, "orders", [[3, 2]])


def test_writes_that_wait_for_a_new_replica_are_a_finding(kmedic, cluster):
    start_slow_move(cluster, "orders", [1], [1, 4])
    cluster.set_config(TOPIC, "orders", "min.insync.replicas", 2)

    assert kmedic.findings()["under-min-isr"]["brokers"] == [4]


def test_two_operators_share_a_rate_and_leave_none(kmedic, cluster):
    fill(cluster, [[1]])
    fill(cluster, [[1]], "second")
    (kmedic.home / "other").mkdir()
    with contextlib.closing(Kmedic(kmedic.home / "other")) as other:
        other.aim(cluster.bootstrap)
        ours = kmedic.plan("reassign", "--file", assignment(kmedic, orders=[[1, 2]]), "--throttle", 2000)
        theirs = other.plan("reassign", "--file", assignment(other, second=[[1, 2]]), "--throttle", 3000)
        first = start(kmedic, cluster, ours)
        second = other.spawn(*theirs.signed)
        until("the second move", lambda: ("second", 0) in cluster.moves())
        assert cluster.throttles()[2, FOLLOWER_RATE] == "2000"

        kmedic.run("control", "cancel", "--confirm", "cancel the move")
        first.wait(60)
        until("the second plan's own rate", lambda: cluster.throttles().get((2, FOLLOWER_RATE)) == "3000")
        hurry(other)
        assert second.wait(60) == DONE
    eventually(cluster.throttles, {})


def test_a_rate_is_not_put_back_once_its_reassignment_has_ended(kmedic, cluster):
    start_slow_move(cluster, "theirs", [1], [1, 4])
    fill(cluster, [[2]])
    plan = kmedic.plan("reassign", "--file", assignment(kmedic, orders=[[2, 4]]), "--throttle", 2000)
    assert any("shares that rate" in warning for warning in plan["warnings"])
    runner = start(kmedic, cluster, plan)
    assert cluster.throttles()[4, FOLLOWER_RATE] == "1000"

    kmedic.run("control", "throttle", 3000)
    eventually(lambda: cluster.throttles()[4, FOLLOWER_RATE], "3000")
    cluster.reassign("theirs", 0, None)
    hurry(kmedic)

    assert runner.wait(60) == DONE
    eventually(cluster.throttles, {("theirs", FOLLOWER_LIST): "0:4"})
