"""Runs cmocka programs and pytest, and ends with one total: "N passed, N failed"."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

UNIT_SECONDS = 120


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


def run_unit(program: Path, total: Total) -> None:
    try:
        done = subprocess.run(
            [program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=UNIT_SECONDS, check=False
        )
        output, status = done.stdout, done.returncode
    except subprocess.TimeoutExpired as expired:
        output, status = (expired.stdout or b"") + b"\ntimed out", 1
    ran, passed = (len(re.findall(mark, output)) for mark in (rb"\[ RUN +\]", rb"\[ +OK \]"))
    if total.add(ran, passed, status):
        print(f"{program.name}: {passed} ok", flush=True)
    else:
        print(f"{program.name}: FAILED\n{output.decode(errors='replace')}", flush=True)


def run_pytest(folders: list[str], report: Path, total: Total) -> None:
    report.unlink(missing_ok=True)
    status = subprocess.call([sys.executable, "-m", "pytest", f"--junitxml={report}", *folders])
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    passed = sum(not {"failure", "error", "skipped"} & {child.tag for child in case} for case in cases)
    total.add(len(cases), passed, status)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="where junit.xml and test-total go")
    parser.add_argument("--unit", nargs="*", type=Path, default=[], metavar="PROGRAM")
    parser.add_argument("--pytest", nargs="*", default=[], metavar="FOLDER")
    options = parser.parse_args()

    total = Total()
    for program in options.unit:
        run_unit(program, total)
    if options.pytest:
        run_pytest(options.pytest, options.build / "junit.xml", total)
    line = f"{total.passed} passed, {total.failed} failed"
    (options.build / "test-total").write_text(line + "\n")
    print(line)
    return int(total.failed > 0 or total.passed == 0)


if __name__ == "__main__":
    sys.exit(main())
