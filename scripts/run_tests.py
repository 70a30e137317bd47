"""Runs cmocka programs and pytest, and ends with one total: "N passed, N failed"."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

UNIT_SECONDS = 120
# Tests with no cluster mostly wait, for a terminal or a time-out.
WORKERS = min(2 * (os.cpu_count() or 1), 8)


@dataclass
class Total:
    passed: int = 0
    failed: int = 0

    def add(self, ran: int, passed: int, status: int) -> bool:
        """A program that ran no test, or failed outside its tests (a leak, say), counts as one failure."""
        failed = max(ran - passed, int(status != 0 or ran == 0))
        self.passed += passed
        self.failed += failed
        return failed == 0


def run_unit(program: Path) -> tuple[bytes, int]:
    """Its output and its exit status."""
    try:
        done = subprocess.run(
            [program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=UNIT_SECONDS, check=False
        )
        return done.stdout, done.returncode
    except subprocess.TimeoutExpired as expired:
        return (expired.stdout or b"") + b"\ntimed out", 1


def count_unit(program: Path, output: bytes, status: int, total: Total) -> None:
    ran, passed = (len(re.findall(mark, output)) for mark in (rb"\[ RUN +\]", rb"\[ +OK \]"))
    if total.add(ran, passed, status):
        print(f"{program.name}: {passed} ok", flush=True)
    else:
        print(f"{program.name}: FAILED\n{output.decode(errors='replace')}", flush=True)


def run_pytest(arguments: list[str], report: Path, total: Total) -> None:
    report.unlink(missing_ok=True)
    status = subprocess.call([sys.executable, "-m", "pytest", f"--junitxml={report}", *arguments])
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    passed = sum(not {"failure", "error", "skipped"} & {child.tag for child in case} for case in cases)
    total.add(len(cases), passed, status)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="where the JUnit reports and test-total go")
    parser.add_argument("--unit", nargs="*", type=Path, default=[], metavar="PROGRAM")
    parser.add_argument(
        "--together", nargs="*", default=[], metavar="FOLDER", help="tests to run side by side"
    )
    parser.add_argument(
        "--in-turn", nargs="*", default=[], metavar="FOLDER", help="tests that share a cluster"
    )
    options = parser.parse_args()

    total = Total()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for program, (output, status) in zip(options.unit, pool.map(run_unit, options.unit), strict=True):
            count_unit(program, output, status, total)
    if options.together:
        run_pytest(["-n", str(WORKERS), *options.together], options.build / "junit-together.xml", total)
    if options.in_turn:
        run_pytest(options.in_turn, options.build / "junit-in-turn.xml", total)
    line = f"{total.passed} passed, {total.failed} failed"
    (options.build / "test-total").write_text(line + "\n")
    print(line)
    return int(total.failed > 0 or total.passed == 0)


if __name__ == "__main__":
    sys.exit(main())
