"""Times reassignments and a catch-up. Usage: python3 -m bench.reassignments KMEDIC [ROW...]"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.figure import Figure, print_table, ratio, rows_exist, say
from bench.product import Product
from lab.cluster import BROKER, TOPIC, Cluster
from lab.shape import Shape
from lab.wait import until

MB = 1_000_000
RECORD = 10_000  # bytes
SMALL_PARTITIONS = 1000
THROTTLE = 3 * MB
SIZES = [2] * 8 + [8] * 3 + [20, 40, 80, 120]  # in MB: 100 s of work, and most partitions are done early
LAST_SECONDS = 30  # in which kmedic may give no time
PATIENCE = 180
# Kafka's defaults, in place of the lab's quicker settings. The lab's replica.fetch.backoff.ms stays: with the
# default, Kafka itself delivers only 87% of a throttle, which would hide what kmedic adds.
SHAPE = Shape(
    "reassignments",
    controllers=(101,),
    racks=(),
    settings=(
        ("broker.session.timeout.ms", 9000),
        ("replica.lag.time.max.ms", 30000),
        ("replica.fetch.wait.max.ms", 500),
        ("replica.fetch.response.max.bytes", 10 << 20),
    ),
    jvm_flags=("-Xmx768m",),
)

Said = tuple[float, float | None]  # when, and how many seconds to go


def reassign(kmedic: Product, topic: str, replicas: list[list[int]], *options: object) -> tuple[float, int]:
    """The seconds that `apply` takes, and the bytes that it copies."""
    wanted, path = kmedic.home / f"{topic}.json", kmedic.home / f"{topic}-plan.json"
    rows = [{"topic": topic, "partition": index, "replicas": ids} for index, ids in enumerate(replicas)]
    wanted.write_text(json.dumps({"version": 1, "partitions": rows}))
    kmedic.measure("plan", "reassign", "--file", wanted, *options, "-o", path)
    plan = json.loads(path.read_text())
    took = kmedic.measure("apply", path, "--confirm", plan["confirm"]).wall
    return took, sum(row["bytes"] for row in plan["partitions"])


def small(cluster: Cluster, kmedic: Product) -> Iterator[Figure]:
    say(f"creating two topics of {SMALL_PARTITIONS:,} partitions")
    for topic, holder in (("bare", 2), ("small", 3)):
        cluster.create(topic, [[1, holder]] * SMALL_PARTITIONS, min_insync_replicas=1)
        spread = ["kcat", "-P", "-b", cluster.bootstrap, "-t", topic, "-X", "sticky.partitioning.linger.ms=0"]
        subprocess.run(spread, input=b"record\n" * 20 * SMALL_PARTITIONS, check=True)

    began = time.monotonic()
    moves = [{"PartitionIndex": index, "Replicas": [1, 4]} for index in range(SMALL_PARTITIONS)]
    cluster.admin("AlterPartitionReassignments", 0, Topics=[{"Name": "bare", "Partitions": moves}])
    until("the bare reassignment", lambda: not cluster.moves(), PATIENCE)
    bare = time.monotonic() - began

    took, _ = reassign(kmedic, "small", [[1, 2]] * SMALL_PARTITIONS)
    for topic, replicas in (("bare", [1, 4]), ("small", [1, 2])):
        if cluster.replicas(topic) != [replicas] * SMALL_PARTITIONS:
            raise AssertionError(f"{topic} is not on brokers {replicas}")
    yield ratio(f"{SMALL_PARTITIONS:,} small partitions, against one bare request", [(took, bare)], "s", 4)


def time_to_go(what: str, said: list[Said], began: float, ended: float) -> Iterator[Figure]:
    """Silence is never wrong, so it has a row of its own."""
    late = [(ended - at, to_go) for at, to_go in said if began + (ended - began) / 3 <= at < ended]
    errors = [abs(to_go - left) / left for left, to_go in late if to_go is not None]
    worst = max(errors, default=1)
    what = f"the time to go of {what}, the worst of {len(errors)}"
    yield Figure(what, "", "", f"{worst:.0%} off", "at most 25%", worst <= 1 / 4)
    due = [to_go is not None for left, to_go in late if left > LAST_SECONDS]
    what = f"readings that give that time, before the last {LAST_SECONDS} s"
    yield Figure(what, "", "", f"{sum(due)} of {len(due)}", "most", 2 * sum(due) > len(due))


def fill(cluster: Cluster, topic: str) -> None:
    for partition, size in enumerate(SIZES):
        cluster.produce(topic, partition, size * MB // RECORD, RECORD)


def large_reassignment(cluster: Cluster, kmedic: Product) -> list[Figure]:
    began = time.time()
    took, size = reassign(kmedic, "large", [[2]] * len(SIZES), "--throttle", THROTTLE)
    [journal] = kmedic.home.glob(f"**/{cluster.id}/journal.jsonl")
    entries = [
        entry for entry in map(json.loads, journal.read_text().splitlines()) if entry["at"] > began * 1000
    ]
    said: list[Said] = [
        (entry["at"] / 1000, entry["time_to_go"] and entry["time_to_go"] / 1000)
        for entry in entries
        if entry["type"] == "progress"
    ]
    what = f"a reassignment of {size / MB:.0f} MB, against its bytes over the throttle"
    return [
        ratio(what, [(took, size / THROTTLE)], "s", 1.15),
        *time_to_go("that reassignment", said, began, entries[-1]["at"] / 1000),
    ]


def catch_up(cluster: Cluster, kmedic: Product) -> list[Figure]:
    def look(seconds: int) -> Said:
        pairs = kmedic.json("replicas", "--broker", 4, "--for", seconds)["followers"]
        times = [pair["to_go_ms"] / 1000 for pair in pairs if pair["to_go_ms"] is not None]
        return time.time(), max(times, default=None)

    def in_sync() -> bool:
        return all(4 in row["IsrNodes"] for row in cluster.partitions("behind").values())

    began = time.time()
    lengths = range(35, sum(SIZES) * MB // THROTTLE, 5)
    with ThreadPoolExecutor(len(lengths)) as pool:
        looks = pool.map(look, lengths)
        until("the catch-up", in_sync, PATIENCE, 0.25)
        ended = time.time()
        return list(time_to_go("a catch-up", list(looks), began, ended))


def large(cluster: Cluster, kmedic: Product) -> Iterator[Figure]:
    """The two run at once, since each has brokers and throttles of its own."""
    say(f"writing two topics of {sum(SIZES)} MB")
    cluster.create("large", [[1]] * len(SIZES), min_insync_replicas=1)
    cluster.create("behind", [[3, 4]] * len(SIZES), min_insync_replicas=1)
    cluster.set_config(TOPIC, "behind", "follower.replication.throttled.replicas", "*")
    cluster.set_config(BROKER, 4, "follower.replication.throttled.rate", THROTTLE)
    fill(cluster, "large")
    cluster.freeze(4)
    fill(cluster, "behind")
    cluster.resume(4)
    until("broker 4 to fetch", lambda: cluster.log_end(4, "behind", len(SIZES) - 1) > 0)
    with ThreadPoolExecutor(2) as pool:
        for figures in [pool.submit(work, cluster, kmedic) for work in (large_reassignment, catch_up)]:
            yield from figures.result()


ROWS: dict[str, Callable[[Cluster, Product], Iterator[Figure]]] = {"large": large, "small": small}


def main(binary: str, *rows: str) -> int:
    if not rows_exist(rows, list(ROWS)):
        return 2
    with Cluster(SHAPE) as cluster:
        home = Path(tempfile.mkdtemp(dir=cluster.dir))
        kmedic = Product(Path(binary).resolve(), home, "-b", cluster.bootstrap)
        chosen = [row for name, row in ROWS.items() if name in rows or not rows]
        return print_table(figure for row in chosen for figure in row(cluster, kmedic))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
