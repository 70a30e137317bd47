"""`make prove-model`: plays many events to each controller, and stops at the first difference."""

from __future__ import annotations

import argparse
import sys
import time
from pathlib import Path

from lab.proof.controller import Setup
from lab.proof.kraft import prove
from lab.release import NEWEST
from lab.wait import LabError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m lab.proof", description=__doc__)
    parser.add_argument("program", type=Path, help="build/controller_model")
    parser.add_argument("--kafka", nargs="+", default=[NEWEST, "3.9.1"], metavar="VERSION")
    parser.add_argument("--events", type=int, default=100_000, help="for each version")
    parser.add_argument("--seed", type=int, default=1, help="the first")
    parser.add_argument("--no-elr", action="store_true")
    parser.add_argument("--periodic", action="store_true", help="run the periodic unclean election")
    options = parser.parse_args()
    for version in options.kafka:
        setup, began = Setup(version, not options.no_elr, options.periodic), time.monotonic()
        try:
            tally = prove(options.program, setup, options.events, options.seed)
        except LabError as error:
            print(error, file=sys.stderr)
            return 1
        print(f"Kafka {setup.shape.name}, {time.monotonic() - began:.0f} s: {tally}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
