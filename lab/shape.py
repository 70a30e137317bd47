"""What a cluster is made of, and the settings of each of its nodes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from lab.release import NEWEST

ZOOKEEPER_NODE = 0
FETCH_WAIT_MS = 200
OFFSETS_PARTITIONS = 2


@dataclass(frozen=True)
class Shape:
    """An id in both `brokers` and `controllers` is one combined node. With no controllers, ZooKeeper runs."""

    name: str
    version: str = NEWEST
    brokers: tuple[int, ...] = (1, 2, 3, 4)
    controllers: tuple[int, ...] = (101, 102, 103)
    racks: tuple[str, ...] = ("a", "b", "c")
    settings: tuple[tuple[str, object], ...] = ()
    jvm_flags: tuple[str, ...] = ()  # these override the lab's own

    @property
    def nodes(self) -> list[int]:
        return sorted({*(self.controllers or [ZOOKEEPER_NODE]), *self.brokers})

    def rack(self, broker: int) -> str:
        return self.racks[self.brokers.index(broker) % len(self.racks)]


STANDARD = Shape(NEWEST)
KRAFT_3_9 = Shape("3.9.1", "3.9.1", controllers=(4,))
ZOOKEEPER_3_9 = Shape("3.9.1-zookeeper", "3.9.1", controllers=())
KRAFT_3_0 = Shape("3.0.2", "3.0.2", controllers=(101,))
ZOOKEEPER_3_0 = Shape("3.0.2-zookeeper", "3.0.2", controllers=())
SECURE = Shape("secure", brokers=(1,), controllers=(1,))  # for lab.secure.SecureCluster
SECURE_TRIO = Shape("secure-trio", brokers=(1, 2, 3), controllers=(1,))  # for the same
SHAPES = {shape.name: shape for shape in (STANDARD, KRAFT_3_9, ZOOKEEPER_3_9, KRAFT_3_0, ZOOKEEPER_3_0)}

SMALL_AND_QUICK = {
    "num.network.threads": 2,
    "num.io.threads": 3,
    "background.threads": 2,
    "log.cleaner.dedupe.buffer.size": 2 << 20,
    "log.index.size.max.bytes": 1 << 20,
    "log.segment.delete.delay.ms": 1000,
    "offsets.topic.num.partitions": OFFSETS_PARTITIONS,
    "group.initial.rebalance.delay.ms": 0,
    "auto.leader.rebalance.enable": "false",
    "replica.lag.time.max.ms": 10000,
    "replica.fetch.wait.max.ms": FETCH_WAIT_MS,
    "replica.fetch.backoff.ms": 200,
    "replica.fetch.response.max.bytes": 1 << 20,
}


def node_settings(
    shape: Shape, node: int, data: Path, ports: dict[int, int], controller_ports: dict[int, int]
) -> dict[str, object]:
    if node == ZOOKEEPER_NODE:
        return {
            "dataDir": data,
            "clientPort": ports[node],
            "clientPortAddress": "127.0.0.1",
            "admin.enableServer": "false",
            "forceSync": "no",
            "tickTime": 500,
        }
    settings: dict[str, object] = {"log.dirs": data, **SMALL_AND_QUICK}
    listeners = {}
    if node in shape.brokers:
        listeners["broker"] = settings["advertised.listeners"] = f"PLAINTEXT://127.0.0.1:{ports[node]}"
        if shape.racks:
            settings["broker.rack"] = shape.rack(node)
    if node in shape.controllers:
        listeners["controller"] = f"CONTROLLER://127.0.0.1:{controller_ports[node]}"
    settings["listeners"] = ",".join(listeners.values())
    if shape.controllers:
        settings |= {
            "node.id": node,
            "process.roles": ",".join(listeners),
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
            "controller.quorum.voters": ",".join(f"{c}@127.0.0.1:{p}" for c, p in controller_ports.items()),
            "broker.heartbeat.interval.ms": 300,
            "broker.session.timeout.ms": 5000,
            "initial.broker.registration.timeout.ms": 180000,
        }
    else:
        settings |= {
            "broker.id": node,
            "zookeeper.connect": f"127.0.0.1:{ports[ZOOKEEPER_NODE]}",
            "zookeeper.session.timeout.ms": 3000,
            "zookeeper.connection.timeout.ms": 60000,
            # How long a request to a frozen broker holds up the others.
            "controller.socket.timeout.ms": 4000,
            "replica.socket.timeout.ms": 4000,
            # The last replica in sync asks three times to hand over before it stops.
            "controlled.shutdown.retry.backoff.ms": 100,
        }
    return settings | dict(shape.settings)
