"""The files that commands write: what they may replace, and who may read them."""

import json
import os
import stat
import subprocess

import pytest

from support.product import BAD_INPUT, FAILED, REFUSED, ROOT

SAMPLES = ROOT / "tests" / "samples"
HEALTHY = ["--from", SAMPLES / "healthy.jsonl"]
MOVE = [*HEALTHY, "plan", "set-replication", "--topic", "clicks", "--factor", 2]
WRITERS = {
    "plan": [*MOVE, "-o"],
    "export": [*MOVE, "--export"],
    "rollback": [*MOVE, "--export-rollback"],
    "record": [*HEALTHY, "record", "-o"],
    "report": [*HEALTHY, "report", "-o"],
}
KINDS = {"export": "moves", "rollback": "moves", "plan": "plan"}
EARLIER = {
    "properties": b"sasl.password=secret\n",
    "token": b'{"access_token": "secret"}',
    "recording": (SAMPLES / "recording-2.jsonl").read_bytes(),
    "journal": (SAMPLES / "journal-1.jsonl").read_bytes(),
    "report": b"# Incident report: cluster east\n\nWhat we learned.\n",
    "plan": (SAMPLES / "plan-1.json").read_bytes(),
    "moves": b'{"version": 1, "partitions": []}',
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", ["earlier", "link"])
def test_only_a_plan_or_an_export_is_replaced_and_only_by_its_like(kmedic, writer, name):
    path = kmedic.home / "earlier"
    (kmedic.home / "link").symlink_to(path)
    for kind, contents in EARLIER.items():
        path.write_bytes(contents)
        done = kmedic.run(*WRITERS[writer], name, status=None)
        if kind == KINDS.get(writer):
            assert (done.returncode, path.read_bytes() != contents) == (0, True), done.stderr
        else:
            assert (done.returncode, path.read_bytes()) == (BAD_INPUT, contents), kind
            assert "name another file" in done.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_no_other_user_can_read_the_file(kmedic, writer):
    (kmedic.home / "empty").touch()
    (kmedic.home / "empty").chmod(0o666)
    (kmedic.home / "link").symlink_to("target")
    for name in ("new", "empty", "link"):
        subprocess.run(
            kmedic.command(*WRITERS[writer], name), env=kmedic.env, cwd=kmedic.home, umask=0, check=True
        )
        found = (kmedic.home / name).stat()
        assert (stat.S_IMODE(found.st_mode), found.st_size > 0) == (0o600, True)
    assert sorted(os.listdir(kmedic.home)) == ["empty", "link", "new", "target"]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_pipe_is_written_to(kmedic, writer):
    assert "partitions" in kmedic.run(*WRITERS[writer], "/dev/stdout").stdout


def test_an_input_is_kept_under_any_name(kmedic):
    wanted = json.dumps(
        {"version": 1, "partitions": [{"topic": "clicks", "partition": 0, "replicas": [3, 2]}]}
    )
    path = kmedic.home / "in.json"
    path.write_text(wanted)
    (kmedic.home / "soft.json").symlink_to(path)
    os.link(path, kmedic.home / "hard.json")
    for name in ("./in.json", path, "soft.json", "hard.json"):
        done = kmedic.run(
            *HEALTHY, "plan", "reassign", "--file", "in.json", "--export", name, status=BAD_INPUT
        )
        assert "is read by this command" in done.stderr
    assert path.read_text() == wanted


def test_a_client_file_is_kept_and_no_cluster_is_asked(kmedic, silent_port):
    (kmedic.home / "client.properties").touch()
    kmedic.aim(silent_port, "--command-config", "client.properties")
    for command in (["plan", "clear-throttles"], ["record"], ["report"]):
        assert "is read by" in kmedic.run(*command, "-o", "./client.properties", status=BAD_INPUT).stderr


@pytest.mark.parametrize("second", ["a.json", "./a.json", "link.json"])
def test_two_outputs_cannot_share_a_file(kmedic, second):
    (kmedic.home / "link.json").symlink_to("a.json")
    done = kmedic.run(*MOVE, "--export", "a.json", "--export-rollback", second, status=BAD_INPUT)
    assert "named twice" in done.stderr
    assert not (kmedic.home / "a.json").exists()


def test_a_recording_that_could_not_start_does_not_block_the_next(kmedic):
    command = ["prlimit", "--fsize=100", *kmedic.command(*WRITERS["record"], "look.jsonl")]
    done = subprocess.run(command, env=kmedic.env, cwd=kmedic.home, capture_output=True, check=False)
    assert (done.returncode, b"File too large" in done.stderr) == (FAILED, True)
    kmedic.run(*WRITERS["record"], "look.jsonl")


@pytest.mark.parametrize(
    ("output", "word"),
    [([], '"$PLAN_FILE"'), (["-o", "my moves.json"], "'my moves.json'"), (["--output=-x.json"], "./-x.json")],
)
def test_kafkas_command_names_the_file_that_was_written(kmedic, output, word):
    text = kmedic.run(*MOVE, *output).stdout
    assert f"--reassignment-json-file {word}" in text
    assert "plan.json" not in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_that_went_through_windows_still_reads(kmedic, encoding):
    (kmedic.home / "p.json").write_text(EARLIER["plan"].decode(), encoding=encoding, newline="\r\n")
    plan = kmedic.json(*HEALTHY, "apply", "p.json", status=REFUSED)["plan"]
    assert plan == json.loads(EARLIER["plan"])["id"]
