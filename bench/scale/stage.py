"""The cluster that is measured."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figure import say
from bench.product import Product
from lab.cluster import Cluster
from lab.ghosts import FIRST_GHOST, HAUNTED, Ghosts, Layout
from lab.shape import OFFSETS_PARTITIONS

GHOSTS = range(FIRST_GHOST, FIRST_GHOST + 99)
DEAD = tuple(GHOSTS[40:43])
TOPICS, PARTITIONS_PER_TOPIC = 4000, 50
PARTITIONS = TOPICS * PARTITIONS_PER_TOPIC + OFFSETS_PARTITIONS


def spread(topics: int, ghosts: range = GHOSTS) -> Layout:
    """Three replicas for each partition, on neighbours, which stand on three racks."""

    def replicas(nth: int) -> list[int]:
        return [ghosts[(nth + i) % len(ghosts)] for i in range(3)]

    return {
        f"team-{t % 40:02}.events-{t:05}": [
            replicas(t * PARTITIONS_PER_TOPIC + p) for p in range(PARTITIONS_PER_TOPIC)
        ]
        for t in range(topics)
    }


class Stage:
    def __init__(self, binary: Path, cluster: Cluster, ghosts: Ghosts):
        self.cluster, self.ghosts = cluster, ghosts
        self.kmedic = Product(binary, Path(tempfile.mkdtemp(dir=cluster.dir)), "-b", cluster.bootstrap)
        self.layout: Layout = {}

    def create(self, layout: Layout, min_isr: int = 2) -> None:
        self.ghosts.create(layout, min_isr)
        self.layout = layout


@contextlib.contextmanager
def empty_stage(binary: Path, ghosts: int) -> Iterator[Stage]:
    with Cluster(HAUNTED) as cluster:
        yield Stage(binary, cluster, Ghosts(cluster, ghosts))


@contextlib.contextmanager
def large_stage(binary: Path) -> Iterator[Stage]:
    say("building a cluster of 100 brokers and 200,000 partitions")
    with empty_stage(binary, len(GHOSTS)) as stage:
        stage.create(spread(TOPICS))
        stage.ghosts.kill(*DEAD)
        yield stage
