"""set-min-isr and clear-throttles, and the undo of each."""

import subprocess

import pytest

from lab.cluster import BROKER, TOPIC
from lab.wait import until
from support.product import REFUSED
from support.truth import eventually

MIN_ISR = "min.insync.replicas"
RATE, LIST = "leader.replication.throttled.rate", "leader.replication.throttled.replicas"


def own_min_isr(cluster, topic):
    ask = {"ResourceType": TOPIC, "ResourceName": topic, "ConfigurationKeys": [MIN_ISR]}
    [entry] = cluster.call(cluster.live[0], "DescribeConfigs", 4, Resources=[ask])["Results"][0]["Configs"]
    return entry["Value"] if entry["ConfigSource"] == 1 else None


def takes_acks_all(cluster, topic):
    command = ["kcat", "-P", "-b", cluster.bootstrap, "-t", topic, "-p", "0", "-X", "retries=0"]
    done = subprocess.run(command, input=b"x\n", capture_output=True, timeout=20, check=False)
    assert done.returncode == 0 or b"in-sync" in done.stderr, done.stderr
    return done.returncode == 0


def readable_end(cluster, topic):
    ask = {"Name": topic, "Partitions": [{"PartitionIndex": 0, "Timestamp": -1}]}
    reply = cluster.call(cluster.leaders(topic)[0], "ListOffsets", 7, ReplicaId=-1, Topics=[ask])
    return reply["Topics"][0]["Partitions"][0]["Offset"]


def eligible(cluster, topic):
    ask = {"Topics": [{"Name": topic}], "ResponsePartitionLimit": 10, "Cursor": None}
    reply = cluster.call(cluster.live[0], "DescribeTopicPartitions", 0, **ask)
    return sorted(reply["Topics"][0]["Partitions"][0]["EligibleLeaderReplicas"])


def lose(kmedic, cluster, broker):
    cluster.freeze(broker)
    cluster.settle()
    kmedic.aim(cluster.bootstrap, "--timeout", 2)


@pytest.mark.wipes_elr
def test_a_lowered_min_isr_frees_writes_and_is_owed_until_undone(kmedic, cluster):
    cluster.create("orders", [[2, 1]], min_insync_replicas=2)
    cluster.create("single", [[2]], min_insync_replicas=2)
    lose(kmedic, cluster, 1)
    assert takes_acks_all(cluster, "single"), "min ISR is capped by the number of replicas"
    assert not takes_acks_all(cluster, "orders")
    cluster.produce("orders", 0, 3, acks=1)
    assert readable_end(cluster, "orders") == 0, "under min ISR, new records cannot be read"
    kmedic.run("plan", "set-min-isr", "--topic", "orders", "--value", 3, status=REFUSED)

    plan = kmedic.plan("set-min-isr", "--topic", "orders", "--value", 1)
    assert "one replica, not 2" in " ".join(plan["warnings"])
    assert kmedic.apply(plan)["outcome"] == "done"

    until("acks=all writes", lambda: takes_acks_all(cluster, "orders"))
    assert readable_end(cluster, "orders") == 4
    assert "min-isr-lowered" in kmedic.findings()
    assert [debt["key"] for debt in kmedic.json("report")["debts"]] == [MIN_ISR]

    undo = kmedic.plan("undo", "--id", plan["id"][:6])
    assert "blocks acks=all writes at once on orders-0" in " ".join(undo["warnings"])
    kmedic.apply(undo)

    eventually(lambda: own_min_isr(cluster, "orders"), "2")
    assert "min-isr-lowered" not in kmedic.findings()
    assert kmedic.json("report", "--cluster-id", cluster.id)["debts"] == []
    assert [(row["action"], row["outcome"], row["undoes"]) for row in kmedic.json("history")["plans"]] == [
        ("set-min-isr", "done", None),
        ("undo", "done", plan["id"]),
    ]


