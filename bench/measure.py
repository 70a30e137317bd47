"""What a command costs."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float  # of processor time, which other work on the machine disturbs least
    wall: float
    megabytes: float  # the most that was resident
    output: str
    errors: str


def measure(*command: str | Path, env: Mapping[str, str] = os.environ) -> Cost:
    """Runs under GNU time: a child of Python's own would start with Python's resident size as its peak."""
    with (
        tempfile.NamedTemporaryFile("r") as peak,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
    ):
        timed = ["time", "-f", "%M", "-o", peak.name, *map(str, command)]
        streams = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1), (os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        began = time.monotonic()
        child = os.posix_spawnp("time", timed, {**env, "LC_ALL": "C"}, file_actions=streams)
        _, status, usage = os.wait4(child, 0)
        wall = time.monotonic() - began
        output.seek(0)
        errors.seek(0)
        if status:
            raise subprocess.SubprocessError(f"{command[0]} failed:\n{errors.read()[-2000:]}")
        return Cost(
            usage.ru_utime + usage.ru_stime, wall, int(peak.read()) * 1024 / 1e6, output.read(), errors.read()
        )


def best_of(runs: int, *command: str | Path) -> Cost:
    return min((measure(*command) for _ in range(runs)), key=lambda cost: cost.seconds)
