"""A move that is slow enough to interfere with, and what its runner writes in the journal."""

import json

from lab.wait import until
from support.truth import eventually

CRAWL = 50_000
RECORDS = 400
FOLLOWER_RATE = "follower.replication.throttled.rate"


def fill(cluster, replicas, topic="orders"):
    """4 MB in each partition: more than a minute's work at a crawl."""
    cluster.create(topic, replicas, min_insync_replicas=1)
    for partition in range(len(replicas)):
        cluster.produce(topic, partition, RECORDS, size=10_000)


def slow_plan(kmedic):
    return kmedic.plan("evacuate", "--broker", 1, "--to", 3, "--throttle", CRAWL)


def start(kmedic, cluster, plan):
    runner = kmedic.spawn(*plan.signed)
    until("the move to start", lambda: any(topic == "orders" for topic, _ in cluster.moves()))
    return runner


def journal_path(kmedic, cluster):
    return kmedic.state_dir / cluster.id / "journal.jsonl"


def last_entry(kmedic, cluster, kind):
    """The newest entry of a type, or an empty one. A line that is being written is left out."""
    entries = map(json.loads, journal_path(kmedic, cluster).read_text().split("\n")[:-1])
    return next((entry for entry in reversed(list(entries)) if entry["type"] == kind), {})


def await_stall(kmedic, cluster, words, seconds=45):
    def stalled():
        progress = last_entry(kmedic, cluster, "progress")
        return words in (progress.get("stall") or "") and progress

    return until(f"a stall that says {words!r}", stalled, seconds)


def hurry(kmedic):
    """The plan may end before its runner has reported on the order."""
    assert kmedic.run("control", "throttle", "100MB", status=None).returncode in (0, 3)


def assert_moved(cluster, plan):
    wanted = [row["replicas"] for row in sorted(plan["partitions"], key=lambda row: row["partition"])]
    eventually(lambda: cluster.replicas("orders"), wanted)
    assert {cluster.log_end(3, "orders", partition) for partition in range(len(wanted))} == {RECORDS}
    assert cluster.moves() == []
    eventually(cluster.throttles, {})


def confirm(terminal, phrase):
    terminal.wait_for(phrase)
    terminal.answer(phrase)
