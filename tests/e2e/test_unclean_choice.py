"""elect-unclean where the best copy is not simply the longest, or Kafka would not take it."""

import json

import pytest

from lab.outages import strand, wipe_last_leader
from lab.wait import RefusedError, until
from support import recording
from support.clusters import on_every_kafka_that_elects
from support.product import REFUSED
from support.truth import eventually


def ends(cluster, brokers, partition=0):
    return [cluster.log_end(broker, "orders", partition) for broker in brokers]


def test_diverged_logs_need_a_choice_and_an_empty_epoch_counts_for_nothing(kmedic, cluster):
    cluster.create("orders", [[2, 3, 1]] * 2, min_insync_replicas=1)
    for count, lost in ((10, (1, 3)), (20, (2,))):
        for partition in (0, 1):
            cluster.produce("orders", partition, count)
        cluster.freeze(*lost)
    cluster.resume(1, 3)
    ask = [{"Topic": "orders", "Partitions": [0, 1]}]
    cluster.admin("ElectLeaders", 2, ElectionType=1, TopicPartitions=ask)
    eventually(lambda: cluster.leaders("orders"), [3, 3])
    cluster.produce("orders", 0, 5)  # on partition 1, broker 3's epoch stays empty
    cluster.settle()
    cluster.freeze(3)
    cluster.freeze(1)
    cluster.resume(2, 3)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    plan = kmedic.plan("elect-unclean", "--topic", "orders")

    [row], [skip] = plan["partitions"], plan["skipped"]
    assert (row["partition"], row["leader"]) == (1, 2)
    assert [(copy["broker"], copy["log_end"]) for copy in row["candidates"]] == [(2, 30), (3, 10)]
    for words in ("offset 10", "--leader 3 gives up 20 older", "--leader 2 gives up 5 newer"):
        assert words in skip["reason"]

    choice = ["elect-unclean", "--topic", "orders", "--leader", 2]
    assert "Broker 3 gives up 5 records, from offset 10 on" in kmedic.run("plan", *choice).stdout
    kmedic.apply(kmedic.plan(*choice))
    eventually(lambda: [ends(cluster, (2, 3), partition) for partition in (0, 1)], [[30, 30]] * 2)


def test_a_survivor_that_cannot_be_read_is_not_passed_over(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=1)
    strand(cluster, [("orders", 0)], [1, 2, 3], [10, 20, 30], crash=False)
    with cluster.unreachable(3):
        kmedic.aim(cluster.bootstrap, "--timeout", 1)
        refusal = kmedic.run("plan", "elect-unclean", "--topic", "orders", status=REFUSED)
        blind = kmedic.plan("elect-unclean", "--topic", "orders", "--leader", 3)

    assert "broker 3 cannot be read" in " ".join((refusal.stdout + refusal.stderr).split())
    assert (blind["partitions"][0]["lost_at_least"], blind["groups_complete"]) == (None, False)
    assert kmedic.plan("elect-unclean", "--topic", "orders")["partitions"][0]["leader"] == 3


def test_an_empty_last_leader_must_be_stopped_first(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=2)
    wipe_last_leader(cluster, "orders", [1, 2, 3], [10, 20])
    eventually(lambda: ends(cluster, (1, 2, 3)), [10, 30, 0])
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    assert "empty-leader-waiting" in kmedic.findings()
    refusal = kmedic.run("plan", "elect-unclean", "--topic", "orders", status=REFUSED)
    assert "stop broker 3" in " ".join((refusal.stdout + refusal.stderr).split())

    cluster.freeze(3)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    kmedic.apply(kmedic.plan("elect-unclean", "--topic", "orders"))
    cluster.resume(3)
    eventually(lambda: ends(cluster, (1, 2, 3)), [30, 30, 30])


@on_every_kafka_that_elects
def test_a_move_that_put_an_empty_replica_first_does_not_win(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]] * 2, min_insync_replicas=1)
    strand(cluster, [("orders", 0), ("orders", 1)], [1, 2, 3], [10, 20, 30], crash=False)
    cluster.reassign("orders", 0, [4, 2, 3])
    cluster.reassign("orders", 1, [4, 2])  # this one drops the best copy too
    eventually(lambda: [ends(cluster, (4,), partition) for partition in (0, 1)], [[0], [0]])
    cluster.wait_for_all("the moves", lambda row: 4 in row["ReplicaNodes"])
    if cluster.shape.version.startswith("4."):
        with pytest.raises(RefusedError):
            cluster.reassign("orders", 0, None)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    plan = kmedic.plan("elect-unclean", "--topic", "orders")
    assert [(row["leader"], row["default_pick"]) for row in plan["partitions"]] == [(3, 4)] * 2
    kmedic.apply(plan)

    eventually(cluster.moves, [])
    eventually(lambda: cluster.replicas("orders"), [row["replicas"] for row in plan["partitions"]])
    eventually(lambda: [ends(cluster, (2, 3, 4), partition) for partition in (0, 1)], [[30] * 3] * 2)


def test_the_last_high_watermark_seen_tightens_the_loss(kmedic, cluster):
    cluster.create("orders", [[1, 2]], min_insync_replicas=1)
    cluster.produce("orders", 0, 10)
    cluster.freeze(2)
    cluster.produce("orders", 0, 50)
    kmedic.aim(cluster.address(4), "--timeout", 2)
    path = kmedic.home / "watch.jsonl"
    kmedic.spawn("record", "-o", path, "--for", 90)
    # The watermarks come after the partitions, and the first frames do not hold them.
    until("the poller's first frames", lambda: path.exists() and len(recording.frames(path)) > 2)
    cluster.freeze(1)
    cluster.resume(2)

    def loss():
        done = kmedic.run("plan", "elect-unclean", "--topic", "orders", "--json")
        return json.loads(done.stdout)["partitions"][0]["lost_at_least"]

    eventually(loss, 50)


def test_many_groups_on_many_partitions_are_all_named(kmedic, cluster):
    """More groups than one request carries, and more partitions than are asked for by name."""
    partitions, groups = 101, 210
    cluster.create("orders", [[1, 2]] * partitions, min_insync_replicas=1)
    cluster.create("audit", [[3]])
    cluster.freeze(2)
    cluster.freeze(1)
    cluster.resume(2)
    for n in range(groups):
        cluster.commit(f"group-{n}", "orders", n % partitions, n + 1)
    cluster.commit("group-0", "audit", 0, 5)
    kmedic.aim(cluster.bootstrap)

    plan = kmedic.plan("elect-unclean", "--all-offline")

    named = {
        (group["group"], row["topic"], row["partition"], group["committed"])
        for row in plan["partitions"]
        for group in row["groups"]
    }
    assert named == {(f"group-{n}", "orders", n % partitions, n + 1) for n in range(groups)}
    assert plan["groups_complete"] is True


def test_an_unregistered_broker_stops_the_steering_and_the_way_out_works(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=1)
    strand(cluster, [("orders", 0)], [1, 2, 3], [10, 20, 30], crash=True)
    cluster.admin("UnregisterBroker", 0, BrokerId=1)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    done = kmedic.run(*kmedic.plan("elect-unclean", "--topic", "orders").signed, status=REFUSED)
    assert "unregistered broker: stop broker 2," in " ".join((done.stdout + done.stderr).split())
    assert cluster.leaders("orders") == [-1]

    cluster.freeze(2)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    assert kmedic.apply(kmedic.plan("elect-unclean", "--topic", "orders"))["outcome"] == "done"
    assert (cluster.leaders("orders"), ends(cluster, [3])) == ([3], [30])
