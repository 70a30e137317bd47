"""A second log directory, which can fail while its broker runs. The first cannot: the broker would end."""

from __future__ import annotations

import shutil
from pathlib import Path

from lab.cluster import Cluster
from lab.nodes import write_properties
from lab.records import Partition


def second_directory(cluster: Cluster, broker: int) -> Path:
    return cluster.dir / f"data-{broker}-second"


def add_directory(cluster: Cluster, broker: int) -> None:
    """Gives a stopped broker an empty second directory."""
    second = second_directory(cluster, broker)
    cluster.format_directory(broker, second)
    settings = {
        "log.dirs": f"{cluster.data(broker)},{second}",
        # A broker notices a failure at its next write, which is this one if nothing is produced.
        "replica.high.watermark.checkpoint.interval.ms": 200,
    }
    write_properties(cluster.properties(broker), cluster.settings(broker) | settings)


def remove_directory(cluster: Cluster, broker: int) -> None:
    """Of a stopped broker."""
    shutil.rmtree(second_directory(cluster, broker))
    write_properties(cluster.properties(broker), cluster.settings(broker))


def place(cluster: Cluster, broker: int, directory: Path, partitions: list[Partition]) -> None:
    """Says where the logs of partitions that do not exist yet are to be made."""
    topics = [{"Name": topic, "Partitions": [index]} for topic, index in partitions]
    cluster.call(broker, "AlterReplicaLogDirs", 2, Dirs=[{"Path": str(directory), "Topics": topics}])


def fail_directory(cluster: Cluster, broker: int) -> None:
    """Its records are gone. The broker cannot write its checkpoint there, nor use it after a restart."""
    second = second_directory(cluster, broker)
    broken = second.with_suffix(".broken")
    (broken / "replication-offset-checkpoint.tmp").mkdir(parents=True)
    (broken / "meta.properties").write_text("version=unreadable\n")
    gone = second.rename(second.with_suffix(".gone"))
    broken.rename(second)
    shutil.rmtree(gone, ignore_errors=True)
