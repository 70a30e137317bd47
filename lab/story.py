"""What happens in a random outage. A story depends on its seed alone, never on what Kafka does."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from random import Random
from typing import NamedTuple

VICTIMS = (1, 2, 3)
SPARED = 4  # it never fails, so there is always a broker to ask


class Verb(Enum):
    WRITE = "write"
    COMMIT = "commit"
    COMMIT_NO_EPOCH = "commit with no epoch"
    STOP = "stop"
    CRASH = "crash"
    CRASH_AS_TARGET = "reassign to and crash"
    FAIL_DIRECTORY = "fail a directory of"
    WIPE = "wipe"
    LOSE = "lose"
    START = "start"
    RECONNECT = "reconnect"


class Event(NamedTuple):
    verb: Verb
    broker: int = 0

    def __str__(self) -> str:
        return f"{self.verb.value} {self.broker}" if self.broker else self.verb.value


@dataclass(frozen=True)
class Story:
    seed: int
    unclean: bool  # whether the topics allow unclean election
    events: tuple[Event, ...]
    applies: bool  # whether `recover --apply` runs the plans, or `plan` and `apply` do

    def brokers(self, verb: Verb) -> list[int]:
        return [event.broker for event in self.events if event.verb is verb]

    def dice(self, purpose: object) -> Random:
        """Each purpose has its own numbers, so that one draw more or less changes no other."""
        return Random(f"{self.seed} {purpose}")

    def __str__(self) -> str:
        setting = ["allow unclean election"] if self.unclean else []
        return ", ".join([*setting, *map(str, self.events), "recover --apply" if self.applies else "recover"])


def draw_story(seed: int) -> Story:
    """Brokers fail one by one, some lose their disks, and a supervisor restarts some without asking.

    In most stories the last leader is the first to return, and is empty. In some of those it then takes
    writes, while the first victim stays down with the old records.
    """
    dice = Random(seed)

    def chance(share: float) -> bool:
        return dice.random() < share

    victims = dice.sample(VICTIMS, dice.choice([2, 3, 3]))
    first, last = victims[0], victims[-1]
    empty_leader = chance(0.6)
    late_writes = empty_leader and chance(0.5)
    kept_down = [first] if late_writes else []

    falls = {victim: dice.choice([Verb.CRASH, Verb.CRASH, Verb.STOP]) for victim in victims}
    if chance(0.3):
        falls[first] = Verb.CRASH_AS_TARGET
    taken = [*kept_down, last] if empty_leader else []
    free = [v for v in victims if v not in taken and falls[v] is not Verb.CRASH_AS_TARGET]
    if free and chance(0.4):
        falls[dice.choice(free)] = Verb.FAIL_DIRECTORY
    events = [event for victim in victims for event in (Event(Verb.WRITE), Event(falls[victim], victim))]
    if chance(0.5):
        # Without an epoch, nothing shows that a log has regrown past the commit.
        events.insert(-1, Event(Verb.COMMIT if late_writes or chance(0.5) else Verb.COMMIT_NO_EPOCH))

    down = [victim for victim in victims if falls[victim] is not Verb.FAIL_DIRECTORY]
    fates = {last: Verb.WIPE} if empty_leader else {}
    for victim in down:
        if victim not in taken and chance(0.4):
            fates[victim] = Verb.WIPE if Verb.LOSE in fates.values() or chance(0.5) else Verb.LOSE
    events += [Event(fates[victim], victim) for victim in down if victim in fates]

    startable = [
        v for v in dice.sample(down, len(down)) if v not in kept_down and fates.get(v) is not Verb.LOSE
    ]
    startable.sort(key=lambda victim: empty_leader and victim != last)
    for victim in startable[: dice.choice([1, 1, 2]) if empty_leader else dice.randint(0, len(startable))]:
        events.append(Event(Verb.START, victim))
        if victim in fates and (late_writes or chance(0.5)):
            events.append(Event(Verb.RECONNECT, victim))
    if late_writes:
        events.append(Event(Verb.WRITE))
    return Story(seed, unclean=chance(0.25), events=tuple(events), applies=chance(0.35))