def test_undo_lets_a_topic_inherit_again_and_spares_a_later_change(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]])
    plan = kmedic.plan("set-min-isr", "--topic", "orders", "--value", 3)
    kmedic.apply(plan)
    undo = kmedic.plan("undo", "--id", plan["id"])

    cluster.set_config(TOPIC, "orders", MIN_ISR, 2)
    until("a refusal", lambda: kmedic.run("plan", "undo", "--id", plan["id"], status=None).returncode)
    kmedic.run(*undo.signed, status=REFUSED)
    cluster.set_config(TOPIC, "orders", MIN_ISR, 3)

    kmedic.apply(kmedic.plan("undo", "--id", plan["id"]))
    eventually(lambda: own_min_isr(cluster, "orders"), None)
    assert "min-isr-lowered" not in kmedic.findings()


@pytest.mark.wipes_elr
def test_min_isr_stays_while_an_offline_partition_needs_its_elr(kmedic, cluster):
    for topic in ("orders", "control"):
        cluster.create(topic, [[1, 2]], min_insync_replicas=2)
    early = kmedic.plan("set-min-isr", "--topic", "orders", "--value", 1)
    cluster.freeze(2)
    lose(kmedic, cluster, 1)
    eventually(lambda: eligible(cluster, "orders"), [1, 2])

    refusal = kmedic.run("plan", "set-min-isr", "--topic", "orders", "--value", 1, status=REFUSED).stderr
    assert "ELR" in refusal
    assert "bring those brokers back" in " ".join(refusal.split())
    assert "ELR" in kmedic.run(*early.signed, status=REFUSED).stderr

    cluster.set_config(TOPIC, "control", MIN_ISR, 1)
    eventually(lambda: eligible(cluster, "control"), [])
    cluster.resume(2)
    eventually(lambda: cluster.leaders("orders") + cluster.leaders("control"), [2, -1])


def test_only_throttles_with_no_move_are_cleared(kmedic, cluster):
    cluster.create("idle", [[1, 2]])
    cluster.create("busy", [[3]])
    lose(kmedic, cluster, 4)
    cluster.reassign("busy", 0, [3, 4])
    for topic, broker in (("idle", 1), ("busy", 3)):
        cluster.set_config(TOPIC, topic, LIST, f"0:{broker},0:2")
        cluster.set_config(BROKER, broker, RATE, 5000)
    found = cluster.throttles()

    plan = kmedic.plan("clear-throttles")
    kmedic.apply(plan)

    eventually(cluster.throttles, {("busy", LIST): "0:3,0:2", (3, RATE): "5000"})
    assert cluster.moves() == [("busy", 0)]
    kmedic.apply(kmedic.plan("undo", "--id", plan["id"]))
    eventually(cluster.throttles, found)

    plan = kmedic.plan("clear-throttles")
    cluster.reassign("idle", 0, [1, 2, 4])
    kmedic.run(*plan.signed, status=REFUSED)
    assert cluster.throttles() == found


def test_a_dead_broker_owes_its_throttle_until_it_is_back(kmedic, cluster):
    cluster.create("orders", [[2, 1]], min_insync_replicas=1)
    cluster.produce("orders", 0, 1200, size=10_000)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    plan = kmedic.plan("evacuate", "--broker", 1, "--to", 3, "--throttle", "2MB")
    runner = kmedic.spawn(*plan.signed)
    until("the move to start", cluster.moves)
    runner.kill()
    runner.wait()
    lose(kmedic, cluster, 1)
    kmedic.run("resume")

    nothing = kmedic.plan("clear-throttles")
    assert f"Broker 1 is down, and still holds {RATE}=2000000" in " ".join(nothing["warnings"])
    assert f"Broker 1: {RATE}" in kmedic.run("report").stdout

    cluster.resume(1)
    assert (1, RATE) in cluster.throttles()
    kmedic.run("resume")
    eventually(cluster.throttles, {})
    assert kmedic.json("report")["debts"] == []


def test_a_higher_min_isr_is_refused_if_it_has_come_to_block_writes(kmedic, cluster):
    cluster.create("orders", [[1, 2]], min_insync_replicas=1)
    plan = kmedic.plan("set-min-isr", "--topic", "orders", "--value", 2)
    lose(kmedic, cluster, 2)

    assert "would now block" in kmedic.apply(plan, status=REFUSED)["error"]
    assert own_min_isr(cluster, "orders") == "1"

    kmedic.apply(kmedic.plan("set-min-isr", "--topic", "orders", "--value", 2))
    eventually(lambda: own_min_isr(cluster, "orders"), "2")
