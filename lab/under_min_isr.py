"""Each of the three reasons for NOT_ENOUGH_REPLICAS, on a topic of its own."""

from __future__ import annotations

from collections.abc import Callable

from lab.cluster import Cluster


def put_topics_under_min_isr(cluster: Cluster, say: Callable[[str], None]) -> None:
    """`sessions` loses two of three replicas, `payments` has no margin, and `signups` has only one."""
    cluster.create("sessions", [[2, 1, 4]], min_insync_replicas=2)
    cluster.create("payments", [[2, 1], [3, 2]], min_insync_replicas=2)
    cluster.create("signups", [[3]], min_insync_replicas=2)
    for topic in ("sessions", "payments"):
        cluster.produce(topic, 0, 500)
    cluster.produce("signups", 0, 500, acks=1)
    say("Brokers 1 and 4 crash")
    cluster.kill(1, 4)
