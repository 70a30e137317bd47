"""The console's memory over thousands of refreshes, while topics and a broker come and go."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure, ratio, say
from bench.scale.screen import PARTITION, REFRESH, Screen
from bench.scale.stage import Stage, empty_stage, spread
from bench.scale.tap import Tap
from lab.ghosts import FIRST_GHOST, REAL_BROKER

REFRESHES, TOPICS = 2000, 10
LARGE_REFRESHES = 200
SPEED = 50  # of the console's clock, which would otherwise allow one refresh a second
GHOSTS = range(FIRST_GHOST, FIRST_GHOST + 6)
MOST_TIMES = 1.1
MOST_ROUNDS_PER_REFRESH = 10


def churn(stage: Stage, refreshes: int, ghost: int, size: str) -> Figure:
    names, [rows] = list(stage.layout), spread(1, GHOSTS).values()
    samples = []
    with Tap(stage.cluster.port[REAL_BROKER]) as tap:
        console = stage.kmedic.command(
            *tap.options, *stage.ghosts.answering_at(tap.address), "--timeout", 600
        )
        with Screen(["faketime", "-f", f"+0 x{SPEED}", *console], stage.kmedic.env) as screen:
            screen.wait("a partition", PARTITION.search)
            for n in itertools.count():
                names.append(f"team-99.events-{n}")
                stage.ghosts.create({names[-1]: rows})
                stage.ghosts.delete([names.pop(0)])
                if n % 10 == 0:
                    (stage.ghosts.revive if ghost in stage.ghosts.down else stage.ghosts.kill)(ghost)
                screen.press(f"{n % 8 + 1}{REFRESH}")
                screen.skip(0.1)
                samples.append(screen.megabytes())
                if tap.sweeps >= refreshes:
                    break
                if n > MOST_ROUNDS_PER_REFRESH * refreshes:
                    raise AssertionError(f"{n:,} presses of Ctrl-L brought only {tap.sweeps:,} sweeps")
    quarter = len(samples) // 4
    early, late = statistics.median(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])
    what = f"memory late in {refreshes:,} sweeps of {size}, as {n:,} topics came and went, against early"
    return ratio(what, [(late, early)], "MB", MOST_TIMES)


def large_memory(stage: Stage) -> Iterator[Figure]:
    """Changes the topics, so it comes last."""
    yield churn(stage, LARGE_REFRESHES, GHOSTS[3], "this cluster")


def memory(binary: Path) -> Iterator[Figure]:
    say("building a small cluster whose topics come and go")
    with empty_stage(binary, len(GHOSTS)) as stage:
        stage.create(spread(TOPICS, GHOSTS))
        stage.ghosts.kill(GHOSTS[0])
        yield churn(stage, REFRESHES, GHOSTS[3], "a small one")
