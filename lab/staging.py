"""Plays a story on a healthy cluster, and reads what its disks then hold."""

from __future__ import annotations

import itertools
import signal

from lab import disks
from lab.cluster import Cluster, accepted
from lab.records import Partition, Record, read_log, write_records
from lab.story import SPARED, VICTIMS, Event, Story, Verb
from lab.wait import until
from lab.wire import Message

GROUP = "readers"
MOVING = "moving"
UNCLEAN = "unclean.leader.election.enable"
TOPICS = {"safe": (3, 2), "loose": (3, 1), "thin": (2, 1)}  # replicas, min ISR

Logs = dict[Partition, dict[int, list[Record]]]  # each partition's log on each broker that has records of it


class Staging:
    """The victims hold every order of replicas. Each method returns once Kafka has done all that follows."""

    def __init__(self, cluster: Cluster, story: Story):
        self.cluster, self.story = cluster, story
        self.lost: list[int] = []
        self.empty: list[int] = []
        self.failed: list[int] = []  # those with a failed directory
        self.read_by_group: dict[Partition, list[Record]] = {}
        self.writes, self.marks = itertools.count(), itertools.count()

        self.min_isr = {topic: least for topic, (_, least) in TOPICS.items()}
        self.replicas = {
            topic: [list(order) for order in itertools.permutations(VICTIMS, factor)]
            for topic, (factor, _) in TOPICS.items()
        }
        for target in story.brokers(Verb.CRASH_AS_TARGET):
            others = [victim for victim in VICTIMS if victim != target]
            self.replicas[MOVING], self.min_isr[MOVING] = [others, others[::-1]] * 3, 1
        self.partitions = [(topic, i) for topic, lists in self.replicas.items() for i in range(len(lists))]

    def prepare(self) -> None:
        for broker in self.story.brokers(Verb.FAIL_DIRECTORY):
            self.cluster.kill(broker, how=signal.SIGTERM)
            disks.add_directory(self.cluster, broker)
            self.cluster.start(broker)
            failing = self.in_failing_directory(broker)
            disks.place(self.cluster, broker, self.cluster.data(broker), self.partitions)
            disks.place(self.cluster, broker, disks.second_directory(self.cluster, broker), failing)
        unclean = {UNCLEAN: "true"} if self.story.unclean else {}
        for topic, lists in self.replicas.items():
            self.cluster.create(topic, lists, min_insync_replicas=self.min_isr[topic], **unclean)
        self.settle()

    def in_failing_directory(self, broker: int) -> list[Partition]:
        held = [(topic, i) for topic, i in self.partitions if broker in self.replicas[topic][i]]
        return self.story.dice("directory").sample(held, len(held) * 2 // 3)

    def rows(self) -> dict[Partition, Message]:
        topics = self.cluster.topics(SPARED)
        return {(topic, index): topics[topic][index] for topic, index in self.partitions}

    def logs(self) -> Logs:
        def read(broker: int, partition: Partition) -> list[Record]:
            directories = [self.cluster.data(broker), disks.second_directory(self.cluster, broker)]
            return read_log(directories, partition)

        return {p: {b: log for b in self.cluster.brokers if (log := read(b, p))} for p in self.partitions}

    def settle(self) -> None:
        """Waits for the elections that are due, and until each replica that can get in sync has done so."""

        def at_rest(row: Message) -> bool:
            live = set(row["ReplicaNodes"]) & set(self.cluster.live)
            offline = live & set(row["OfflineReplicas"])
            # A broker with a new disk shows as offline until it has reported that disk.
            return offline <= set(self.failed) and (
                row["LeaderId"] < 0 or set(row["IsrNodes"]) == live - offline
            )

        for _ in range(2):  # a report of a disk can make an election due
            # The controller works in order, so a broker that sees a new topic has seen all before it.
            self.cluster.create(f"mark-{next(self.marks)}", [[SPARED]])
            self.cluster.wait_for_all("the replicas to come to rest", at_rest)

    def play(self, event: Event) -> None:
        broker = event.broker
        match event.verb:
            case Verb.WRITE:
                self.write()
            case Verb.COMMIT | Verb.COMMIT_NO_EPOCH:
                self.commit(with_epoch=event.verb is Verb.COMMIT)
            case Verb.STOP:
                self.stop(broker)
            case Verb.CRASH:
                self.stop(broker, signal.SIGKILL)
            case Verb.CRASH_AS_TARGET:
                self.crash_as_target(broker)
            case Verb.FAIL_DIRECTORY:
                self.fail_directory(broker)
            case Verb.WIPE | Verb.LOSE:
                self.cluster.format(broker)
                (self.empty if event.verb is Verb.WIPE else self.lost).append(broker)
            case Verb.START:
                self.start(broker)
            case Verb.RECONNECT:
                self.reconnect(broker)

    def write(self) -> None:
        """To each partition that takes writes. The values tell one write from another."""
        number = next(self.writes)
        for partition, row in self.rows().items():
            if row["LeaderId"] >= 0 and len(row["IsrNodes"]) >= self.min_isr[partition[0]]:
                count = self.story.dice((number, partition)).randint(10, 99)
                write_records(self.cluster, partition, [b"%d.%d" % (number, i) for i in range(count)])

    def commit(self, with_epoch: bool) -> None:
        """A group reads all that has a leader, and stops."""
        logs = self.logs()
        for partition, row in self.rows().items():
            if log := logs[partition].get(row["LeaderId"]):
                self.cluster.commit(GROUP, *partition, len(log), log[-1].epoch if with_epoch else -1)
                self.read_by_group[partition] = log

    def stop(self, broker: int, how: int = signal.SIGTERM) -> None:
        self.cluster.kill(broker, how=how)
        self.settle()

    def start(self, *brokers: int) -> None:
        self.cluster.start(*brokers)
        self.settle()

    def reconnect(self, broker: int) -> None:
        """KRaft elects an empty broker as it joins only if its disk is reported first, which is a race.
        Joining again decides it. ZooKeeper has no such race."""
        if self.cluster.controllers:
            self.cluster.freeze(broker)
            self.cluster.resume(broker)
            self.settle()

    def crash_as_target(self, broker: int) -> None:
        """The broker gets the first place in each list, and dies before it has copied anything."""
        lists = self.replicas[MOVING]
        seconds = [second for second in [*lists[0], SPARED] for _ in range(2)]
        moves = [{"PartitionIndex": i, "Replicas": [broker, second]} for i, second in enumerate(seconds)]
        self.cluster.pause(broker)  # ZooKeeper refuses a target that it knows to be dead
        reply = self.cluster.admin(
            "AlterPartitionReassignments", 0, Topics=[{"Name": MOVING, "Partitions": moves}]
        )
        for result in accepted("reassigning", reply)["Responses"][0]["Partitions"]:
            accepted("reassigning", result)
        self.stop(broker, signal.SIGKILL)

    def fail_directory(self, broker: int) -> None:
        disks.fail_directory(self.cluster, broker)
        self.failed.append(broker)

        def noticed() -> bool:
            rows = self.rows()
            return all(broker in rows[p]["OfflineReplicas"] for p in self.in_failing_directory(broker))

        until(f"the directory of broker {broker} to fail", noticed)
        self.settle()
