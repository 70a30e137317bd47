"""The commands that only look, on two made-up recordings that are small enough to count by eye."""

import json
from pathlib import Path

from support.product import BAD_INPUT, FAILED, REFUSED

OUTAGE = ["--from", Path(__file__).parent / "recordings" / "outage.jsonl"]
HEALTHY = ["--from", Path(__file__).parent / "recordings" / "healthy.jsonl"]


def test_status_as_json(kmedic):
    status = kmedic.json("status", *OUTAGE)
    assert (status["complete"], status["gaps"]) == (True, [])
    assert status["cluster"] == {"id": "test-cluster", "mode": "kraft"}
    assert status["counts"] == {
        "partitions": 6,
        "offline": 3,
        "under_replicated": 2,
        "under_min_isr": 1,
        "at_min_isr": 1,
    }
    assert [(b["id"], b["state"], b["awaited_by"]) for b in status["brokers"][:2]] == [
        (1, "down", 3),
        (2, "up", 0),
    ]
    assert (status["quorum"]["state"], status["quorum"]["leader"]) == ("healthy", 101)
    assert [(voter["reachable"], voter["epoch"]) for voter in status["quorum"]["voters"]] == [(True, 3)] * 3
    first = status["findings"][0]
    assert (first["id"], first["severity"], first["runbook"], first["brokers"]) == (
        "broker-down",
        "critical",
        "broker-loss",
        [1],
    )
    assert [row["state"] for row in status["partitions"]] == ["offline"] * 3 + [
        "under-min-isr",
        "under-replicated",
    ]
    assert (status["partitions"][0]["leader"], status["partitions"][0]["awaits"]) == (None, [1])
    assert len(kmedic.json("status", "--all", *OUTAGE)["partitions"]) == 6


def test_with_no_terminal_the_console_is_status(kmedic):
    text = kmedic.run(*OUTAGE).stdout
    assert text.startswith("CRITICAL: 3 offline, 1 under min ISR, 2 under-replicated, of 6 partitions\n")
    assert text == kmedic.run("status", "--from", "-", stdin=OUTAGE[1].read_text()).stdout
    assert "\x1b" not in text


def test_check(kmedic):
    verdict, figures = kmedic.run("check", *OUTAGE, status=2).stdout.split(" | ")
    assert verdict.startswith("KAFKA CRITICAL - broker 1")
    assert {"offline=3;;;0", "brokers_down=1;;;0"} <= set(figures.split())
    assert kmedic.run("check", *HEALTHY).stdout.startswith("KAFKA OK - 2 partitions")


def test_whatif(kmedic):
    assert kmedic.json("whatif", "--stop", 1, *HEALTHY)["safe"] is True
    unsafe = kmedic.json("whatif", "--stop", "1,2", *HEALTHY, status=REFUSED)
    assert (unsafe["safe"], unsafe["counts"]["under_min_isr"]) == (False, 2)
    assert kmedic.json("whatif", "--stop", "101,102", *HEALTHY, status=REFUSED)["quorum"] == {
        "state": "no-leader"
    }
    assert kmedic.json("whatif", "--start", 1, *OUTAGE)["counts"]["offline"] == 0
    assert "9" in kmedic.json("whatif", "--stop", 9, *HEALTHY, status=BAD_INPUT)["error"]


def test_a_plan_from_a_recording_is_saved_but_never_applied(kmedic):
    plan = kmedic.plan("elect-unclean", "--all-offline", *OUTAGE)
    assert [(row["topic"], row["leader"]) for row in plan["partitions"]] == [("orders", 3)]
    assert kmedic.json("plan", "elect-unclean", "--all-offline", *OUTAGE)["partitions"] == plan["partitions"]
    kmedic.run(*plan.signed, *OUTAGE, status=REFUSED)
    assert (
        "cannot write"
        in kmedic.json("plan", "elect-preferred", "-o", "no/such", *HEALTHY, status=FAILED)["error"]
    )


def test_a_refused_plan_says_why_and_leaves_no_file(kmedic):
    refusal = kmedic.json("plan", "elect-unclean", "--topic", "audit", "-o", "out", *OUTAGE, status=REFUSED)
    assert (refusal["partitions"], [skip["partition"] for skip in refusal["skipped"]]) == ([], [0, 1])
    assert "no surviving replica" in refusal["error"]
    assert not (kmedic.home / "out").exists()


def test_runbooks(kmedic):
    assert "broker-loss" in [runbook["id"] for runbook in kmedic.json("runbook", "list")["runbooks"]]
    assert "unclean" in kmedic.run("runbook", "show", "broker-loss").stdout
    assert "now" in [step["state"] for step in kmedic.json("runbook", "run", "broker-loss", *OUTAGE)["steps"]]


def test_the_runbook_takes_the_answer_about_a_dead_broker(kmedic):
    outage = ("--from", Path(__file__).parents[1] / "screen" / "outage.jsonl")
    asked = kmedic.run("runbook", "run", "broker-loss", *outage).stdout
    assert "Is broker 1 coming back?" in asked
    assert "runbook answer broker-loss --lost 1" in asked

    assert "Start broker 1" in kmedic.run("runbook", "answer", "broker-loss", *outage).stdout
    answered = kmedic.json("runbook", "answer", "broker-loss", "--lost", 1, *outage)
    assert (answered["current"], answered["disks"]["lost"]) == ("unclean", [1])
    assert not kmedic.state_dir.exists()
    for words in (
        "answer broker-loss --lost 2",
        "answer broker-loss --lost 1 --empty 1",
        "answer broker-loss --lost x",
        "answer quorum-epoch",
        "run broker-loss --lost 1",
    ):
        kmedic.run("runbook", *words.split(), *outage, status=BAD_INPUT)


def test_a_bad_runbook_does_not_hide_the_good_ones(kmedic):
    (kmedic.home / "bad.yaml").write_text("steps: [\n")
    listing = kmedic.json("runbook", "list", "--runbook-dir", ".", status=BAD_INPUT)
    assert "bad.yaml:" in listing["error"]
    done = kmedic.run("runbook", "show", "broker-loss", "--runbook-dir", ".", "--json")
    assert json.loads(done.stdout)["id"] == "broker-loss"
    assert "bad.yaml:" in done.stderr
