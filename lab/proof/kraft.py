"""Plays seeded random events to a real KRaft controller, through ghost brokers, and to the model.

A game has several groups of ghosts, each with topics of its own. In a round, something happens to one ghost
of each group, and then to one partition of most topics. All partitions are compared after each
broker's event, and after the partitions' events, so none takes a second event before it is compared.

From Kafka 4.0 a broker can register again only when its session has run out, even if it is fenced. So
sessions are short, every ghost keeps its own alive, and between rounds the fenced ones sometimes let theirs
run out. If the machine stalls and another session ends, the game stops there, and the next seed begins.
"""

from __future__ import annotations

import contextlib
import itertools
import random
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lab.cluster import TOPIC, accepted
from lab.ghosts import registration
from lab.proof.choices import SETTINGS, Topic, operator_events, replica_list, setting_of, weighted
from lab.proof.controller import SESSION_SECONDS, Controller, Setup, running
from lab.proof.model import NOBODY, Event, Model
from lab.wait import LabError, until
from lab.wire import Message

GROUPS, GHOSTS_IN_GROUP, TOPICS_IN_GROUP = 8, 5, 14
EVENTS_IN_GAME = 20000
ROUNDS_BETWEEN_EXPIRIES = 25
MOST_STALLS = 30
UNASSIGNED = uuid.UUID(int=1)  # a new replica's directory, until a broker with several reports it
REFUSALS = (-1, 39, 85, 107)  # an internal error, a bad assignment, no reassignment, an ineligible replica
NOBODY_ELECTED = (80, 83, 84)  # no preferred leader, no eligible one, or none is needed
NEW_LEADER_ELECTED = 108  # the change of the ISR was made, and ended a reassignment

Turn = tuple[Topic, int, Event]  # the number is that of a partition in the model


@dataclass
class Tally:
    """An event is one thing asked of the controller: about a broker, a partition or a topic."""

    broker_events: int = 0
    other_events: int = 0
    seeds: list[int] = field(default_factory=list)
    stalls: int = 0
    reached: Counter[str] = field(default_factory=Counter)

    @property
    def events(self) -> int:
        return self.broker_events + self.other_events

    def __str__(self) -> str:
        lines = [
            f"{self.events} events with no difference, {self.broker_events} of them about a broker",
            f"seeds {self.seeds[0]} to {self.seeds[-1]}, of which {self.stalls} ended early in a stall",
            "partitions changed, by event and by rule:",
        ]
        return "\n".join(lines + [f"{count:8} {name}" for name, count in sorted(self.reached.items())])


class StallError(Exception):
    """A session ran out that was meant to last."""


def new_disk() -> list[uuid.UUID]:
    """Two directories, since a broker halts when its last one fails."""
    return [uuid.uuid4(), uuid.uuid4()]


@dataclass
class Ghost:
    id: int
    dirs: list[uuid.UUID] = field(default_factory=new_disk)
    failed: uuid.UUID | None = None
    epoch: int = -1
    fenced: bool = True
    stopped: bool = False  # its process has ended, so it must register before it can be unfenced
    in_session: bool = False

    @property
    def online(self) -> list[uuid.UUID]:
        return [directory for directory in self.dirs if directory != self.failed]


