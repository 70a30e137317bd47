"""Plans too large for one request. Each has a cluster to itself."""

from __future__ import annotations

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.figure import Figure, count, say
from bench.scale.stage import PARTITIONS_PER_TOPIC, Stage, empty_stage, spread
from bench.scale.tap import Tap
from lab.cluster import accepted
from lab.ghosts import FIRST_GHOST, PATIENCE, REAL_BROKER
from lab.release import schemas
from lab.shape import OFFSETS_PARTITIONS
from lab.wait import until
from lab.wire import Connection

ELECTIONS = 12_000
OFFLINE, GROUPS = 3_000, 10_000
COMMITTERS = 16
ROUND_TRIP = 0.06  # seconds: a link so slow that reading the groups outlasts kmedic's timeout
LEAST_BATCH = 100  # groups

Commit = tuple[str, str, int]  # the group, topic and partition


def leaders(stage: Stage) -> list[tuple[int, list[int]]]:
    """Each partition's leader and replicas, as the lab's own client reads them."""
    topics = stage.cluster.topics()
    return [(row["LeaderId"], row["ReplicaNodes"]) for name in stage.layout for row in topics[name].values()]


def apply(stage: Stage, path: Path) -> str:
    """Returns how long it took. A plan that is not done in full raises."""
    signed = [
        "--confirm",
        json.loads(path.read_text())["confirm"],
        "--approved-by",
        "bench",
        "--reason",
        "bench",
    ]
    return f"{stage.kmedic.measure('apply', path, *signed, *stage.ghosts.answering).wall:.1f} s"


def elections(binary: Path) -> Iterator[Figure]:
    say(f"building a cluster with {ELECTIONS:,} leaders out of place")
    with empty_stage(binary, 9) as stage:
        stage.create(spread(ELECTIONS // PARTITIONS_PER_TOPIC, range(FIRST_GHOST, FIRST_GHOST + 9)))
        stage.ghosts.reorder({name: [ids[::-1] for ids in rows] for name, rows in stage.layout.items()})
        path = stage.kmedic.home / "plan.json"
        stage.kmedic.measure("plan", "elect-preferred", "-o", path, *stage.ghosts.answering)
        took = apply(stage, path)
        in_place = sum(leader == replicas[0] for leader, replicas in leaders(stage))
        yield count("preferred elections in one plan", in_place, ELECTIONS, cost=took)


def logs_held(stage: Stage) -> int:
    [folder] = stage.cluster.call(REAL_BROKER, "DescribeLogDirs", 2, Topics=None)["Results"]
    return sum(len(topic["Partitions"]) for topic in folder["Topics"])


def take_offline(stage: Stage) -> None:
    """The real broker is left with an empty copy of each partition, out of sync."""
    names = list(spread(OFFLINE // PARTITIONS_PER_TOPIC))
    stage.create({name: [[FIRST_GHOST, REAL_BROKER]] * PARTITIONS_PER_TOPIC for name in names}, min_isr=1)
    until("the logs", lambda: logs_held(stage) == OFFLINE + OFFSETS_PARTITIONS, PATIENCE, 1)
    stage.ghosts.drop_followers(FIRST_GHOST, names)
    stage.ghosts.kill(FIRST_GHOST)


def commit_past_the_cut(stage: Stage) -> set[Commit]:
    """Each group has read a tenth of one topic."""
    names = list(stage.layout)
    stage.cluster.commit("group-0", names[0], 0, 0)  # waits for the coordinator

    def commit_some(first: int) -> list[Commit]:
        commits: list[Commit] = []
        with Connection(schemas(), stage.cluster.port[REAL_BROKER]) as link:
            for n in range(first, GROUPS, COMMITTERS):
                group, topic = f"group-{n}", names[n % len(names)]
                indexes = range(n // len(names) % 10, PARTITIONS_PER_TOPIC, 10)
                ask = {
                    "Name": topic,
                    "Partitions": [{"PartitionIndex": i, "CommittedOffset": 7} for i in indexes],
                }
                reply = link.call("OffsetCommit", 8, GroupId=group, Topics=[ask])
                accepted(group, reply["Topics"][0]["Partitions"][0])
                commits += [(group, topic, index) for index in indexes]
        return commits

    with ThreadPoolExecutor(COMMITTERS) as pool:
        return {commit for some in pool.map(commit_some, range(COMMITTERS)) for commit in some}


def preview(stage: Stage, commits: set[Commit], path: Path) -> Iterator[Figure]:
    took = f"{stage.kmedic.measure('plan', 'elect-unclean', '--all-offline').wall:.1f} s"
    with Tap(stage.cluster.port[REAL_BROKER], delay=ROUND_TRIP) as tap:
        slow = stage.kmedic.measure("plan", "elect-unclean", "--all-offline", "-o", path, *tap.options)
    plan = json.loads(path.read_text())
    named = {
        (g["group"], row["topic"], row["partition"]) for row in plan["partitions"] for g in row["groups"]
    }
    what = f"commits past the cut, in the loss preview for {OFFLINE:,} partitions and {GROUPS:,} groups"
    yield count(what, len(named), len(commits), named == commits and plan["groups_complete"], took)

    requests, most = sum(exchange.api == "OffsetFetch" for exchange in tap.exchanges), GROUPS // LEAST_BATCH
    yield Figure("its requests for commits", "", "", str(requests), f"at most {most}", requests <= most)
    lines = slow.errors.count("reading the consumer groups: ")
    yield Figure(
        "its lines of progress, on a slow link", f"{slow.wall:.1f} s", "", str(lines), "some", lines > 0
    )


def loss(binary: Path) -> Iterator[Figure]:
    say(f"building a cluster with {OFFLINE:,} offline partitions and {GROUPS:,} groups")
    with empty_stage(binary, 1) as stage:
        take_offline(stage)
        path = stage.kmedic.home / "plan.json"
        yield from preview(stage, commit_past_the_cut(stage), path)
        took = apply(stage, path)
        back = sum(leader == REAL_BROKER for leader, _ in leaders(stage))
        yield count("unclean elections in that plan", back, OFFLINE, cost=took)
