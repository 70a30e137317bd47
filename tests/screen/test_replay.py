"""Stepping through a recording, and the tour."""

import re
from pathlib import Path

from support import recording

TOUR = Path(__file__).parents[2] / "tour" / "broker-loss.jsonl"
MOMENTS = recording.moments(TOUR)
MARKS = {moment["mark"]: number for number, moment in enumerate(MOMENTS, 1) if "mark" in moment}


def paused_at(console, number):
    return console.wait_for(re.compile(rf"NOT LIVE +paused .* frame +{number}/{len(MOMENTS)} "))


def test_the_keys_step_seek_and_play(kmedic):
    console = kmedic.terminal("--from", TOUR)
    assert "Try:" not in paused_at(console, len(MOMENTS))
    first_change = next(number for number, moment in enumerate(MOMENTS[1:], 2) if moment.get("changed"))
    for key, number in [("<", 1), (".", 2), (",", 1), ("]", first_change), ("[", 1), (">", len(MOMENTS))]:
        console.keys(key)
        paused_at(console, number)
    console.keys("]")
    console.wait_for("Nothing changes after this frame.")
    console.keys(",", ",", "P")
    console.wait_for("playing")
    paused_at(console, len(MOMENTS))


def test_a_single_snapshot_has_nothing_to_step_through(console):
    console.keys(".")
    assert "NOT LIVE" not in console.wait_for("This file holds a single snapshot.")


def test_a_silent_cluster_is_replayed_as_silent(kmedic, outage, tmp_path):
    path = tmp_path / "silent.jsonl"
    at = recording.frames(outage)[-1]["at"]
    moment = f'{{"moment":{{"at":{at + 30000},"silent_since":{at},"silence":"connection refused"}}}}'
    path.write_text(f'{outage.read_text()}{moment}\n{{"changes":{{}}}}\n')
    console = kmedic.terminal("--from", path)
    assert "connection refused" in console.wait_for("NO ANSWER")
    console.keys(",")
    console.wait_for("CRITICAL")


def test_the_tour_starts_by_itself_and_writes_nothing(kmedic):
    console = kmedic.terminal("tour")
    console.wait_for("all is well")
    console.wait_for("stall and fall behind")
    console.keys("q")
    assert console.wait_exit() == 0
    assert list(kmedic.home.iterdir()) == []


def test_the_tour_waits_at_the_outage_and_its_cues_work(kmedic):
    console = kmedic.terminal("tour", "--at", MARKS["paged"] - 1)
    assert "You are paged" in paused_at(console, MARKS["paged"])
    console.keys("2", "Down", "Enter")
    assert "1,000" in console.wait_for("9,000")
    console.keys("Escape")
    console.wait_for("You are paged")
    console.keys("c", "3", "d")
    assert "This loses at least" in console.wait_for("The plans cannot be applied from here")
    console.keys("Escape")
    console.wait_for("You are paged")
    console.keys("P")
    assert "billing would skip records" in paused_at(console, MARKS["cut"])
    console.keys("7", "Enter")
    console.wait_for("rewind it to 9,000")
    console.keys("Escape", "c", "3", "d")
    assert "It rewinds group billing" in console.wait_for("The plans cannot be applied from here")
    assert list(kmedic.home.iterdir()) == []
