"""An operator who does whatever `kmedic recover` says, and thinks of nothing else."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lab.cluster import TOPIC
from lab.staging import UNCLEAN, Staging
from lab.story import SPARED
from lab.wait import LabError, until

Document = dict[str, Any]

MOST_STEPS = 40
PATIENCE = 120  # seconds, and only a failure waits so long
SIGNATURE = ("--approved-by", "data-owner", "--reason", "a random outage")


class StormError(LabError):
    """kmedic did or said something wrong."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise StormError(fault)


def ids(brokers: list[int]) -> str:
    return ",".join(map(str, brokers))


def switches_unclean_off(step: Document) -> bool:
    return bool(step["title"].startswith("Switch off unclean election"))


def can_take(option: Document) -> bool:
    """This operator repairs no disk, and gives up no broker that can start."""
    return all(s["do"] != "wait" or not s["needs_person"] or switches_unclean_off(s) for s in option["steps"])


class Oncall:
    """`choose` gets the options of a choice, and returns one. `note` gets a line for each thing done."""

    def __init__(
        self,
        binary: Path,
        home: Path,
        staging: Staging,
        choose: Callable[[list[Document]], Document],
        note: Callable[[str], None],
    ):
        self.home, self.staging, self.choose, self.note = home, staging, choose, note
        self.program = [str(binary), "-b", staging.cluster.address(SPARED)]
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("KMEDIC_")}
        self.env |= {f"XDG_{kind.upper()}_HOME": str(home / kind) for kind in ("state", "config", "data")}
        self.last_steps: list[Document] = []
        self.reviews = 0

    def run(self, *args: object, statuses: tuple[int, ...] = (0,)) -> str:
        words = list(map(str, args))
        done = subprocess.run(
            [*self.program, *words],
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        said = done.stdout + done.stderr
        require(done.returncode in statuses, f"{' '.join(words)} exited {done.returncode}:\n{said}")
        return done.stdout

    def told(self, flag: str, brokers: list[int]) -> list[str]:
        return [flag, ids(brokers)] if brokers else []

    def recover(self) -> list[str]:
        """The command, with what the operator knows of the disks."""
        return ["recover", *self.told("--lost", self.staging.lost), *self.told("--empty", self.staging.empty)]

    def calls_safe(self, broker: int) -> bool:
        """Whether `whatif` says that starting it is safe."""
        empty = self.told("--empty", self.staging.empty)
        answer = self.run("whatif", "--start", broker, *empty, "--json", statuses=(0, 3))
        return json.loads(answer)["safe"] is True

    def steps(self) -> list[Document]:
        self.last_steps = json.loads(self.run(*self.recover(), "--json"))["steps"]
        return self.last_steps

    def follow(self) -> None:
        """Does the first step and asks again, until none is left."""
        for _ in range(MOST_STEPS):
            if not (steps := self.steps()):
                return
            if steps[0]["do"] == "plan" and self.staging.story.applies:
                self.apply_review()
            else:
                self.do(steps[0])
        raise StormError(f"not recovered in {MOST_STEPS} steps")

    def do(self, step: Document) -> None:
        if step["do"] == "start":
            require(not set(step["brokers"]) & set(self.staging.lost), "a lost broker is to be started")
            require(
                not set(step["brokers"]) & set(self.staging.cluster.live), "a running broker is to be started"
            )
            self.staging.start(*step["brokers"])
            self.note(f"start {ids(step['brokers'])}")
        elif step["do"] == "stop":
            require(set(step["brokers"]) <= set(self.staging.cluster.live), "a dead broker is to be stopped")
            for broker in step["brokers"]:
                self.staging.stop(broker)
            self.note(f"stop {ids(step['brokers'])}")
        elif step["do"] == "plan":
            self.apply_plan(step["arguments"])
        elif step["do"] == "choose":
            option = self.choose(step["options"])
            self.note(f"choose: {option['title']}")
            for inner in option["steps"]:
                if inner["forecast"]:
                    break
                self.do(inner)
        elif switches_unclean_off(step):
            for topic in sorted({partition["topic"] for partition in step["partitions"]}):
                self.staging.cluster.set_config(TOPIC, topic, UNCLEAN, "false")
            self.note("switch off unclean election")
        else:
            require(step["do"] == "wait", f"a step of the unknown kind {step['do']!r}")
            until(f"the end of: {step['title']}", lambda: self.has_passed(step), pause=0.3)
            self.note(f"wait: {step['title']}")

    def has_passed(self, step: Document) -> bool:
        return [first["title"] for first in self.steps()[:1]] != [step["title"]]

    def apply_plan(self, arguments: list[str]) -> None:
        path = self.home / "plan.json"
        path.unlink(missing_ok=True)
        self.run("plan", *arguments, "-o", path)
        self.run("apply", path, "--confirm", json.loads(path.read_text())["confirm"], *SIGNATURE)
        self.note(f"plan {' '.join(arguments)}")

    def apply_review(self) -> None:
        """Confirms the next review of `recover --apply`, and does the stops and starts that it waits for."""
        command = [*self.recover(), "--apply", "--json"]
        asked = json.loads(self.run(*command, statuses=(3,)))
        require(asked["review"], f"recover --apply has no review for the next plan: {asked}")
        phrase = asked["review"]["confirm"]
        self.note(f"confirm: {phrase}")
        self.reviews += 1

        result, progress = self.home / "result.json", self.home / "progress.txt"
        with result.open("w") as stdout, progress.open("w") as stderr, progress.open() as said:
            process = subprocess.Popen(
                [*self.program, *command, "--confirm", phrase, *SIGNATURE],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
            unanswered = ""

            def ended() -> bool:
                nonlocal unanswered
                unanswered += said.read()
                for step in self.steps()[:1]:
                    if step["do"] in ("stop", "start") and step["title"] in unanswered:
                        unanswered = ""
                        self.do(step)
                return process.poll() is not None

            try:
                until("recover --apply to end", ended, PATIENCE, pause=0.3)
            except LabError as error:
                raise StormError(f"{error}\n{progress.read_text()}") from None
            finally:
                process.kill()
                process.wait()

        ending = json.loads(result.read_text())
        asks_more = ending.get("review") or ending.get("step", {}).get("do") == "choose"
        said_in_all = progress.read_text() + result.read_text()
        require(
            process.returncode in ((3, 4) if asks_more else (0,)),
            f"recover --apply exited {process.returncode}:\n{said_in_all}",
        )
        self.note(f"applied: {' | '.join(plan['summary'] for plan in ending['plans'])}")
