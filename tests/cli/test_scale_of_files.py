"""Long recordings and journals, and running out of memory."""

import hashlib
import json
import struct
import subprocess

import pytest

from support.product import FAILED, ROOT, UNKNOWN

SAMPLES = ROOT / "tests" / "samples"
HEADER, MOMENT, FRAME = (SAMPLES / "outage.jsonl").read_text().splitlines()
MEGABYTE = 1 << 20


def within(kmedic, megabytes, *args, **options):
    """Runs with that much memory for data, whatever the libraries take of the address space."""
    command = ["prlimit", f"--data={megabytes * MEGABYTE}", *kmedic.command(*args)]
    return subprocess.run(command, env=kmedic.env, capture_output=True, text=True, check=False, **options)


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
def test_a_recording_takes_the_memory_of_one_frame(kmedic, tmp_path, piped):
    path = tmp_path / "long.jsonl"
    with path.open("w") as file:
        file.write(f"{HEADER}\n")
        for at in range(1, 101):
            frame = json.dumps(json.loads(FRAME) | {"at": at})
            file.write(f'{{"moment":{{"at":{at}}}}}\n{frame}{" " * MEGABYTE}\n')
    source, options = ("-", {"input": path.read_text()}) if piped else (path, {})
    done = within(kmedic, 48, "status", "--json", "--from", source, "--at", 37, **options)
    path.unlink()
    assert json.loads(done.stdout).get("at") == 37, done.stderr


@pytest.fixture
def huge(tmp_path):
    """A recording whose text is small, and whose frame takes 160 MB once it is parsed."""
    path = tmp_path / "huge.jsonl"
    path.write_text(f'{HEADER}\n{MOMENT}\n{FRAME}\n{MOMENT}\n{FRAME[:-1]},"more":[{"0," * 2_000_000}0]}}\n')
    return path


def test_out_of_memory_check_still_prints_its_line(kmedic, huge):
    done = within(kmedic, 48, "check", "--from", huge)
    assert (done.returncode, done.stdout) == (3, "KAFKA UNKNOWN - out of memory\n")


def test_out_of_memory_a_script_gets_its_document(kmedic, huge):
    done = within(kmedic, 48, "status", "--json", "--from", huge)
    assert json.loads(done.stdout) == {"format": 1, "error": "out of memory", "exit_status": FAILED}
    assert done.returncode == FAILED
    huge.write_text(huge.read_text().splitlines()[-1])
    assert within(kmedic, 48, "apply", huge).returncode == UNKNOWN


def encoded(value):
    """As a plan's id digests it."""
    if isinstance(value, dict):
        return b"{" + b"".join(encoded(key) + encoded(value[key]) for key in sorted(value)) + b"}"
    if isinstance(value, list):
        return b"[" + b"".join(map(encoded, value)) + b"]"
    return b"s" + value.encode() + b"\0" if isinstance(value, str) else b"d" + struct.pack(">d", value)


def test_a_journal_of_many_plans_is_read_in_linear_time(kmedic):
    """Work that grows with the square of these would take minutes."""
    count = 40_000
    plan = {"format": 1, "action": "elect-preferred", "cluster_id": "east", "summary": "s", "confirm": "c"}
    lines = []
    for at in range(0, count * 7_200_000, 7_200_000):
        document = plan | {"created": at, "partitions": []}
        document["id"] = hashlib.sha256(encoded(document)).hexdigest()[:12]
        stamp = {"format": 1, "at": at, "plan": document["id"]}
        lines.append(stamp | {"type": "confirmed", "document": document})
        lines.append(stamp | {"type": "finished", "outcome": "done"})
    path = kmedic.state_dir / "east" / "journal.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert kmedic.run("report", "--all", timeout=30).stdout.count("Outcome: **done**") == count
    assert len(kmedic.run("history", timeout=30).stdout.splitlines()) == count + 1
    path.unlink()
