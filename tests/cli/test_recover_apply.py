"""`recover --apply`, where it must refuse before it changes anything."""

import pytest

from support.product import BAD_INPUT, FAILED, REFUSED, ROOT

APPLY = ["recover", "--lost", 1, "--apply"]


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (APPLY, FAILED, "no broker"),
        ([*APPLY, "--read-only"], REFUSED, "read-only"),
        ([*APPLY, "--empty", 1], BAD_INPUT, "in both"),
        (["recover", "--confirm", "move 1 replica"], BAD_INPUT, "--confirm needs --apply"),
        ([*APPLY, "--review", "-"], BAD_INPUT, "its own --lost"),
        (["recover", "--apply", "--review", ROOT / "tests/samples/plan-1.json"], BAD_INPUT, "not a review"),
    ],
)
def test_it_says_why_it_does_nothing(kmedic, closed_port, args, status, cause):
    kmedic.aim(closed_port, "--timeout", 0.5)
    result = kmedic.json(*args, status=status)
    assert cause in result["error"]
    assert not result.get("plans")
    assert not any(kmedic.state_dir.glob("*/journal.jsonl"))


def test_a_recording_cannot_be_recovered(kmedic):
    result = kmedic.json("--from", ROOT / "tests/samples/outage.jsonl", *APPLY, status=REFUSED)
    assert (result["outcome"], result["plans"]) == ("unchanged", [])
    assert "not a cluster" in result["error"]
