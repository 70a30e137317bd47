"""The console's memory over thousands of refreshes, while topics and a broker come and go."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.scale.figure import Figure, ratio
from bench.scale.screen import PARTITION, Screen
from bench.scale.stage import empty_stage, say, spread
from bench.scale.tap import Tap
from lab.ghosts import FIRST_GHOST, REAL_BROKER

REFRESHES, TOPICS = 2000, 10
SPEED = 50  # of the console's clock, which would otherwise allow one refresh a second
GHOSTS = range(FIRST_GHOST, FIRST_GHOST + 6)
MOST_TIMES = 1.1


def memory(binary: Path) -> Iterator[Figure]:
    say("building a small cluster whose topics come and go")
    with empty_stage(binary, len(GHOSTS)) as stage, Tap(stage.cluster.port[REAL_BROKER]) as tap:
        stage.create(spread(TOPICS, GHOSTS))
        stage.ghosts.kill(GHOSTS[0])
        names, rows = list(stage.layout), next(iter(stage.layout.values()))
        console = stage.kmedic.command(*tap.options, *stage.ghosts.answering, "--timeout", 600)
        command = ["faketime", "-f", f"+0 x{SPEED}", *console]
        samples = []
        with Screen(command, stage.kmedic.env) as screen:
            screen.wait("a partition", PARTITION.search)
            for n in itertools.count():
                names.append(f"team-99.events-{n}")
                stage.ghosts.create({names[-1]: rows})
                stage.ghosts.delete([names.pop(0)])
                if n % 10 == 0:
                    (stage.ghosts.revive if GHOSTS[3] in stage.ghosts.down else stage.ghosts.kill)(GHOSTS[3])
                screen.press(str(n % 8 + 1))
                screen.skip(0.1)
                samples.append(screen.megabytes())
                if tap.sweeps >= REFRESHES:
                    break
        quarter = len(samples) // 4
        early, late = statistics.median(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])
        what = f"memory late in {REFRESHES:,} refreshes, as {n:,} topics came and went, against early"
        yield ratio(what, [(late, early)], "MB", MOST_TIMES)
