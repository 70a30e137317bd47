"""What a cluster really holds, read through the lab's own client, to compare kmedic with."""

from lab.cluster import TOPIC
from lab.wait import until


def true_counts(cluster):
    """The `counts` of `status --json`."""
    rows = []
    for topic, partitions in cluster.topics().items():
        least = int(cluster.configs(TOPIC, topic).get("min.insync.replicas", 1))
        rows += [(row, least) for row in partitions.values()]
    led = [
        (len(row["IsrNodes"]), len(row["ReplicaNodes"]), least) for row, least in rows if row["LeaderId"] >= 0
    ]
    return {
        "partitions": len(rows),
        "offline": len(rows) - len(led),
        "under_replicated": sum(isr < replicas for isr, replicas, _ in led),
        "under_min_isr": sum(isr < least for isr, _, least in led),
        "at_min_isr": sum(isr == least for isr, _, least in led),
    }


def assert_counts(document, wanted):
    assert {key: document["counts"][key] for key in wanted} == wanted


def arrangement(cluster):
    """All that a plan can change, to show that a refusal changed nothing."""
    placed = {topic: (cluster.replicas(topic), cluster.leaders(topic)) for topic in cluster.topics()}
    return placed, cluster.moves(), cluster.throttles()


def eventually(read, wanted, seconds=45):
    """Brokers learn of a change at different moments, so a reading may trail the one that kmedic took."""
    try:
        until("the reading", lambda: read() == wanted, seconds)
    finally:
        assert read() == wanted


def names(rows):
    """The partitions in a list of JSON rows, as "topic-N"."""
    return sorted(f"{row['topic']}-{row['partition']}" for row in rows)
