"""The quorum in `status`, on a made-up recording: the former leader 103 is cut off, and broker 2 with it."""

from pathlib import Path

TWO_LEADERS = ["--from", Path(__file__).parent / "recordings" / "two-leaders.jsonl"]


def test_the_verdict_comes_with_its_evidence(kmedic):
    status = kmedic.json("status", *TWO_LEADERS)
    quorum = status["quorum"]

    assert [(finding["id"], finding["brokers"]) for finding in status["findings"]] == [
        ("two-leaders", [103]),
        ("stale-metadata", [2]),
    ]
    assert (quorum["state"], quorum["verdict"], quorum["frozen"]) == ("degraded", "two-leaders", False)
    assert [(voter["epoch"], voter["leader"]) for voter in quorum["voters"]] == [
        (9, 101),
        (None, None),
        (6, 103),
    ]
    assert [node["state"] for node in quorum["observers"]] == ["observer", "stale", "observer"]
    assert [(term["epoch"], term["leader"]) for term in quorum["history"]] == [(6, 103), (8, None), (9, 101)]
    (missing,) = quorum["missing"]
    assert "voter 102" in missing
    assert "ClusterAction" in missing