class Game:
    def __init__(self, controller: Controller, model: Model, tally: Tally):
        self.controller, self.call, self.log = controller, controller.call, controller.log
        self.setup, self.model, self.tally = controller.setup, model, tally
        self.dice = random.Random(model.seed)
        self.groups = [[next(controller.free_ids) for _ in range(GHOSTS_IN_GROUP)] for _ in range(GROUPS)]
        self.ghosts = {number: Ghost(number) for group in self.groups for number in group}
        self.topics: list[Topic] = []
        self.rows: list[Message] = []  # the controller's state, by the model's numbers
        self.renewed = time.monotonic()

    def play(self, done: Callable[[], bool]) -> None:
        self.create()
        last_event = self.tally.events + EVENTS_IN_GAME
        for round_number in itertools.count(1):
            for group in self.groups:
                self.renew_sessions()
                self.broker_event(group)
            self.partition_events()
            if done() or self.tally.events >= last_event:
                return
            if round_number % ROUNDS_BETWEEN_EXPIRIES == 0:
                self.end_sessions()

    def retire(self) -> None:
        """A ghost that stayed active would hold up the shutdowns of the next game."""
        for ghost in self.ghosts.values():
            ghost.fenced = True
        self.beat_all(self.ghosts.values())

    def create(self) -> None:
        for ghost in self.ghosts.values():
            self.send_registration(ghost, clean=False)
        for ghost in self.ghosts.values():
            self.renew_sessions()
            ghost.fenced = False
            self.beat(ghost)
        for group in self.groups:
            self.renew_sessions()
            entries = [self.draw_topic(group) for _ in range(TOPICS_IN_GROUP)]
            for result in self.call("CreateTopics", 7, Topics=entries, timeoutMs=60000)["Topics"]:
                self.read_log()
                accepted(f"creating {result['Name']}", result)
        for topic in self.topics:
            self.rows += self.log.topics[self.log.topic_ids[topic.name]].values()
        self.compare("the creation")

    def draw_topic(self, group: list[int]) -> Message:
        name = f"t{group[0]}.{len(self.topics)}"
        replicas = [replica_list(self.dice, group)]
        if self.dice.random() < 0.3:
            replicas.append(self.dice.sample(group, len(replicas[0])))
        min_isr, unclean = self.dice.choice((1, 2, 2, 3)), self.dice.random() < 0.25
        numbers = self.model.add_topic(name, replicas, min_isr, unclean)
        self.topics.append(Topic(name, group, numbers, min_isr, unclean))
        settings = (
            setting_of(Event("set-min-isr", value=min_isr)),
            setting_of(Event("set-unclean", value=unclean)),
        )
        return {
            "Name": name,
            "NumPartitions": -1,
            "ReplicationFactor": -1,
            "Configs": [{"Name": key, "Value": value} for key, value in settings],
            "Assignments": [{"PartitionIndex": i, "BrokerIds": ids} for i, ids in enumerate(replicas)],
        }

    # Comparing

    def read_log(self, fenced: Sequence[int] = ()) -> None:
        """`fenced` are the ghosts that the last request should have fenced."""
        if self.read_fenced() != list(fenced):
            raise StallError

    def read_fenced(self) -> list[int]:
        self.log.catch_up()
        fenced, self.log.fenced = self.log.fenced, []
        return [number for number in fenced if number in self.ghosts]

    def agree(self) -> bool:
        return [row["View"] for row in self.rows] == self.model.views

    def compare(self, last: object) -> None:
        if self.setup.periodic:
            self.model.play((Event("periodic-unclean"), range(len(self.rows))))

            def caught_up() -> bool:
                self.renew_sessions()
                self.read_log()
                return self.agree()

            with contextlib.suppress(LabError):
                until("the periodic election", caught_up, pause=0.002)
        if not self.agree():
            number = next(n for n, row in enumerate(self.rows) if row["View"] != self.model.views[n])
            raise self.model.difference(number, self.rows[number]["View"], last)

    def check_broker_event(self, *steps: tuple[Event, Sequence[int]], fenced: Sequence[int] = ()) -> None:
        self.read_log(fenced)
        self.model.play(*steps)
        self.compare(steps[0][0])
        self.tally.broker_events += 1

    def everywhere(self, kind: str, ghost: Ghost) -> tuple[Event, Sequence[int]]:
        return Event(kind, ghost.id), range(len(self.rows))

    # Sessions

    def beat(self, ghost: Ghost, **fields: object) -> Message:
        # The controller does not check how far a broker claims to have read.
        ask = {"BrokerId": ghost.id, "BrokerEpoch": ghost.epoch, "CurrentMetadataOffset": 1 << 60}
        ghost.in_session = self.setup.short_sessions
        return accepted(
            "a heartbeat", self.call("BrokerHeartbeat", 1, **ask, WantFence=ghost.fenced, **fields)
        )

    def beat_all(self, ghosts: Iterable[Ghost]) -> None:
        list(self.controller.pool.map(self.beat, ghosts))

    def renew_sessions(self) -> None:
        if time.monotonic() - self.renewed > SESSION_SECONDS / 4:
            self.renewed = time.monotonic()
            self.beat_all(ghost for ghost in self.ghosts.values() if ghost.in_session)

    def end_sessions(self) -> None:
        """The controller fences these ghosts once more, in an order of its own. That counts as no event."""
        ending = {ghost.id for ghost in self.ghosts.values() if ghost.fenced and ghost.in_session}
        for number in ending:
            self.ghosts[number].in_session = False

        def ended() -> bool:
            self.renew_sessions()
            for number in self.read_fenced():
                if number not in ending:
                    raise StallError
                ending.remove(number)
                self.model.play(self.everywhere("fence", self.ghosts[number]))
            return not ending

        until("the sessions of the fenced ghosts to end", ended, pause=0.02)
        self.compare("the end of the fenced ghosts' sessions")

    # Brokers

    def broker_event(self, group: list[int]) -> None:
        choices: list[tuple[tuple[Callable[[Ghost], None], Ghost], float]] = []
        for ghost in map(self.ghosts.__getitem__, group):
            directories = set(self.directories(ghost).values())
            runs, may_register = not ghost.stopped, ghost.fenced and not ghost.in_session
            weights = {
                self.fence: 1.5 * (not ghost.fenced),
                self.shut_down: 0.4 * (not ghost.fenced),
                self.fail_directory: 0.3 * (not ghost.fenced and not ghost.failed),
                self.unfence: (0.8 if ghost.in_session else 2) * (runs and ghost.fenced),
                self.register: (3 if ghost.stopped else 2) * may_register,
                self.report_disk: runs * (2 if directories - {UNASSIGNED, *ghost.dirs} else 0.4),
            }
            choices += [((act, ghost), weight) for act, weight in weights.items() if weight]
        if choices:
            act, ghost = weighted(self.dice, choices)
            act(ghost)

    def directories(self, ghost: Ghost) -> dict[int, uuid.UUID]:
        """Where the controller believes each of its replicas to be."""
        return {
            number: row["Directories"][row["Replicas"].index(ghost.id)]
            for number, row in enumerate(self.rows)
            if ghost.id in row["Replicas"]
        }

    def fence(self, ghost: Ghost) -> None:
        ghost.fenced = True
        self.beat(ghost)
        self.check_broker_event(self.everywhere("fence", ghost), fenced=[ghost.id])

    def shut_down(self, ghost: Ghost) -> None:
        """A leader must ask twice: once to hand its partitions over, and once to go."""

        def ask() -> bool:
            ghost.fenced = ghost.stopped = self.beat(ghost, WantShutDown=True)["ShouldShutDown"]
            ghost.in_session &= ghost.stopped  # any heartbeat in between would be the second request
            return ghost.stopped

        def ask_again() -> bool:
            # It may go once every active broker has said that it has read of the handover.
            self.beat_all(other for other in self.ghosts.values() if not other.fenced and other is not ghost)
            self.renew_sessions()
            return ask()

        if not ask():
            self.check_broker_event(self.everywhere("fence", ghost))
            until(f"ghost {ghost.id} to be let go", ask_again, pause=0.01)
        self.check_broker_event(self.everywhere("fence", ghost), fenced=[ghost.id])

    def unfence(self, ghost: Ghost) -> None:
        ghost.fenced = False
        self.beat(ghost)
        self.check_broker_event(self.everywhere("unfence", ghost))
        for number, directory in self.directories(ghost).items():
            view = self.model.views[number]
            is_next = ghost.id in (view.last_leader, *view.isr) and view.leader == NOBODY
            if is_next and not view.elr and directory not in (UNASSIGNED, *ghost.dirs):
                self.tally.reached["passed over for a new disk"] += 1

    def send_registration(self, ghost: Ghost, clean: bool) -> None:
        node = self.controller
        ask = registration(node.nodes.id, node.features, ghost.id, node.ghost_port, ghost.dirs)
        reply = self.call("BrokerRegistration", 4, **ask, PreviousBrokerEpoch=ghost.epoch if clean else -1)
        ghost.epoch = accepted(f"registering ghost {ghost.id}", reply)["BrokerEpoch"]
        ghost.failed, ghost.stopped = None, False

    def register(self, ghost: Ghost) -> None:
        kind = weighted(
            self.dice, {"register-clean": 1, "register-crashed": 2, "register-new-disk": 1}.items()
        )
        steps = [self.everywhere(kind, ghost)]
        if kind == "register-new-disk":
            ghost.dirs = new_disk()
            # The controller cannot miss the directory of a replica that never had one.
            unassigned = [n for n, directory in self.directories(ghost).items() if directory == UNASSIGNED]
            others = [n for n in range(len(self.rows)) if n not in unassigned]
            steps = [(Event(kind, ghost.id), others), (Event("register-crashed", ghost.id), unassigned)]
        self.send_registration(ghost, clean=kind == "register-clean")
        self.check_broker_event(*steps)

    def report_disk(self, ghost: Ghost) -> None:
        numbers = [n for n, directory in self.directories(ghost).items() if directory not in ghost.dirs]
        if not numbers:
            return
        places: dict[uuid.UUID, list[Message]] = defaultdict(list)
        for row in map(self.rows.__getitem__, numbers):
            entry = {"TopicId": row["TopicId"], "Partitions": [{"PartitionIndex": row["PartitionId"]}]}
            places[self.dice.choice(ghost.online)].append(entry)
        ask = [{"Id": directory, "Topics": topics} for directory, topics in places.items()]
        reply = self.call(
            "AssignReplicasToDirs", 0, BrokerId=ghost.id, BrokerEpoch=ghost.epoch, Directories=ask
        )
        accepted("reporting a disk", reply)
        self.check_broker_event((Event("report-disk", ghost.id), numbers))

    def fail_directory(self, ghost: Ghost) -> None:
        ghost.failed = self.dice.choice(ghost.dirs)
        numbers = [n for n, directory in self.directories(ghost).items() if directory == ghost.failed]
        self.beat(ghost, OfflineLogDirs=[ghost.failed])
        self.check_broker_event((Event("fail-directory", ghost.id), numbers))

    # Partitions

    def partition_events(self) -> None:
        """One event for each topic at most, so that their order cannot matter, and all are sent at once."""
        requests: dict[tuple[Callable[[list[Turn]], dict[int, int]], object], list[Turn]] = defaultdict(list)
        for topic in self.topics:
            number = self.dice.choice(topic.numbers)
            if not (event := self.draw_event(topic, number)):
                continue
            if event.kind in SETTINGS:
                requests[self.alter_configs, None].append((topic, number, event))
            elif event.kind.startswith("elect-"):
                requests[self.elect, event.kind].append((topic, number, event))
            elif event.kind.endswith("-isr"):
                requests[self.alter_isr, self.model.views[number].leader].append((topic, number, event))
            else:
                requests[self.reassign, None].append((topic, number, event))
        self.renew_sessions()
        replies = [self.controller.pool.submit(send, turns) for (send, _), turns in requests.items()]
        errors = {number: error for reply in replies for number, error in reply.result().items()}
        self.check_turns([turn for turns in requests.values() for turn in turns], errors)

    def check_turns(self, turns: list[Turn], errors: dict[int, int]) -> None:
        self.read_log()
        self.model.play(
            *((event, topic.numbers if event.kind in SETTINGS else [n]) for topic, n, event in turns)
        )
        for topic, number, event in turns:
            topic.note(event)
            if errors[number] not in (REFUSALS if number in self.model.refused else (0,)):
                raise self.model.difference(number, f"error code {errors[number]}", event)
        self.compare("the last event")
        self.tally.other_events += len(turns)

    def electable(self, number: int) -> set[int]:
        row = self.rows[number]
        return {
            broker
            for broker, directory in zip(row["Replicas"], row["Directories"], strict=True)
            if not self.ghosts[broker].fenced and directory in (UNASSIGNED, *self.ghosts[broker].online)
        }

    def draw_event(self, topic: Topic, number: int) -> Event | None:
        view, electable = self.model.views[number], self.electable(number)
        down = [broker for broker in topic.brokers if self.ghosts[broker].fenced]
        choices: list[tuple[Event | None, float]] = [*operator_events(self.dice, topic, view, down)]
        if view.leader == NOBODY:
            choices.append((None, 6))
        else:
            choices += [(Event("shrink-isr", b), 0.5) for b in view.isr if b != view.leader]
            for broker in view.replicas:
                if broker not in view.isr and (broker in electable or broker in down):
                    choices.append((Event("expand-isr", broker), 6 if broker in electable else 0.1))
        event = weighted(self.dice, choices)
        return None if event is None or self.meets_kafka_fault(topic, number, event) else event

    def meets_kafka_fault(self, topic: Topic, number: int, event: Event) -> bool:
        """The two faults that the model leaves out: see docs/development.md."""
        view = self.model.views[number]
        if event.kind == "set-min-isr":
            return len(topic.numbers) > 1 and any(self.model.views[n].elr for n in topic.numbers)
        # These would leave a last known leader that is not a replica.
        if event.kind == "cancel" and topic.unclean and self.model.keeps_elr:
            ends_offline = self.electable(number) <= set(view.adding)
            return ends_offline and (view.leader in view.adding or view.last_leader in view.adding)
        if event.kind == "reassign" and view.isr:
            return view.last_leader != NOBODY and view.last_leader not in event.target
        return False

    def errors_in(self, turns: list[Turn], results: list[Message]) -> dict[int, int]:
        """The controller answers in the order of the request."""
        return {number: result["ErrorCode"] for (_, number, _), result in zip(turns, results, strict=True)}

    def alter_configs(self, turns: list[Turn]) -> dict[int, int]:
        ask = [
            {"ResourceType": TOPIC, "ResourceName": topic.name, "Configs": [{"Name": key, "Value": value}]}
            for topic, _, event in turns
            for key, value in [setting_of(event)]
        ]
        for result in self.call("IncrementalAlterConfigs", 1, Resources=ask)["Responses"]:
            accepted(f"changing a setting of {result['ResourceName']}", result)
        return {number: 0 for _, number, _ in turns}

    def elect(self, turns: list[Turn]) -> dict[int, int]:
        ask = [{"Topic": topic.name, "Partitions": [topic.numbers.index(n)]} for topic, n, _ in turns]
        unclean = turns[0][2].kind == "elect-unclean"
        reply = accepted("electing", self.call("ElectLeaders", 2, ElectionType=unclean, TopicPartitions=ask))
        errors = self.errors_in(turns, [t["PartitionResult"][0] for t in reply["ReplicaElectionResults"]])
        return {number: 0 if error in NOBODY_ELECTED else error for number, error in errors.items()}

    def reassign(self, turns: list[Turn]) -> dict[int, int]:
        ask = [
            {
                "Name": topic.name,
                "Partitions": [{"PartitionIndex": topic.numbers.index(n), "Replicas": event.target or None}],
            }
            for topic, n, event in turns
        ]
        reply = accepted("reassigning", self.call("AlterPartitionReassignments", 0, Topics=ask))
        return self.errors_in(turns, [topic["Partitions"][0] for topic in reply["Responses"]])

    def alter_isr(self, turns: list[Turn]) -> dict[int, int]:
        ask = []
        for _, number, event in turns:
            row = self.rows[number]
            change = {key: row[key] for key in ("LeaderEpoch", "PartitionEpoch")}
            change |= {"PartitionIndex": row["PartitionId"], "NewIsr": sorted({*row["Isr"]} ^ {event.broker})}
            ask.append({"TopicId": row["TopicId"], "Partitions": [change]})
        leader = self.ghosts[self.model.views[turns[0][1]].leader]
        reply = self.call("AlterPartition", 2, BrokerId=leader.id, BrokerEpoch=leader.epoch, Topics=ask)
        errors = self.errors_in(
            turns, [t["Partitions"][0] for t in accepted("changing ISRs", reply)["Topics"]]
        )
        return {number: 0 if error == NEW_LEADER_ELECTED else error for number, error in errors.items()}


