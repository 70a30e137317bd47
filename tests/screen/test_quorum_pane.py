"""The quorum's pane, on a made-up recording with two leaders."""

import re

from support.product import ROOT


def test_the_trouble_fits_at_80x24_and_enter_shows_the_history(kmedic):
    terminal = kmedic.terminal("--from", ROOT / "tests" / "cli" / "recordings" / "two-leaders.jsonl")
    terminal.wait_for("Make the second leader step down")

    terminal.keys("4")
    terminal.wait_for("two leaders: voter 103 claims to lead")
    terminal.wait_for(re.compile(r"103 +also leads +6 +80 +41 s"))
    terminal.wait_for(re.compile(r"2 +stale"))

    terminal.keys("Enter")
    terminal.wait_for(re.compile(r"7-8 +none"))
    terminal.wait_for("ClusterAction")
