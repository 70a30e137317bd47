"""Plays seeded random events to a ZooKeeper cluster of real brokers, and to the model.

Real followers join the ISR by themselves. So after each event the model's followers do too, and the cluster
must then come to the model's state.
"""

from __future__ import annotations

import random
import signal
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from lab.cluster import TOPIC, Cluster, accepted
from lab.proof.choices import SETTINGS, Topic, operator_events, replica_list, setting_of, weighted
from lab.proof.model import NOBODY, Event, Model, View
from lab.wait import LabError, RefusedError, until

TOPICS = 10
REQUESTS_BETWEEN_BROKER_EVENTS = 8


class Game:
    def __init__(self, cluster: Cluster, model: Model):
        self.cluster, self.model, self.dice = cluster, model, random.Random(model.seed)
        self.events = 0
        self.topics = [self.create(f"t{i}") for i in range(TOPICS)]

    def create(self, name: str) -> Topic:
        # The last broker is the controller, and never fails. Only a reassignment gives it replicas.
        replicas = [replica_list(self.dice, self.cluster.brokers)]
        replicas = [[b for b in replicas[0] if b != self.cluster.brokers[-1]] or self.cluster.brokers[:1]]
        unclean = self.dice.random() < 0.3
        self.cluster.create(name, replicas, unclean_leader_election_enable=str(unclean).lower())
        return Topic(name, self.cluster.brokers, self.model.add_topic(name, replicas, 1, unclean), 1, unclean)

    def play(self) -> None:
        cluster = self.cluster
        first, second, third = self.dice.sample(cluster.brokers[:-1], 3)

        def start_empty(broker: int) -> None:
            cluster.format(broker)
            cluster.start(broker)

        script: list[tuple[Callable[[int], None], int, list[str]]] = [
            (cluster.freeze, first, ["fence"]),
            (lambda broker: cluster.kill(broker, how=signal.SIGTERM), second, ["fence"]),
            (cluster.freeze, third, ["fence"]),
            (cluster.resume, first, ["register-crashed", "unfence"]),
            (start_empty, second, ["register-new-disk", "unfence"]),
            (cluster.resume, third, ["register-crashed", "unfence"]),
        ]
        for act, broker, kinds in script:
            act(broker)
            for kind in kinds:
                self.model.play((Event(kind, broker), range(TOPICS)))
            self.compare(Event(kinds[-1], broker))
            for _ in range(REQUESTS_BETWEEN_BROKER_EVENTS):
                self.request(self.dice.choice(self.topics))

    def request(self, topic: Topic) -> None:
        (number,) = topic.numbers
        down = set(self.cluster.brokers) - set(self.cluster.live)
        event = weighted(self.dice, operator_events(self.dice, topic, self.model.views[number], down))
        refusal = None
        try:
            self.send(topic, event)
        except RefusedError as error:
            refusal = error
        topic.note(event)
        self.model.play((event, [number]))
        if bool(refusal) != bool(self.model.refused):
            raise self.model.difference(number, refusal or "accepted", event)
        self.compare(event)

    def send(self, topic: Topic, event: Event) -> None:
        if event.kind in SETTINGS:
            self.cluster.set_config(TOPIC, topic.name, *setting_of(event))
        elif event.kind.startswith("elect-"):
            ask = [{"Topic": topic.name, "Partitions": [0]}]
            unclean = event.kind == "elect-unclean"
            accepted(
                "electing", self.cluster.admin("ElectLeaders", 2, ElectionType=unclean, TopicPartitions=ask)
            )
        else:
            self.cluster.reassign(topic.name, 0, list(event.target) or None)

    def views(self) -> list[View]:
        reply = accepted("listing reassignments", self.cluster.admin("ListPartitionReassignments", 0))
        moves = {topic["Name"]: topic["Partitions"][0] for topic in reply["Topics"]}
        topics = self.cluster.topics(self.cluster.brokers[-1])
        views = []
        for topic in self.topics:
            row, move = topics[topic.name][0], moves.get(topic.name, {})
            changing = move.get("AddingReplicas", ()), move.get("RemovingReplicas", ())
            views.append(
                View.of(row["LeaderId"], NOBODY, row["ReplicaNodes"], *changing, row["IsrNodes"], ())
            )
        return views

    def compare(self, last: Event) -> None:
        for broker in self.cluster.live:
            behind = [
                number
                for number, view in enumerate(self.model.views)
                if view.leader != NOBODY and broker in view.replicas and broker not in view.isr
            ]
            self.model.play((Event("expand-isr", broker), behind))
        try:
            until("the model's state", lambda: self.views() == self.model.views)
        except LabError:
            for number, view in enumerate(self.views()):
                if view != self.model.views[number]:
                    raise self.model.difference(number, view, last) from None
        self.events += 1


def prove(program: Path, cluster: Cluster, seed: int) -> tuple[int, Counter[str]]:
    """How many events were played, and what they reached. Raises DifferenceError."""
    with Model(program, cluster.shape, False, seed) as model:
        game = Game(cluster, model)
        game.play()
        return game.events, model.reached
