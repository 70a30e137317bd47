"""`make pictures`: plays docs/walkthrough.md on the demo, by keys, and saves the manual's pictures."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from lab.screenshot import save
from lab.terminal import Terminal
from lab.walking import confirm, draft, press, wait_for_step, wait_until_applied

STAGING_SECONDS = 600  # the first run downloads Kafka
SMALL, LARGE = (80, 24), (120, 36)
EVENT = re.compile(r"^\W*(\d\d:\d\d|.{,12} ago )", re.MULTILINE)


def wait_for_events(terminal: Terminal, count: int) -> None:
    terminal.wait_until(f"{count} events", lambda screen: len(EVENT.findall(screen)) >= count)


def resize(terminal: Terminal, columns: int, rows: int) -> None:
    terminal.resize(columns, rows)
    terminal.wait_until(
        "the console to fill the window",
        lambda screen: max(map(len, screen.splitlines())) == columns and "quit" in screen.splitlines()[-1],
    )


def walk(terminal: Terminal, folder: Path) -> None:
    terminal.wait_for("CRITICAL", STAGING_SECONDS)
    wait_for_step(terminal, "now", 2)
    save(terminal, folder / "console.png")
    resize(terminal, *SMALL)
    wait_for_step(terminal, "now", 2)
    save(terminal, folder / "walk-outage.png")

    terminal.keys("5", "s")
    terminal.answer("disk destroyed")
    wait_for_step(terminal, "now", 3)
    press(terminal, "Enter")
    terminal.wait_for("billing")
    save(terminal, folder / "walk-survivors.png")
    terminal.keys("Escape")

    phrase = draft(terminal, "elect-unclean", "Elect the best")
    save(terminal, folder / "walk-plan.png")
    confirm(terminal, "Dana", "disk destroyed", phrase)
    terminal.wait_for("d  Restart audit-0 empty")
    confirm(terminal, "Dana", "disk destroyed", draft(terminal, "restart-empty", "Restart audit-0 empty"))
    terminal.wait_for("d  Rewind group billing")
    confirm(terminal, draft(terminal, "rewind-group"))

    wait_for_step(terminal, "now", 4)
    terminal.answer(draft(terminal, "evacuate"))
    wait_for_events(terminal, 7)
    save(terminal, folder / "walk-reassignment.png")
    wait_until_applied(terminal)

    wait_for_step(terminal, "now", 5)
    confirm(terminal, draft(terminal, "elect-preferred"))
    wait_for_step(terminal, "now", 6)
    terminal.keys("6", "+")
    wait_for_events(terminal, 15)
    save(terminal, folder / "walk-recovered.png")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m lab.pictures", description=__doc__)
    parser.add_argument("binary", help="the kmedic to picture")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    with Terminal([sys.executable, "-m", "lab.demo", options.binary], *LARGE) as terminal:
        walk(terminal, options.folder)
        press(terminal, "q")
        return terminal.wait_exit()


if __name__ == "__main__":
    sys.exit(main())
