"""Each of the three reasons for NOT_ENOUGH_REPLICAS, on a topic of its own."""

from __future__ import annotations

from collections.abc import Callable

from lab.cluster import Cluster

BROKER_CONFIG = 4


def starve_topics(cluster: Cluster, say: Callable[[str], None]) -> None:
    """`sessions` loses two of three replicas, `payments` has no margin, and `signups` has a single replica."""
    cluster.set_config(BROKER_CONFIG, "", "min.insync.replicas", 2)
    cluster.create("sessions", [[2, 1, 4]])
    cluster.create("payments", [[2, 1], [3, 2]], min_insync_replicas=2)
    cluster.create("signups", [[3]])
    for topic in ("sessions", "payments", "signups"):
        cluster.produce(topic, 0, 500)
    say("Brokers 1 and 4 crash")
    cluster.kill(1, 4)
