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
    """Gives a stopped broker an empty second directory, in place of any that it had."""
    remove_directory(cluster, broker)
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
    second = second_directory(cluster, broker)
    if second.is_dir():
        shutil.rmtree(second)
    second.unlink(missing_ok=True)
    write_properties(cluster.properties(broker), cluster.settings(broker))


def place(cluster: Cluster, broker: int, directory: Path, partitions: list[Partition]) -> None:
    """Says where the logs of partitions that do not exist yet are to be made."""
    topics = [{"Name": topic, "Partitions": [index]} for topic, index in partitions]
    cluster.call(broker, "AlterReplicaLogDirs", 2, Dirs=[{"Path": str(directory), "Topics": topics}])


def fail_directory(cluster: Cluster, broker: int) -> None:
    """A file takes the directory's place. Its records are gone, and it stays failed after a restart."""
    second = second_directory(cluster, broker)
    gone = second.rename(second.with_suffix(".gone"))
    second.touch()
    shutil.rmtree(gone, ignore_errors=True)
