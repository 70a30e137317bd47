"""A scratch folder and child processes, none of which outlive this process, even if it is killed."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

Stream = int | IO[bytes]
Process = subprocess.Popen[bytes]


class Sandbox:
    """A watcher reads the children's ids from a pipe, and clears up when the pipe closes."""

    def __init__(self) -> None:
        self.dir = Path(tempfile.mkdtemp(prefix="kmedic-lab-"))
        self.children: list[Process] = []
        self.watcher = subprocess.Popen(
            [sys.executable, "-I", __file__, self.dir],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )

    def spawn(
        self,
        command: Sequence[object],
        output: Stream = subprocess.DEVNULL,
        stdin: Stream = subprocess.DEVNULL,
    ) -> Process:
        """Starts a child in its own session, where the terminal's Ctrl-C does not reach it."""
        child = subprocess.Popen(
            [str(word) for word in command], stdin=stdin, stdout=output, stderr=output, start_new_session=True
        )
        self.children.append(child)
        self.tell(child.pid)
        return child

    def end(self, child: Process, how: int = signal.SIGKILL) -> None:
        """Ends a child, or forgets one that has ended, so that its id is not signalled after reuse."""
        child.send_signal(how)
        child.wait()
        if child in self.children:
            self.children.remove(child)
            self.tell(-child.pid)

    def tell(self, pid: int) -> None:
        assert self.watcher.stdin
        self.watcher.stdin.write(b"%d\n" % pid)

    def close(self) -> None:
        for child in list(self.children):
            self.end(child)
        self.watcher.communicate()


def watch(folder: str) -> None:
    alive: set[int] = set()
    for pid in map(int, sys.stdin):
        if pid > 0:
            alive.add(pid)
        else:
            alive.discard(-pid)
    for pid in alive:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    # A dying child can still add a file while the first pass runs.
    for _ in range(3):
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    watch(sys.argv[1])