def rare_rules(controller: Controller) -> set[str]:
    """What a run must have reached to prove anything."""
    rules = {"elected unclean", "passed over for a new disk", "fail-directory", "cancel", "refused cancel"}
    if controller.keeps_elr:
        rules |= {"elected from-elr", "elected last-known-leader", "register-new-disk", "set-min-isr"}
    return rules | ({"periodic-unclean"} if controller.setup.periodic else set())


def prove(program: Path, setup: Setup, events: int, first_seed: int = 1) -> Tally:
    """Plays at least so many events, and on until the rare rules are reached. Raises DifferenceError."""
    tally = Tally()
    with running(setup) as controller:

        def enough() -> bool:
            return tally.events >= events and rare_rules(controller) <= set(tally.reached)

        while not enough():
            if tally.stalls > MOST_STALLS or tally.events > events + EVENTS_IN_GAME:
                missing = ", ".join(sorted(rare_rules(controller) - set(tally.reached))) or "none"
                raise LabError(f"the run did not finish; rules not reached: {missing}\n{tally}")
            tally.seeds.append(first_seed + len(tally.seeds))
            with Model(program, setup.shape, controller.keeps_elr, tally.seeds[-1]) as model:
                model.reached = tally.reached
                game = Game(controller, model, tally)
                try:
                    game.play(enough)
                except StallError:
                    tally.stalls += 1
                game.retire()
    return tally
