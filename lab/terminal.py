"""A real terminal to play keys in: one tmux pane on a private socket."""

from __future__ import annotations

import contextlib
import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

PATIENCE = 45  # seconds, and only a test that fails waits so long
READING_SECONDS = 5  # a program that is stopped never reads
ESCAPE_SECONDS = 0.15
CONFIG = """\
set -g status off
set -g escape-time 0
set -g default-terminal tmux-256color
set -g default-shell /bin/sh
"""


def field_ending(text: str) -> re.Pattern[str]:
    return re.compile(rf"^\W*> .*{re.escape(text)}[ │|]*$", re.MULTILINE)


class Terminal:
    """Runs `command` at once. Its last screen stays readable after it ends, until `close`."""

    def __init__(
        self,
        command: Sequence[object],
        columns: int = 80,
        rows: int = 24,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ):
        self.dir = Path(tempfile.mkdtemp(prefix="kmedic-tmux-"))
        self.env = {**(os.environ if env is None else env), "LC_ALL": "C.UTF-8"}
        self.env.pop("TMUX", None)
        (self.dir / "config").write_text(CONFIG)
        status = shlex.quote(str(self.dir / "status"))
        script = f"trap : INT; {shlex.join(map(str, command))}; echo $? >{status}; exec sleep 600"
        place = ["-x", columns, "-y", rows, "-c", cwd or Path.cwd()]
        self.tmux("-f", self.dir / "config", "new-session", "-d", *place, script)
        self.device = self.tmux("display-message", "-p", "#{pane_tty}").strip()

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hangs up, as a lost SSH link does."""
        if self.dir.exists():
            self.tmux("kill-server")
            shutil.rmtree(self.dir, ignore_errors=True)

    def tmux(self, *args: object, stdin: str = "") -> str:
        command = ["tmux", "-u", "-S", str(self.dir / "socket"), *map(str, args)]
        return subprocess.run(
            command, env=self.env, input=stdin, capture_output=True, encoding="utf-8", check=True
        ).stdout

    def let_it_read(self) -> None:
        """Keys that queue up behind a busy program reach it together, and it takes them for a paste."""
        deadline = time.monotonic() + READING_SECONDS
        with contextlib.suppress(OSError), open(os.open(self.device, os.O_RDONLY | os.O_NOCTTY)) as device:
            while select.select([device], [], [], 0)[0] and time.monotonic() < deadline:
                time.sleep(0.002)

    def keys(self, *keys: str) -> None:
        """Presses keys by their tmux names: "q", "Enter", "Escape", "Tab", "BTab", "Down", "C-c"."""
        for key in keys:
            self.let_it_read()
            self.tmux("send-keys", "--", "\\;" if key == ";" else key)
            if key == "Escape":
                # Only the silence after it tells Escape from Alt with the next key.
                self.let_it_read()
                time.sleep(ESCAPE_SECONDS)

    def type(self, text: str, delay: float = 0.02) -> None:
        """Types text a character at a time, as a person does."""
        for character in text:
            self.let_it_read()
            self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in character.encode()))
            time.sleep(delay)

    def wait_for_field(self, ending: str) -> None:
        """Waits until the field that is being edited ends with this text. A long text shows only its end."""
        self.wait_for(field_ending(ending[-10:]))

    def clear_field(self) -> None:
        """Waits until a field takes keys, and empties it. A question drops the keys that come as it opens."""
        probed = field_ending("~")

        def shows_probe(screen: str) -> bool:
            if not (shown := bool(probed.search(screen))):
                self.type("~")
            return shown

        self.wait_until("a field to take keys", shows_probe)
        self.keys("C-u")
        self.wait_until("the field to be empty", lambda screen: not probed.search(screen))

    def answer(self, text: str) -> None:
        """Types into a field, and presses Enter once the text shows: together they would be a paste."""
        self.clear_field()
        self.type(text)
        self.wait_for_field(text)
        self.keys("Enter")

    def paste(self, text: str, bracketed: bool = True) -> None:
        self.tmux("load-buffer", "-", stdin=text)
        self.tmux("paste-buffer", *(["-p"] if bracketed else []))

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def rows(self) -> list[str]:
        """The screen's rows, without trailing spaces."""
        return self.text().splitlines()

    def styled(self) -> str:
        """The screen with its colours, as escape sequences."""
        return self.tmux("capture-pane", "-p", "-e", "-N")

    def wait_until(self, what: str, holds: Callable[[str], object], seconds: float = PATIENCE) -> str:
        """Returns the first screen of which `holds` is true, or fails, showing the last one."""
        deadline = time.monotonic() + seconds
        while not holds(screen := self.text()):
            if time.monotonic() > deadline:
                raise AssertionError(f"waited {seconds:g} s for {what}; the screen:\n{screen}")
            time.sleep(0.05)
        return screen

    def wait_for(self, wanted: str | re.Pattern[str], seconds: float = PATIENCE) -> str:
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        return self.wait_until(repr(wanted), pattern.search, seconds)

    def wait_gone(self, text: str, seconds: float = PATIENCE) -> str:
        return self.wait_until(f"{text!r} to go", lambda screen: text not in screen, seconds)

    def wait_exit(self, seconds: float = PATIENCE) -> int:
        """The command's exit status."""
        status = self.dir / "status"
        self.wait_until("the command to end", lambda _: status.exists() and status.read_text(), seconds)
        return int(status.read_text())
