"""The limits of docs/performance.md: input past one is refused by name, and input at one is read."""

import base64
import json
import socket
from pathlib import Path

import pytest

from support.product import BAD_INPUT, FAILED

SAMPLES = Path(__file__).parents[1] / "samples"
OUTAGE = SAMPLES / "outage.jsonl"
HEADER, FRAME = OUTAGE.read_text().rstrip().rsplit("\n", 1)
MOMENT = '{"moment":{"at":1}}'

STATUS = ["status", "--from"]
REASSIGN = ["--from", OUTAGE, "plan", "reassign", "--file"]
SETTINGS = ["doctor", "--offline", "--command-config"]


def recording(*replica_lists, voters=0):
    frame = json.loads(FRAME)
    partitions = [[index, None, 1, list(ids), []] for index, ids in enumerate(replica_lists)]
    frame["topics"].append({"name": "wide", "min_isr_source": "unknown", "partitions": partitions})
    frame["quorum"]["voters"] += [{"id": 200 + number, "reach": "no"} for number in range(voters)]
    return f"{HEADER}\n{json.dumps(frame)}\n"


def described(brokers):
    return "".join(f"Topic: a Partition: {n} Leader: {n} Replicas: {n} Isr: {n}\n" for n in range(brokers))


def moves(replicas, **more):
    return json.dumps({"partitions": [{"topic": "orders", "partition": 0, "replicas": replicas}], **more})


def refusal(kmedic, command, path):
    done = kmedic.run(*command, path, status=FAILED if command is SETTINGS else BAD_INPUT)
    return done.stdout + done.stderr


PAST_A_LIMIT = {
    "replicas": (STATUS, lambda: recording(range(1001)), '"replicas" is longer than the limit of 1000'),
    "brokers": (STATUS, lambda: recording(*([n] for n in range(4001))), "brokers than the limit of 4000"),
    "voters": (STATUS, lambda: recording(voters=1001), "voters than the limit of 1000"),
    "pasted brokers": (STATUS, lambda: described(4001), "brokers than the limit of 4000"),
    "kcat's brokers": (
        STATUS,
        lambda: (
            "Metadata for all topics (from broker 1: a:1/1):\n 4002 brokers:\n"
            + "".join(f"  broker {n} at a:1\n" for n in range(4002))
        ),
        "brokers than the limit of 4000",
    ),
    "nested frame": (STATUS, lambda: f"{HEADER}\n{'[' * 1001}", "nested deeper than the limit of 1000"),
    "wide changes": (
        STATUS,
        lambda: f"{recording()}{MOMENT}\n{json.dumps({'changes': dict.fromkeys(range(257), 1)})}",
        "these changes do not fit",
    ),
    "untimed changes": (STATUS, lambda: recording() + '{"changes":{}}', "no moment before this frame"),
    "nested plan": (["apply"], lambda: "[" * 1001, "nested deeper than the limit of 1000"),
    "values": (["apply"], lambda: "[" + "0," * 64_000_000 + "0]", "more values than the limit of 64000000"),
    "nested moves": (REASSIGN, lambda: '{"a":' * 1001, "nested deeper than the limit of 1000"),
    "moved replicas": (REASSIGN, lambda: moves(list(range(1001))), "replicas than the limit of 1000"),
    "addresses": (
        SETTINGS,
        lambda: "bootstrap.servers=" + ",".join(f"127.0.0.1:{n + 1}" for n in range(4001)),
        "addresses than the limit of 4000",
    ),
    "references": (SETTINGS, lambda: "security.protocol=" + "${env:PATH}" * 33, "than the limit of 32"),
    "aliases": (["runbook", "check"], lambda: "a: &a [x, x]\nb: &b [*a, *a]\n", "aliases are not allowed"),
    "keys": (["runbook", "check"], lambda: "".join(f"k{n}: 1\n" for n in range(1001)), "more than 1000 keys"),
}


@pytest.mark.parametrize(("command", "text", "message"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(kmedic, tmp_path, command, text, message):
    path = tmp_path / "input"
    path.write_text(text())
    said = refusal(kmedic, command, path)
    path.unlink()
    assert message in said


@pytest.mark.parametrize(
    ("command", "limit"),
    [(STATUS, 2_000_000_000), (["apply"], 512 << 20), (REASSIGN, 256 << 20), (SETTINGS, 4 << 20)],
)
def test_a_file_that_is_too_large_is_refused(kmedic, tmp_path, command, limit):
    path = tmp_path / "input"
    with path.open("wb") as sparse:
        sparse.truncate(limit + 1)
    assert "is larger than the limit of" in refusal(kmedic, command, path)


def test_a_stream_with_no_end_is_refused(kmedic):
    assert "is larger than the limit of" in refusal(kmedic, SETTINGS, "/dev/zero")


@pytest.mark.parametrize("text", [recording(range(1000)), described(4000)], ids=["replicas", "brokers"])
def test_input_at_a_limit_is_read(kmedic, text):
    assert len(kmedic.json("status", "--from", "-", stdin=text)["brokers"]) in (1000, 4000)


def test_two_deep_copies_of_a_reassignment_are_compared_quickly(kmedic, tmp_path):
    nest = json.loads('{"a":' * 100 + "1" + "}" * 100)
    path = tmp_path / "moves.json"
    path.write_text(f"{moves([2, 3, 4], note=nest)}\n" * 2)
    assert "two reassignments" not in kmedic.run(*REASSIGN, path, status=None, timeout=30).stderr


@pytest.fixture
def over_tls():
    """Arguments for a look at a port of the test's own."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield ["status", "-b", f"127.0.0.1:{server.getsockname()[1]}", "-X", "security.protocol=SSL"]


def with_endless_rounds(der, which):
    """One count of 2,048 rounds becomes 2**31 - 1, in room that is taken from the salt before it."""
    count = b"\x02\x02\x08\x00"
    at = [n for n in range(len(der)) if der.startswith(count, n) and der[n - 10 : n - 8] == b"\x04\x08"][
        which
    ]
    return der[: at - 9] + b"\x06" + der[at - 8 : at - 2] + b"\x02\x04\x7f\xff\xff\xff" + der[at + 4 :]


@pytest.mark.parametrize("store", ["client.p12", "legacy.p12"])
@pytest.mark.parametrize("which", [0, -1], ids=["cipher", "checksum"])
def test_a_store_that_would_take_an_hour_to_open_is_refused(kmedic, tmp_path, over_tls, store, which):
    path = tmp_path / store
    path.write_bytes(with_endless_rounds((SAMPLES / "stores" / store).read_bytes(), which))
    done = kmedic.run(*over_tls, "-X", f"ssl.keystore.location={path}", status=BAD_INPUT, timeout=30)
    assert "more rounds of hashing than the limit of 5000000" in done.stderr


def test_so_is_such_a_key(kmedic, tmp_path, over_tls):
    begin, *body, end = (SAMPLES / "stores/pkcs8.key").read_text().splitlines()
    der = with_endless_rounds(base64.b64decode("".join(body)), 0)
    path = tmp_path / "key.pem"
    path.write_text(f"{begin}\n{base64.encodebytes(der).decode()}{end}\n")
    given = ["-X", f"ssl.key.location={path}", "-X", "ssl.key.password=key-secret"]
    certificate = ["-X", f"ssl.certificate.location={SAMPLES / 'stores/client.crt'}"]
    done = kmedic.run(*over_tls, *given, *certificate, status=BAD_INPUT, timeout=30)
    assert "more rounds of hashing than the limit of 5000000" in done.stderr
