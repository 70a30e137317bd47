"""`make storm`: random outages. kmedic's advice is followed blindly, and no record that a surviving disk
held may be lost, unless a choice said so."""

from __future__ import annotations

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from enum import Enum
from pathlib import Path

from lab.cluster import Cluster
from lab.heal import heal, is_spoilt
from lab.oncall import Document, Oncall, StormError, can_take, require
from lab.records import Partition, Record, write_records
from lab.shape import KRAFT_3_9, STANDARD, ZOOKEEPER_3_9, Shape
from lab.staging import GROUP, Logs, Staging
from lab.story import Event, Story, Verb, draw_story
from lab.wait import LabError

SHAPES = {shape.name: shape for shape in (STANDARD, KRAFT_3_9, ZOOKEEPER_3_9)}

Held = set[tuple[Partition, Record]]


class Hazard(Enum):
    """What an outage was seen to have. A story only aims at these."""

    LATE_WRITES = "writes on an empty leader"
    FAILED_DIRECTORY = "a failed log directory"
    REASSIGNMENT = "a reassignment under way"
    UNCLEAN_ELECTION = "unclean election on, and a leader that lacks records"
    GROUP_PAST_TRUNCATION = "a group past a truncation"
    APPLY = "recover --apply"


def held(logs: Logs) -> Held:
    return {(p, record) for p, copies in logs.items() for log in copies.values() for record in log}


def diverge(logs: list[list[Record]]) -> bool:
    """Whether no log has all the records of the others."""
    longest: list[Record] = max(logs, key=len, default=[])
    return any(log != longest[: len(log)] for log in logs)


def have_diverged(logs: Logs) -> bool:
    return any(diverge(list(copies.values())) for copies in logs.values())


def name(partition: Partition) -> str:
    return f"{partition[0]}-{partition[1]}"


def counted(records: Held) -> str:
    partitions = [partition for partition, _ in records]
    return ", ".join(f"{partitions.count(p)} of {name(p)}" for p in sorted(set(partitions)))


def loss_of(option: Document, logs: Logs, disputed: set[Partition], given_up: Held) -> Held:
    """The records that an option says it loses, beyond those that earlier choices have given up.

    Fails if the disks show that this cannot be all.
    """
    loss: Held = set()
    for partition in disputed & logs.keys():
        said = {
            e["broker"]: e["records"] for e in option["erases"] if (e["topic"], e["partition"]) == partition
        }
        spared = [
            log
            for broker, log in logs[partition].items()
            if broker not in said and (partition, log[-1]) not in given_up
        ]
        require(
            not diverge(spared), f"{option['title']!r} cannot keep all that it spares of {name(partition)}"
        )
        kept = set(max(spared, key=len, default=[]))
        for broker, count in said.items():
            erased = set(logs[partition].get(broker, [])) - kept
            require(
                count is None or len(erased) <= count,
                f"{option['title']!r} erases {len(erased)} of {name(partition)} on {broker}, not {count}",
            )
            loss |= {(partition, record) for record in erased}
    return loss - given_up


