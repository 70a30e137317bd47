"""The table of a benchmark, and its lines."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Iterable
from dataclasses import dataclass

HEADING = "| What | kmedic | Against | Figure | Target | Holds |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    what: str
    ours: str
    against: str
    figure: str
    target: str
    holds: bool

    def __str__(self) -> str:
        cells = (self.what, self.ours, self.against, self.figure, self.target, "yes" if self.holds else "NO")
        return f"| {' | '.join(cells)} |"


def amount(value: float, unit: str) -> str:
    return f"{value * 1000:,.0f} ms" if unit == "s" else f"{value:,.0f} {unit}"


def ratio(what: str, pairs: Iterable[tuple[float, float]], unit: str, most: float) -> Figure:
    """Each pair is kmedic's cost and the other's, from one round. The figure is the median round's ratio."""
    rounds = list(pairs)
    ours, theirs = (amount(statistics.median(side), unit) for side in zip(*rounds, strict=True))
    times = statistics.median(a / b for a, b in rounds)
    return Figure(what, ours, theirs, f"{times:.2f} times", f"at most {most:g}", times <= most)


def count(what: str, found: int, wanted: int, exact: bool = True, cost: str = "") -> Figure:
    """`exact` says whether they are the very ones that were wanted."""
    return Figure(what, cost, "", f"{found:,}", f"exactly {wanted:,}", exact and found == wanted)


def say(text: str) -> None:
    print(f"  ({text})", file=sys.stderr, flush=True)


def rows_exist(chosen: Iterable[str], rows: list[str]) -> bool:
    if unknown := [row for row in chosen if row not in rows]:
        print(f"there is no row {unknown[0]}; the rows are {' '.join(rows)}", file=sys.stderr)
    return not unknown


def print_table(figures: Iterable[Figure]) -> int:
    """Returns the exit status."""
    print(HEADING, flush=True)
    missed = False
    for figure in figures:
        print(figure, flush=True)
        missed |= not figure.holds
    return int(missed)
