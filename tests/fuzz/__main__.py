"""Fuzzes each target in turn, or those that are named."""

import argparse
import re
import sys

from .corpus import FUZZER, fuzz, targets


def main():
    known = targets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(known))
    options = parser.parse_args()
    if unknown := set(options.targets) - set(known):
        parser.error(f"no such target: {', '.join(sorted(unknown))}; there are {', '.join(known)}")

    failed = False
    for target in options.targets or known:
        done = fuzz(target, FUZZER.parent / "found" / target, f"-max_total_time={options.seconds}")
        if done.returncode == 0:
            inputs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr)[-1]
            print(f"{target}: {int(inputs):,} inputs, {int(edges):,} edges, no failure", flush=True)
        else:
            report = [
                line for line in done.stderr.splitlines() if not re.match(r"#\d+\s|INFO:|\tNEW_FUNC", line)
            ]
            print(f"{target}: FAILED", *report, sep="\n", flush=True)
            failed = True
    return int(failed)


sys.exit(main())