class Storm:
    """One outage on a healthy cluster, which it leaves in need of `heal`."""

    def __init__(self, binary: Path, home: Path, cluster: Cluster, story: Story, say: Callable[[str], None]):
        self.cluster, self.story, self.say = cluster, story, say
        self.staging = Staging(cluster, story)
        self.oncall = Oncall(binary, home, self.staging, self.choose, self.note)
        self.began = time.monotonic()
        self.notes: list[str] = []
        self.hazards: set[Hazard] = set()
        self.surviving: Held = set()  # when `recover` is first asked
        self.given_up: Held = set()
        self.choices = 0

    def run(self) -> None:
        """Raises StormError, with all that is needed to understand a failure."""
        try:
            self.staging.prepare()
            for event in self.story.events:
                self.play(event)
            self.take_stock()
            self.oncall.follow()
            self.judge_records()
            self.judge_group()
            self.judge_health()
        except (LabError, OSError, subprocess.TimeoutExpired) as error:
            raise StormError(self.account(error)) from error
        self.saw(Hazard.APPLY, self.oncall.reviews)

    def saw(self, hazard: Hazard, evidence: object) -> None:
        if evidence:
            self.hazards.add(hazard)

    def note(self, deed: str) -> None:
        gone = len(self.surviving - held(self.staging.logs())) if self.surviving else 0
        self.notes.append(f"{time.monotonic() - self.began:5.1f} s  {deed}" + f" ({gone} gone)" * bool(gone))
        self.say(self.notes[-1])

    def play(self, event: Event) -> None:
        if event.verb is Verb.START:
            self.start_unasked(event.broker)
        else:
            self.staging.play(event)
        self.note(str(event))

    def start_unasked(self, broker: int) -> None:
        """A start that `whatif` calls safe must erase nothing, and leave nothing to be erased later."""
        before, doomed = held(self.staging.logs()), self.doomed()
        safe = self.oncall.calls_safe(broker)
        self.staging.start(broker)
        harmed = (before - held(self.staging.logs())) | (self.doomed() - doomed)
        require(not (safe and harmed), f"starting {broker} was called safe, and harms {counted(harmed)}")

    def doomed(self) -> Held:
        """The records that their partition's leader lacks."""
        logs, rows = self.staging.logs(), self.staging.rows()
        led = {p: copies for p, copies in logs.items() if rows[p]["LeaderId"] >= 0}
        return held(led) - {(p, r) for p, copies in led.items() for r in copies.get(rows[p]["LeaderId"], [])}

    def take_stock(self) -> None:
        logs, rows = self.staging.logs(), self.staging.rows()
        self.saw(Hazard.LATE_WRITES, have_diverged(logs))
        offline = {broker for row in rows.values() for broker in row["OfflineReplicas"]}
        self.saw(Hazard.FAILED_DIRECTORY, offline & set(self.cluster.live))
        self.saw(Hazard.REASSIGNMENT, self.cluster.moves())
        self.saw(Hazard.UNCLEAN_ELECTION, self.story.unclean and self.doomed())
        self.note("ask recover")
        self.surviving = held(logs)

    def choose(self, options: list[Document]) -> Document:
        """Holds each option's loss against the disks. Takes one that loses nothing, or else any.

        kmedic cannot read a dead broker's disk, so an option may name more than it will lose. While no logs
        have diverged, some order keeps everything: then the first option is taken, and nothing is given up.
        """
        require(len(options) > 1, "a choice has only one option")
        require(options := list(filter(can_take, options)), "every option needs a repair or a new broker")
        logs = self.staging.logs()
        disputed = {(e["topic"], e["partition"]) for option in options for e in option["erases"]}
        losses = [loss_of(option, logs, disputed, self.given_up) for option in options]
        harmless = [i for i, loss in enumerate(losses) if not loss]
        self.choices += 1
        if not harmless and not have_diverged(logs):
            return options[0]
        taken = self.story.dice(("choice", self.choices - 1)).choice(harmless or range(len(options)))
        self.given_up |= losses[taken]
        return options[taken]

    def judge_records(self) -> None:
        """Every replica must hold the same records, and among them all that survived."""
        self.staging.settle()
        logs = self.staging.logs()
        for partition, row in self.staging.rows().items():
            logs[partition] = {broker: logs[partition].get(broker, []) for broker in row["ReplicaNodes"]}
            copies = list(logs[partition].values())
            require(all(copy == copies[0] for copy in copies), f"the replicas of {name(partition)} differ")
        lost = self.surviving - held(logs) - self.given_up
        require(not lost, f"lost, and no choice said so: {counted(lost)}")

    def judge_group(self) -> None:
        """The group must skip no new record, and read nothing twice from a log that was not truncated."""
        logs, rows = self.staging.logs(), self.staging.rows()
        for partition, read in self.staging.read_by_group.items():
            still_there = len(set(read) & set(logs[partition].get(rows[partition]["LeaderId"], [])))
            truncated = still_there < len(read)
            offset = self.cluster.committed(GROUP, *partition)
            require(
                0 <= offset <= still_there if truncated else offset == still_there,
                f"{GROUP} is at {offset} on {name(partition)}, where {still_there} of {len(read)} are left",
            )
            self.saw(Hazard.GROUP_PAST_TRUNCATION, truncated)

    def judge_health(self) -> None:
        require(not self.cluster.moves(), "a reassignment is still under way")
        require(not self.cluster.throttles(), "a throttle is left")
        sound = len(self.cluster.live) - len(self.staging.failed)
        for (topic, index), row in self.staging.rows().items():
            factor = min(len(self.staging.replicas[topic][index]), sound)
            whole = len(row["IsrNodes"]) == len(row["ReplicaNodes"]) >= factor
            require(whole and row["LeaderId"] >= 0, f"{topic}-{index} lacks a leader or replicas in sync")
            write_records(self.cluster, (topic, index), [b"recovered"])

    def account(self, error: Exception) -> str:
        lines = [f"Seed {self.story.seed} on {self.cluster.shape.name}: {error}", f"The story: {self.story}"]
        lines += ["What was done:", *self.notes, "The last steps of recover:"]
        lines += [f"  {json.dumps(step)}" for step in self.oncall.last_steps]
        lines.append("The partitions, with each log as broker: records@last epoch:")
        try:
            logs = self.staging.logs()
            for partition, row in self.staging.rows().items():
                copies = ", ".join(f"{b}: {len(log)}@{log[-1].epoch}" for b, log in logs[partition].items())
                lines.append(
                    f"  {name(partition):<9} leader {row['LeaderId']:>2}  replicas {row['ReplicaNodes']}"
                    f"  ISR {row['IsrNodes']}  offline {row['OfflineReplicas']}  {copies}"
                )
        except (OSError, KeyError) as unread:
            lines.append(f"  not read: {unread!r}")
        return "\n".join(lines)

    def summary(self) -> str:
        kept = self.surviving & held(self.staging.logs())
        hazards = "".join(f"; {hazard.value}" for hazard in Hazard if hazard in self.hazards)
        return f"kept {len(kept)} of {len(self.surviving)} surviving records{hazards}"


