"""The random events that concern one partition or one topic."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from lab.proof.model import NOBODY, Event, View

T = TypeVar("T")


@dataclass
class Topic:
    name: str
    brokers: Sequence[int]  # those that may hold it
    numbers: range  # of its partitions, in the model
    min_isr: int
    unclean: bool

    def note(self, event: Event) -> None:
        if event.kind == "set-min-isr":
            self.min_isr = event.value
        elif event.kind == "set-unclean":
            self.unclean = bool(event.value)


SETTINGS = {"set-min-isr": "min.insync.replicas", "set-unclean": "unclean.leader.election.enable"}


def setting_of(event: Event) -> tuple[str, str]:
    return SETTINGS[event.kind], str(
        event.value if event.kind == "set-min-isr" else bool(event.value)
    ).lower()


def weighted(dice: random.Random, choices: Iterable[tuple[T, float]]) -> T:
    items, weights = zip(*choices, strict=True)
    chosen: T = dice.choices(items, weights)[0]
    return chosen


def replica_list(dice: random.Random, brokers: Sequence[int]) -> list[int]:
    return dice.sample(brokers, dice.choice((1, 2, 2, 3, 3, 3, 4)))


def operator_events(
    dice: random.Random, topic: Topic, view: View, down: Collection[int]
) -> list[tuple[Event, float]]:
    """What an operator might ask for, with weights that leave an offline partition so for a while."""

    def reassign(target: list[int]) -> Event:
        return Event("reassign", target=tuple(target), fenced=tuple(b for b in target if b in down))

    moving, offline = bool(view.adding or view.removing), view.leader == NOBODY
    return [
        (reassign(replica_list(dice, topic.brokers)), 0.3 if moving else 1.2),
        (reassign(dice.sample(view.replicas, len(view.replicas))), 0.2 if moving else 0.6),
        (Event("cancel"), 1 if moving else 0.05),
        (Event("elect-preferred"), 0.8 if view.leader != view.replicas[0] else 0.1),
        (Event("elect-unclean"), 0.5 if offline else 0.1),
        (Event("set-min-isr", value=dice.choice([n for n in (1, 2, 3) if n != topic.min_isr])), 0.15),
        (Event("set-unclean", value=int(not topic.unclean)), 0.45 if topic.unclean else 0.15),
    ]
