"""One look, and one draft, beside the broker's own time and other tools'."""

from __future__ import annotations

import json
import os
import statistics
import time
from collections.abc import Iterator
from typing import Any

from bench.figure import Figure, amount, count, ratio
from bench.measure import measure
from bench.scale.stage import DEAD, PARTITIONS, PARTITIONS_PER_TOPIC, Stage
from lab.cluster import TOPIC
from lab.ghosts import REAL_BROKER, batches
from lab.release import schemas
from lab.wire import Connection

ROUNDS = 15
WARM_UP = 10  # rounds, for the broker's compiler
ELR_PAGE = 2000  # partitions: the most that a broker gives at once
# What kafka-run-class.sh passes.
TOOL_FLAGS = "-Xmx256M -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35"


class Floor:
    """The broker's own time for some replies. The requests are encoded ahead, and no reply is decoded."""

    def __init__(self, stage: Stage):
        self.port = stage.cluster.port[REAL_BROKER]
        offline = [name for name, rows in stage.layout.items() if any(set(ids) <= set(DEAD) for ids in rows)]
        settings = [
            {"ResourceType": TOPIC, "ResourceName": name, "ConfigurationKeys": ["min.insync.replicas"]}
            for name in stage.layout
        ]
        with Connection(schemas(), self.port) as link:
            self.metadata = [link.frame("Metadata", 11, Topics=None, AllowAutoTopicCreation=False)]
            self.whole_look = [*self.metadata, link.frame("DescribeConfigs", 4, Resources=settings)]
            for page in batches(offline, ELR_PAGE // PARTITIONS_PER_TOPIC):
                topics = [{"Name": name} for name in page]
                self.whole_look.append(link.frame("DescribeTopicPartitions", 0, Topics=topics))

    def time(self, frames: list[bytes]) -> float:
        began = time.monotonic()
        with Connection(schemas(), self.port) as link:
            for frame in frames:
                link.exchange(frame)
        return time.monotonic() - began


def warm_up(stage: Stage) -> None:
    floor = Floor(stage)
    for _ in range(WARM_UP):
        floor.time(floor.whole_look)
        stage.kmedic.measure("status", "--json")


def check_status(stage: Stage, output: str) -> None:
    """A quick answer counts only if it is right, and nothing that the floor asks for was left out."""
    dead = [sum(broker in DEAD for broker in ids) for rows in stage.layout.values() for ids in rows]
    status = json.loads(output)
    found = [status["counts"][key] for key in ("partitions", "offline", "under_min_isr", "under_replicated")]
    found.append(sum(len(row["awaits"]) > 0 for row in status["partitions"] if row["state"] == "offline"))
    wanted = [PARTITIONS, dead.count(3), dead.count(2), dead.count(2) + dead.count(1), dead.count(3)]
    if found != wanted:
        raise AssertionError(f"status counted {found}, and should have counted {wanted}")


def status(stage: Stage) -> Iterator[Figure]:
    floor = Floor(stage)
    floors, ours, kcat = [], [], []
    for _ in range(ROUNDS):
        floors.append(floor.time(floor.whole_look))
        ours.append(stage.kmedic.measure("status", "--json"))
        kcat.append(measure("kcat", "-b", stage.cluster.bootstrap, "-L"))
    for cost in ours:
        check_status(stage, cost.output)
    walls = zip((cost.wall for cost in ours), floors, strict=True)
    yield ratio("`status --json`, against the broker's time for its replies", walls, "s", 1.25)
    pairs = list(zip(ours, kcat, strict=True))
    yield ratio("the same, against `kcat -L`: time", ((a.wall, b.wall) for a, b in pairs), "s", 1.1)
    yield ratio("processor time", ((a.seconds, b.seconds) for a, b in pairs), "s", 0.3)
    yield ratio("memory", ((a.megabytes, b.megabytes) for a, b in pairs), "MB", 0.6)


def kafka_topics(stage: Stage) -> Iterator[Figure]:
    def looks() -> list[float]:
        return [stage.kmedic.measure("status", "--json").wall for _ in range(ROUNDS // 3)]

    jars = os.pathsep.join(map(str, stage.cluster.release.libs.glob("*.jar")))
    tool = ["java", *TOOL_FLAGS.split(), "-cp", jars, "org.apache.kafka.tools.TopicCommand"]
    tool += ["--bootstrap-server", stage.cluster.bootstrap, "--describe", "--under-replicated-partitions"]
    before, theirs = looks(), measure(*tool).wall
    ours = statistics.median(before + looks())
    yield Figure(
        "`status --json`, against `kafka-topics --describe --under-replicated-partitions`",
        amount(ours, "s"),
        amount(theirs, "s"),
        f"{theirs / ours:.0f} times faster",
        "none",
        holds=True,
    )


def check_copies(stage: Stage, what: str, plan: dict[str, Any], brokers: set[int]) -> Figure:
    """kmedic skips a partition that is offline, or would keep a dead replica, as that move can hang."""
    layout = {(name, i): set(ids) for name, rows in stage.layout.items() for i, ids in enumerate(rows)}
    touched = {name: ids for name, ids in layout.items() if ids & brokers}
    movable = {name for name, ids in touched.items() if ids - brokers and not (ids - brokers) & set(DEAD)}
    moved = {(row["topic"], row["partition"]): set(row["replicas"]) for row in plan["partitions"]}
    skipped = {(row["topic"], row["partition"]) for row in plan["skipped"]}
    exact = (set(moved), skipped) == (movable, set(touched) - movable) and all(
        layout[name] - after == layout[name] & brokers and not after & set(DEAD)
        for name, after in moved.items()
    )
    copies = sum(len(after - layout[name]) for name, after in moved.items())
    lost = sum(len(layout[name] & brokers) for name in movable)
    return count(f"{what}; {len(skipped):,} partitions are skipped", copies, lost, exact)


def evacuate(stage: Stage) -> Iterator[Figure]:
    kmedic, path = stage.kmedic, stage.kmedic.home / "evacuate.json"
    answering = stage.ghosts.answering  # kmedic places no replica on a broker that it cannot reach

    def draft(brokers: tuple[int, ...]) -> float:
        path.unlink(missing_ok=True)
        ids = ",".join(map(str, brokers))
        return kmedic.measure("plan", "evacuate", "--broker", ids, "-o", path, *answering).wall

    for whom, brokers in (("one broker", DEAD[:1]), ("all three", DEAD)):
        rounds = [
            (draft(brokers), kmedic.measure("status", "--json", *answering).wall) for _ in range(ROUNDS)
        ]
        yield ratio(f"drafting the evacuation of {whom}, against `status`", rounds, "s", 1.5)
        plan = json.loads(path.read_text())
        yield check_copies(stage, "its copies, against the lost replicas", plan, set(brokers))


def recover(stage: Stage) -> Iterator[Figure]:
    kmedic, answering = stage.kmedic, stage.ghosts.answering
    lost = ",".join(map(str, DEAD))
    rounds = []
    for _ in range(ROUNDS):
        ours = kmedic.measure("recover", "--lost", lost, "--json", *answering)
        rounds.append((ours.wall, kmedic.measure("status", "--json", *answering).wall))
        # Some partitions had all their replicas on the lost brokers.
        if not any(step.get("loses_data") for step in json.loads(ours.output)["steps"]):
            raise AssertionError(f"recover has no step for the offline partitions: {ours.output[:2000]}")
    yield ratio("`recover --lost --json` for all three, against `status`", rounds, "s", 1.5)
