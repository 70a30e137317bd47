"""The broker-loss runbook, by keys in an 80x24 terminal, from the outage to a healthy cluster."""

from lab.outages import OUTAGES
from lab.walking import confirm, draft, press, read_step, wait_for_step
from support.truth import eventually

BEST_COPY = 9000


def exceptions(cluster, holds):
    topics = cluster.topics()
    return [f"{topic}-{n}" for topic, rows in topics.items() for n, row in rows.items() if not holds(row)]


def has_leader(row):
    return row["LeaderId"] >= 0


def is_whole(row):
    return 1 not in row["ReplicaNodes"] and sorted(row["IsrNodes"]) == sorted(row["ReplicaNodes"])


def is_balanced(row):
    return row["LeaderId"] == row["ReplicaNodes"][0]


def test_from_a_lost_broker_to_a_healthy_cluster(kmedic, cluster):
    OUTAGES["broker-loss"].stage(cluster)
    assert sorted(exceptions(cluster, has_leader)) == ["audit-0", "orders-0", "orders-2"]
    factors = {topic: [len(ids) for ids in cluster.replicas(topic)] for topic in cluster.topics()}

    # Step 1 is done by looking. The broker will not return, so step 2 is skipped.
    terminal = kmedic.terminal(columns=80, rows=24)
    wait_for_step(terminal, "now", 2)
    terminal.keys("5")
    read_step(terminal, "Start broker 1 again", "Why did broker 1 die")
    press(terminal, "s")
    terminal.wait_for("Reason")
    terminal.type("disk destroyed")
    press(terminal, "Enter")
    wait_for_step(terminal, "now", 3)

    # The skip outlives the console.
    terminal.close()
    terminal = kmedic.terminal(columns=80, rows=24)
    wait_for_step(terminal, "now", 3)
    terminal.keys("5")

    terminal.wait_for("9,000")
    read_step(terminal, r"3 +\d+ +9,000 +best", r"2 +\d+ +1,000 +Kafka", "at least 500", "billing")
    phrase = draft(terminal, "elect-unclean", "Elect the best replicas of 2 partitions")
    assert cluster.leaders("orders") == [-1, 2, -1, 4]
    confirm(terminal, "data-owner", "disk destroyed", phrase)
    eventually(lambda: cluster.leaders("orders"), [3, 2, 3, 4])
    assert [cluster.log_end(3, "orders", n) for n in (0, 2)] == [BEST_COPY] * 2

    terminal.wait_for("Restart audit-0 empty, or 1 other plan")
    phrase = draft(terminal, "restart-empty", "Restart audit-0 empty")
    confirm(terminal, "data-owner", "its only copy is gone", phrase)
    eventually(lambda: exceptions(cluster, has_leader), [])

    terminal.wait_for("d  Rewind group billing", 45)
    confirm(terminal, draft(terminal, "rewind-group"))
    assert cluster.committed("billing", "orders") == BEST_COPY

    wait_for_step(terminal, "now", 4)
    confirm(terminal, draft(terminal, "evacuate"))
    eventually(lambda: exceptions(cluster, is_whole), [])

    wait_for_step(terminal, "now", 5)
    assert exceptions(cluster, is_balanced)
    confirm(terminal, draft(terminal, "elect-preferred"))

    wait_for_step(terminal, "now", 6)
    read_step(terminal, "Give three replicas to audit")
    press(terminal, "t")
    terminal.wait_for("no step left")
    press(terminal, "q")
    assert terminal.wait_exit() == 0

    eventually(lambda: exceptions(cluster, lambda row: is_whole(row) and is_balanced(row)), [])
    assert {topic: [len(ids) for ids in cluster.replicas(topic)] for topic in factors} == factors
    assert (cluster.moves(), cluster.throttles()) == ([], {})
    assert {cluster.log_end(broker, "orders", n) for broker in (2, 3, 4) for n in (0, 2)} == {BEST_COPY}
    cluster.produce("payments", 0, 1)  # acks=all, with min ISR 3

    steps = kmedic.json("runbook", "run", "broker-loss")["steps"]
    assert [step["state"] for step in steps] == ["done", "skipped", "done", "done", "done", "done"]
    assert "disk destroyed" in kmedic.run("report").stdout
