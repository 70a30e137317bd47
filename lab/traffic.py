"""Applications that keep using a cluster: a producer and a consumer group."""

from __future__ import annotations

import contextlib
import itertools
import subprocess
import threading
import time

from lab.cluster import Cluster
from lab.wait import until

RECORDS_A_SECOND = 50


def start_traffic(cluster: Cluster, topic: str, group: str) -> None:
    """Both run until the cluster is closed, so they do not belong on a shared one."""
    kcat = ["kcat", "-E", "-b", cluster.bootstrap, "-X", "allow.auto.create.topics=false"]
    producer = cluster.sandbox.spawn([*kcat, "-P", "-t", topic, "-K", ":"], stdin=subprocess.PIPE)
    cluster.sandbox.spawn([*kcat, "-X", "auto.commit.interval.ms=1000", "-G", group, topic])

    def feed() -> None:
        assert producer.stdin
        with contextlib.suppress(BrokenPipeError), producer.stdin as pipe:
            for serial in itertools.count():
                pipe.write(b"%d:%s\n" % (serial, b"x" * 200))
                pipe.flush()
                time.sleep(1 / RECORDS_A_SECOND)

    threading.Thread(target=feed, daemon=True).start()
    until(f"group {group} to join", lambda: cluster.groups()[group] == "Stable")
