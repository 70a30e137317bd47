"""The C model, as a process that keeps partitions and takes events. See tests/support/controller_model.c."""

from __future__ import annotations

import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.shape import Shape
from lab.wait import LabError

NOBODY = -1
KRAFT_VERSIONS = ("3.0", "3.7", "3.8", "3.9", "4.0", "4.3")
Ids = tuple[int, ...]


def listed(ids: Iterable[int]) -> str:
    return ",".join(map(str, ids)) or "none"


class View(NamedTuple):
    """What is compared. Only the replicas have an order that matters, so `of` sorts the other lists."""

    leader: int
    last_leader: int
    replicas: Ids
    adding: Ids
    removing: Ids
    isr: Ids
    elr: Ids

    @staticmethod
    def of(leader: int, last_leader: int, replicas: Iterable[int], *sets: Iterable[int]) -> View:
        adding, removing, isr, elr = (tuple(sorted(ids)) for ids in sets)
        return View(leader, last_leader, tuple(replicas), adding, removing, isr, elr)

    def __str__(self) -> str:
        shown = ((name, value) for name, value in self._asdict().items() if value not in ((), NOBODY))
        return " ".join(
            f"{name}={value if isinstance(value, int) else listed(value)}" for name, value in shown
        )


class Event(NamedTuple):
    kind: str
    broker: int = NOBODY
    value: int = 0
    target: Ids = ()
    fenced: Ids = ()  # those of the target that are down

    def __str__(self) -> str:
        if self.kind == "reassign":
            return f"reassign to {listed(self.target)}, of which down: {listed(self.fenced)}"
        if self.kind.startswith("set-"):
            return f"{self.kind} {self.value}"
        return self.kind if self.broker == NOBODY else f"{self.kind} {self.broker}"


class DifferenceError(LabError):
    """The model and Kafka disagree."""


def version_of(shape: Shape) -> str:
    """The model's name for the controller of this shape."""

    def number(version: str) -> Ids:
        return tuple(map(int, version.split(".")))

    older = [version for version in KRAFT_VERSIONS if number(version) <= number(shape.version)]
    return older[-1] if shape.controllers else "zookeeper"


class Model:
    """Use as a context manager. Partitions are numbered in the order in which they are added."""

    def __init__(self, program: Path, shape: Shape, keeps_elr: bool, seed: int):
        if not program.exists():
            raise LabError(f"{program} is not built: run make {program}")
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.shape, self.keeps_elr, self.seed = shape, keeps_elr, seed
        self.names: list[str] = []
        self.views: list[View] = []
        self.histories: list[list[tuple[Event | str, str, View]]] = []
        self.reached: Counter[str] = Counter()  # how often each kind of event, and each rule, had an effect
        self.refused: set[int] = set()  # the partitions that refused the last event

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def send(self, *words: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(" ".join(map(str, words)) + "\n")

    def add_topic(self, name: str, replicas: list[list[int]], min_isr: int, unclean: bool) -> range:
        first = len(self.views)
        for index, ids in enumerate(replicas):
            self.send(
                "new", version_of(self.shape), int(self.keeps_elr), index, min_isr, int(unclean), listed(ids)
            )
            self.names.append(f"{name}-{index}")
            self.views.append(View.of(ids[0], NOBODY, ids, (), (), ids, ()))
            self.histories.append(
                [(f"created, min ISR {min_isr}, unclean {unclean}", "none", self.views[-1])]
            )
        self.play()
        return range(first, len(self.views))

    def play(self, *steps: tuple[Event, Sequence[int]]) -> None:
        """Gives each event to its partitions. No partition may get two, since they happen at once."""
        assert self.process.stdin
        assert self.process.stdout
        for event, numbers in steps:
            self.send("step", *event[:3], listed(event.target), listed(event.fenced), *numbers)
        self.send("end")
        self.process.stdin.flush()

        rules: dict[int, str] = {}
        while (line := self.process.stdout.readline()) != "end\n":
            if not line:
                raise LabError(f"the model ended with status {self.process.wait()}")
            place, rule, leader, last_leader, *lists = line.split()
            ids = ([] if text == "none" else map(int, text.split(",")) for text in lists)
            self.views[int(place)] = View.of(int(leader), int(last_leader), *ids)
            rules[int(place)] = rule
        self.refused = {number for number, rule in rules.items() if rule == "refused"}
        for event, numbers in steps:
            self.note(event, numbers, rules)

    def note(self, event: Event, numbers: Sequence[int], rules: dict[int, str]) -> None:
        for number in numbers:
            rule, view = rules.get(number), self.views[number]
            if rule:
                self.reached[f"refused {event.kind}" if rule == "refused" else event.kind] += 1
            if rule and rule not in ("none", "refused"):
                self.reached[f"elected {rule}"] += 1
            own = event.broker in view.replicas or (
                event.broker == NOBODY and event.kind != "periodic-unclean"
            )
            if rule or own:
                self.histories[number].append((event, rule or "none", view))

    def difference(self, number: int, kafka: object, last: object) -> DifferenceError:
        lines = [f"{self.shape.name}, seed {self.seed}: the model is wrong about {self.names[number]}"]
        lines += [
            f"  {event!s:44} {view}" + ("" if rule == "none" else f" ({rule})")
            for event, rule, view in self.histories[number]
        ]
        lines += [f"after {last}", f"  model: {self.views[number]}", f"  Kafka: {kafka}"]
        return DifferenceError("\n".join(lines))
