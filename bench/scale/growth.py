"""What ten times the partitions cost, counted on recordings, so that no clock is involved."""

from __future__ import annotations

import itertools
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure, ratio
from bench.measure import measure
from bench.scale.stage import PARTITIONS_PER_TOPIC, Stage

SIZES = (20_000, 200_000, 2_000_000)
MOST_TIMES = 11


def resize(recording: str, partitions: int, path: Path) -> None:
    """Writes the recording with fewer topics, or with each several times under new names."""
    *head, last = recording.splitlines()
    frame = json.loads(last)
    originals = [topic for topic in frame["topics"] if len(topic["partitions"]) == PARTITIONS_PER_TOPIC]
    copies = (topic | {"name": f"{topic['name']}.{n}"} for n in itertools.count() for topic in originals)
    frame["topics"] = list(itertools.islice(copies, partitions // PARTITIONS_PER_TOPIC))
    frame["topics"].sort(key=lambda topic: topic["name"])
    path.write_text("\n".join([*head, json.dumps(frame, separators=(",", ":")), ""]))


def million_instructions(command: list[str], env: dict[str, str]) -> float:
    with tempfile.NamedTemporaryFile("r") as counts:
        tool = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts.name}"]
        measure(*tool, *command, env=env)
        return int(re.findall(r"^summary: (\d+)", counts.read(), re.MULTILINE)[0]) / 1e6


def growth(stage: Stage) -> Iterator[Figure]:
    kmedic, path = stage.kmedic, stage.kmedic.home / "resized.jsonl"
    recording = kmedic.measure("record", "-o", "-").output
    command = [str(kmedic.binary), "--from", str(path), "status", "--json"]
    instructions, megabytes = [], []
    for size in SIZES:
        resize(recording, size, path)
        cost = measure(*command, env=kmedic.env)
        if (counted := json.loads(cost.output)["counts"]["partitions"]) != size:
            raise AssertionError(f"status counted {counted} partitions of {size}")
        megabytes.append(cost.megabytes)
        instructions.append(million_instructions(command, kmedic.env))
    path.unlink()
    for i in range(1, len(SIZES)):
        what = f"instructions for {SIZES[i]:,} partitions, against {SIZES[i - 1]:,}"
        yield ratio(what, [(instructions[i], instructions[i - 1])], "million", MOST_TIMES)
        yield ratio("memory", [(megabytes[i], megabytes[i - 1])], "MB", MOST_TIMES)
