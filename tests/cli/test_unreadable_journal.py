"""A journal that cannot be read is never taken for an empty one."""

from contextlib import closing
from pathlib import Path

import pytest

from support.mock_broker import MockBroker
from support.product import FAILED

DAMAGE = {
    "a folder": Path.mkdir,
    "a link to nowhere": lambda path: path.symlink_to("unmounted"),
    "no entry": lambda path: path.write_text("Dear diary\n"),
    "a later format": lambda path: path.write_text('{"format": 2, "at": 1}\n'),
}


@pytest.fixture(autouse=True)
def broker(kmedic):
    with closing(MockBroker()) as mock:
        kmedic.aim(mock.address)
        yield


def unchecked(kmedic):
    return [line for line in kmedic.json("status")["not_checked"] if line.startswith("journal: ")]


def test_one_that_was_never_made_is_empty(kmedic):
    assert unchecked(kmedic) == []
    assert f"No plan is left to resume, by the journals in {kmedic.state_dir}" in kmedic.run("resume").stdout


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_is_a_gap_or_an_error(kmedic, damage):
    path = kmedic.state_dir / "mock" / "journal.jsonl"
    path.parent.mkdir(parents=True)
    damage(path)
    (gap,) = unchecked(kmedic)
    assert str(path) in gap
    assert str(path) in kmedic.json("resume", status=FAILED)["error"]
    assert str(path) in kmedic.json("control", "pause", status=FAILED)["error"]


def test_so_is_having_no_home(kmedic):
    kmedic.env = {key: value for key, value in kmedic.env.items() if key not in ("HOME", "XDG_STATE_HOME")}
    (gap,) = unchecked(kmedic)
    assert "--state-dir" in gap
    for source in (kmedic.source, []):
        kmedic.source = source
        for command in (["report"], ["history"], ["control", "pause"], *([["resume"]] if source else [])):
            assert "HOME is not set" in kmedic.json(*command, status=FAILED)["error"]


def test_check_is_not_ok_without_the_journal(kmedic):
    kmedic.source = []
    sample = Path(__file__).parents[1] / "samples" / "healthy.jsonl"
    header, frame = sample.read_text().rstrip().rsplit("\n", 1)
    assert kmedic.run("check", "--from", "-", stdin=f"{header}\n{frame}\n").stdout.startswith("KAFKA OK")
    frame = frame.replace('"parts":{', '"parts":{"journal":{"error":"cannot read it"},')
    line = kmedic.run("check", "--from", "-", stdin=f"{header}\n{frame}\n", status=3).stdout
    assert line.startswith("KAFKA UNKNOWN - the journal could not be checked: cannot read it")
