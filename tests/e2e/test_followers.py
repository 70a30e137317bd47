"""Followers that run and are out of sync: `replicas`, the console, and the replica-fetcher runbook."""

import re

import pytest

from lab.cluster import BROKER, TOPIC
from lab.fetchers import FOLLOWER, MISSED_RECORDS
from lab.outages import OUTAGES
from lab.walking import press
from support.truth import eventually


@pytest.fixture
def misconfigured(cluster):
    """Healing restarts no broker that runs, so one that is still out of sync is stopped here."""
    yield OUTAGES["replica-fetcher"].stage(cluster)
    if FOLLOWER in cluster.live and FOLLOWER not in cluster.partitions("shipments")[0]["IsrNodes"]:
        cluster.kill(FOLLOWER)


def wait_for_step(terminal, title):
    return terminal.wait_for(re.compile(rf"now +\d+ {title}"), 60)


@pytest.mark.extended
def test_from_a_stuck_follower_to_a_healthy_cluster(kmedic, cluster, misconfigured):
    terminal = kmedic.terminal(columns=120, rows=40)
    finding = kmedic.findings()["follower-behind"]
    assert (finding["brokers"], finding["runbook"]) == ([FOLLOWER], "replica-fetcher")

    answer = kmedic.json("replicas", "--topic", "shipments", "--partition", 0)
    [link] = answer["followers"]
    assert (link["follower"], link["leader"]) == (FOLLOWER, cluster.leaders("shipments")[0])
    assert (link["pace"], link["lag"]) == ("stuck", MISSED_RECORDS)
    assert "REPLICATION" in link["listener_mismatch"]
    replicas = answer["partitions"][0]["replicas"]
    assert [row["log_end"] for row in replicas] == [cluster.log_end(b, "shipments") for b in (1, 2, 3)]
    assert replicas[0]["size"] < replicas[1]["size"] == replicas[2]["size"]
    assert answer["settings"]["differ"]["inter.broker.listener.name"] == [
        {"value": "REPLICATION", "brokers": [FOLLOWER]},
        {"value": None, "brokers": [2, 3, 4]},
    ]

    wait_for_step(terminal, "Fix the connection")
    # Once chosen, it stays open while the follower is down for its restart.
    press(terminal, "b")
    terminal.wait_for("(suggested)")
    press(terminal, "Enter")
    terminal.wait_for("stuck")
    terminal.wait_for("REPLICATION")

    cluster.kill(FOLLOWER)
    cluster.start(FOLLOWER)
    cluster.settle()
    wait_for_step(terminal, "Prevent the next incident")
    press(terminal, "t")
    terminal.wait_for("no step left")

    # One look cannot rule out a follower that keeps leaving the ISR.
    steps = kmedic.json("runbook", "run", "replica-fetcher")["steps"]
    left = {step["id"]: step["state"] for step in steps if step["state"] not in ("done", "not-needed")}
    assert left == {"speed": "cannot-tell"}
    assert cluster.log_end(FOLLOWER, "shipments") == MISSED_RECORDS
    healthy = kmedic.json("replicas")
    assert (healthy["followers"], healthy["settings"]["differ"]) == ([], {})


@pytest.mark.extended
def test_a_throttled_follower_is_slow_and_not_stuck(kmedic, cluster):
    rate = 500_000
    cluster.create("bulk", [[2, 1]], min_insync_replicas=1)
    cluster.freeze(1)
    cluster.produce("bulk", 0, 6000, 10_000)
    cluster.set_config(TOPIC, "bulk", "leader.replication.throttled.replicas", "0:2")
    cluster.set_config(BROKER, 2, "leader.replication.throttled.rate", rate)
    cluster.resume(1)
    eventually(lambda: cluster.topics(1)["bulk"][0]["IsrNodes"], [2])
    kmedic.aim(cluster.bootstrap)

    [link] = kmedic.json("replicas", "--broker", 1)["followers"]

    assert (link["pace"], link["throttle"]) == ("catching-up", rate)
    seconds_at_the_rate = link["lag"] * 10_000 / rate
    assert seconds_at_the_rate / 2 < link["to_go_ms"] / 1000 < seconds_at_the_rate * 2
