"""A follower that runs and cannot fetch."""

from __future__ import annotations

from collections.abc import Callable

from lab.cluster import Cluster
from lab.nodes import free_ports

FOLLOWER = 1
MISSED_RECORDS = 400


def rename_listener(cluster: Cluster, say: Callable[[str], None]) -> None:
    """Restarts a broker so that it looks for its leaders on a listener that only it has.

    Its properties file is put back at once, so the next restart mends it.
    """
    listeners = f"PLAINTEXT://{cluster.address(FOLLOWER)},REPLICATION://127.0.0.1:{free_ports(1)[0]}"
    mistake = {
        "listeners": listeners,
        "advertised.listeners": listeners,
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,REPLICATION:PLAINTEXT",
        "inter.broker.listener.name": "REPLICATION",
    }
    say(f"Broker {FOLLOWER} restarts with an inter-broker listener of its own")
    cluster.kill(FOLLOWER)
    cluster.settle()
    for partition in cluster.partitions("shipments"):
        cluster.produce("shipments", partition, MISSED_RECORDS)
    path = cluster.properties(FOLLOWER)
    sound = path.read_text()
    path.write_text(sound + "".join(f"{key}={value}\n" for key, value in mistake.items()))
    try:
        cluster.start(FOLLOWER)
    finally:
        path.write_text(sound)
