"""One line of the table."""

from __future__ import annotations

import statistics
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
