"""Steering a move, and the stalls that its runner notices."""

import re

import pytest

from lab.cluster import BROKER
from lab.wait import until
from support.moving import (
    CRAWL,
    FOLLOWER_RATE,
    await_stall,
    confirm,
    fill,
    hurry,
    last_entry,
    slow_plan,
    start,
)
from support.product import PARTIAL, REFUSED
from support.truth import eventually


def moved(cluster):
    return sum(1 not in replicas for replicas in cluster.replicas("orders"))


def test_a_move_obeys_throttle_pause_continue_and_stop(kmedic, cluster):
    fill(cluster, [[1, 2]] * 5)  # at a crawl these are large, so two are copied at a time
    runner = start(kmedic, cluster, slow_plan(kmedic))

    assert kmedic.json("control", "throttle", 60_000)["taken_up"]
    assert cluster.throttles()[3, FOLLOWER_RATE] == "60000"

    assert "paused, with 2 still copying" in kmedic.run("control", "pause").stdout
    kmedic.run("control", "throttle", "100MB")
    eventually(lambda: (moved(cluster), cluster.moves()), (2, []))
    kmedic.run("control", "throttle", CRAWL)
    assert (moved(cluster), cluster.moves()) == (2, [])

    kmedic.run("control", "continue")
    eventually(lambda: len(cluster.moves()), 2)
    assert cluster.throttles()[3, FOLLOWER_RATE] == str(CRAWL)

    kmedic.run("control", "stop")
    assert "cannot continue" in kmedic.run("control", "continue", status=REFUSED).stderr
    hurry(kmedic)
    assert runner.wait(45) == PARTIAL
    assert (moved(cluster), cluster.moves()) == (4, [])
    eventually(cluster.throttles, {})
    kmedic.run("control", "pause", status=REFUSED)


def assert_it_shares_the_cluster(kmedic, cluster, console):
    """A second move is refused, an election is not kept waiting, and another tool's move is only shown."""
    cluster.create("other", [[4, 2]])
    second = kmedic.plan("evacuate", "--broker", 4, "--to", 1)
    assert "another plan is moving" in kmedic.run(*second.signed, status=REFUSED).stderr

    cluster.reassign("other", 0, [2, 4])
    eventually(lambda: cluster.replicas("other"), [[2, 4]])
    cluster.wait_for_all("the new order", lambda row: row["ReplicaNodes"] != [4, 2])
    election = kmedic.plan("elect-preferred", "--topic", "other")
    assert kmedic.apply(election, timeout=10)["outcome"] == "done"
    eventually(lambda: cluster.leaders("other"), [2])
    assert not re.search(r"external \S+-\d", console.text())


def produce_until_stalled(kmedic, cluster):
    def stalled():
        cluster.produce("orders", 0, 40, size=10_000)
        progress = last_entry(kmedic, cluster, "progress")
        return "not gaining" in (progress["stall"] or "") and progress

    return until("the runner to see that it is losing ground", stalled, pause=0.9)


@pytest.mark.extended
def test_each_stall_is_noticed_with_its_fix(kmedic, cluster):
    fill(cluster, [[1, 2], [2, 1]])
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    runner = start(kmedic, cluster, slow_plan(kmedic))
    console = kmedic.terminal()
    console.wait_for("0 of 2 partitions")
    console.keys("8")

    cluster.set_config(BROKER, 3, FOLLOWER_RATE, None)
    console.wait_for(re.compile(r"STALL +f shows the fix: somebody removed the throttle on broker 3"))
    console.keys("f")
    console.wait_for(f"Rate:   {CRAWL}")
    console.wait_until("the phrase's turn", lambda screen: "> Phrase:" in screen or console.keys("Enter"))
    confirm(console, "throttle")
    console.wait_gone("STALL")
    assert cluster.throttles()[3, FOLLOWER_RATE] == str(CRAWL)

    assert_it_shares_the_cluster(kmedic, cluster, console)

    stall = produce_until_stalled(kmedic, cluster)
    assert stall["fix"] == "throttle"
    assert stall["fix_rate"] > 400_000

    cluster.freeze(3)
    stall = await_stall(kmedic, cluster, "broker 3, which is down")
    assert (stall["fix"], stall["bytes_done"]) == ("cancel", None)
    kmedic.run("control", "cancel", status=REFUSED)
    assert len(cluster.moves()) == 2
    assert kmedic.json("control", "cancel", "--confirm", "cancel the move")["state"] == "finished"
    runner.wait(45)
    eventually(lambda: (cluster.replicas("orders"), cluster.moves()), ([[1, 2], [2, 1]], []))
    eventually(cluster.throttles, {})

    cluster.resume(3)
    kmedic.run("resume")
    eventually(cluster.throttles, {})


def test_a_throttle_that_was_there_before_is_watched_too(kmedic, cluster):
    fill(cluster, [[2, 1]])
    cluster.set_config(BROKER, 3, FOLLOWER_RATE, CRAWL)
    cluster.freeze(1)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    start(kmedic, cluster, slow_plan(kmedic))

    cluster.resume(1)  # it has no throttle, and nobody removed one
    for order in ("pause", "continue"):  # the runner looks again before it reports on an order
        assert kmedic.json("control", order)["taken_up"]
        assert last_entry(kmedic, cluster, "progress")["stall"] is None

    cluster.set_config(BROKER, 3, FOLLOWER_RATE, CRAWL + 1)
    await_stall(kmedic, cluster, "somebody changed the throttle on broker 3")