def passes(binary: Path, cluster: Cluster, seed: int) -> bool:
    story = draw_story(seed)
    print(f"Seed {seed}: {story}", flush=True)
    with tempfile.TemporaryDirectory(dir=cluster.dir) as home:
        storm = Storm(binary, Path(home), cluster, story, lambda line: print(line, flush=True))
        try:
            storm.run()
        except StormError as error:
            print(f"FAILED {error}\n", flush=True)
            return False
    print(f"Seed {seed} passed: {storm.summary()}\n", flush=True)
    return True


def failing_seeds(binary: Path, shape: Shape, seeds: list[int]) -> list[int]:
    """The seeds share a cluster for as long as it heals."""
    failed, left = [], list(seeds)
    while left:
        with Cluster(shape) as cluster:
            while True:
                seed = left.pop(0)
                if not passes(binary, cluster, seed):
                    failed.append(seed)
                if not left or is_spoilt(cluster):
                    break
                try:
                    heal(cluster)
                except (LabError, OSError) as error:
                    print(f"Replacing a cluster that did not heal: {error}", flush=True)
                    break
    return failed


def seeds(word: str) -> list[int]:
    """One seed, or a range such as 1-20."""
    first, dash, last = word.partition("-")
    if not (found := list(range(int(first), int(last if dash else first) + 1))):
        raise ValueError(word)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m lab.storm", description=__doc__)
    parser.add_argument("binary", type=Path, help="the kmedic to run")
    parser.add_argument("seeds", nargs="+", type=seeds, help="numbers, or ranges such as 1-20")
    parser.add_argument("--shape", choices=SHAPES, default=STANDARD.name)
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} is not built: run make")
    chosen = [seed for some in options.seeds for seed in some]

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        failed = failing_seeds(options.binary.resolve(), SHAPES[options.shape], chosen)
    except (LabError, OSError) as error:
        print(f"The lab stopped: {error}", file=sys.stderr)
        return 1
    if failed:
        print(
            f'To repeat the failures: make storm SEEDS="{" ".join(map(str, failed))}" SHAPE={options.shape}'
        )
    print(f"{len(chosen) - len(failed)} passed, {len(failed)} failed")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
