"""What a command costs."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float  # of processor time, which other work on the machine disturbs least
    megabytes: float  # the most that was resident
    output: str


def measure(*command: str | Path) -> Cost:
    """Runs under GNU time: a child of Python's own would start with Python's resident size as its peak."""
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            ["time", "-f", "%U %S %M", "-o", figures.name, *command],
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            env={**os.environ, "LC_ALL": "C"},
        )
        user, system, kilobytes = map(float, figures.read().split())
    return Cost(user + system, kilobytes * 1024 / 1e6, done.stdout)


def best_of(runs: int, *command: str | Path) -> Cost:
    return min((measure(*command) for _ in range(runs)), key=lambda cost: cost.seconds)
