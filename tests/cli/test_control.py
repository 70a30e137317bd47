"""`control`, on journals alone."""

import json
import time

import pytest

from support.product import BAD_INPUT, FAILED, REFUSED, ROOT


@pytest.fixture
def journal(kmedic):
    """That of a move whose runner has died."""
    plan = kmedic.plan("evacuate", "--broker", 1, "--from", ROOT / "tests" / "screen" / "outage.jsonl")
    stamp = {"format": 1, "at": int(time.time() * 1000), "user": "ana", "plan": plan["id"]}
    path = kmedic.state_dir / plan["cluster_id"] / "journal.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(stamp | {"type": "confirmed", "document": plan}) + "\n")
    return path


def orders(journal):
    return [
        (entry["order"], entry.get("rate")) for entry in map(json.loads, journal.read_text().splitlines()[1:])
    ]


def test_with_no_moving_plan_it_is_refused(kmedic):
    assert "no plan is moving" in kmedic.json("control", "pause", status=REFUSED)["error"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "needs a command"),
        (["paus"], "'pause'"),
        (["pause", "now"], "takes nothing more"),
        (["throttle"], "needs a rate"),
        (["throttle", "0"], "rate"),
        (["throttle", "fast"], "not a rate"),
    ],
)
def test_a_mistake_is_named_and_gives_no_order(kmedic, journal, words, cause):
    assert cause in kmedic.run("control", *words, status=BAD_INPUT).stderr
    assert orders(journal) == []


def test_an_interrupted_plan_keeps_its_orders_for_resume(kmedic, journal):
    answer = kmedic.json("control", "throttle", "20MB")
    assert (answer["taken_up"], answer["state"]) == (False, "interrupted")
    assert (
        "waits for 'kmedic resume'" in kmedic.run("control", "cancel", "--confirm", "cancel the move").stdout
    )
    assert orders(journal) == [("throttle", 20_000_000), ("cancel", None)]


def test_no_order_unconfirmed_read_only_or_to_a_guessed_cluster(kmedic, journal, closed_port):
    kmedic.run("control", "cancel", status=REFUSED)
    kmedic.run("control", "cancel", "--confirm", "yes", status=REFUSED)
    kmedic.run("control", "pause", "--read-only", status=REFUSED)
    kmedic.run("control", "pause", "--cluster-id", "another", status=REFUSED)
    assert "--cluster-id" in kmedic.run("control", "pause", "-b", closed_port, status=FAILED).stderr
    assert orders(journal) == []


def test_a_secret_that_cannot_be_had_does_not_lock_the_journal(kmedic, journal, closed_port):
    asked = kmedic.home / "asked"
    kmedic.aim(closed_port, "-Xsecurity.protocol=SASL_SSL", "-Xsasl.mechanism=PLAIN", "-Xsasl.username=ana")
    kmedic.source.append(f"-Xsasl.password=${{command:touch {asked}; false}}")
    for command in (["report"], ["history"], ["control", "pause"]):
        kmedic.run(*command, "--cluster-id", journal.parent.name)
    assert not asked.exists()

    seen = {"cluster_id": journal.parent.name, "addresses": [closed_port]}
    (kmedic.state_dir / "addresses.jsonl").write_text(json.dumps(seen) + "\n")
    for command in ("report", "history"):
        done = kmedic.run(command)
        assert "evacuate" in done.stdout
        assert "the journal alone: -X: sasl.password: the command exited with status 1" in done.stderr
    assert "--cluster-id" in kmedic.run("control", "continue", status=BAD_INPUT).stderr
    assert orders(journal) == [("pause", None)]


def test_advice_to_resume_comes_with_the_options(kmedic, journal):
    assert "kmedic -b HOST:PORT resume" in kmedic.run("control", "pause").stdout
    kmedic.aim("kafka-1:9092", "--cluster-id", journal.parent.name)
    for command in (["report"], ["control", "continue"]):
        assert "  kmedic --bootstrap-server=kafka-1:9092 resume\n" in kmedic.run(*command).stdout
