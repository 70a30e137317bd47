"""The console on a terminal whose bytes are timed as they arrive."""

from __future__ import annotations

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import pyte

COLUMNS, ROWS = 120, 36
UP, DOWN, REFRESH = "\x1b[A", "\x1b[B", "\x0c"
PARTITION = re.compile(r"team-\d+\.events-\d+-\d+")


class Screen:
    """Use as a context manager. tmux would add delays of its own, so this draws the screen itself."""

    def __init__(self, command: list[str], env: Mapping[str, str]):
        self.cells = pyte.Screen(COLUMNS, ROWS)
        self.parser = pyte.ByteStream(self.cells)
        self.bytes = 0
        self.link, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        streams = [(os.POSIX_SPAWN_DUP2, far_end, fd) for fd in range(3)]
        env = {**env, "TERM": "linux", "LC_ALL": "C.UTF-8"}  # the terminal that pyte emulates
        self.began = time.monotonic()
        self.pid = os.posix_spawnp(command[0], command, env, file_actions=streams, setsid=True)
        os.close(far_end)

    def __enter__(self) -> Screen:
        return self

    def __exit__(self, *_: object) -> None:
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.link)

    def row(self, number: int) -> str:
        cells = self.cells.buffer[number]
        return "".join(cells[column].data for column in range(COLUMNS))

    def text(self) -> str:
        return "\n".join(map(self.row, range(ROWS)))

    def megabytes(self) -> float:
        """What is resident, in the command or in the child that a wrapper started."""
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        pages = Path(f"/proc/{children[0] if children else self.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGESIZE") / 1e6

    def press(self, key: str) -> float:
        now = time.monotonic()
        os.write(self.link, key.encode())
        return now

    def read(self, deadline: float) -> float | None:
        """Draws what comes next, and returns when it came."""
        if not select.select([self.link], [], [], max(0, deadline - time.monotonic()))[0]:
            return None
        data = os.read(self.link, 1 << 16)
        came = time.monotonic()
        self.bytes += len(data)
        self.parser.feed(data)
        return came

    def watch(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.read(deadline):
            pass

    def skip(self, seconds: float) -> None:
        """Throws the output away, for when it comes faster than it could be drawn."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self.link], [], [], left)[0]:
            os.read(self.link, 1 << 16)

    def answer(self, key: str, holds: Callable[[str], object]) -> float:
        """Seconds from a key to the bytes that make it so. Nothing is drawn until the first have come."""
        pressed = self.press(key)
        came = self.read(pressed + 30)
        return (came if came and holds(self.text()) else self.wait(f"the answer to {key!r}", holds)) - pressed

    def wait(self, what: str, holds: Callable[[str], object], seconds: float = 30) -> float:
        """When the bytes came that made it so."""
        deadline = time.monotonic() + seconds
        came: float | None = time.monotonic()
        while came and came < deadline:
            if holds(self.text()):
                return came
            came = self.read(deadline)
        raise AssertionError(f"waited {seconds:g} s for {what}; the screen:\n{self.text()}")
