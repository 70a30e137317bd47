"""However kmedic is run while ZooKeeper is away, it holds at most one I/O thread of each broker."""

import json

import pytest

from lab.wait import until
from support.mock_zookeeper import MockZooKeeper, ZooKeeperBroker
from support.product import FAILED, REFUSED, ROOT

CRITICAL = 2
RATE = "leader.replication.throttled.rate"


@pytest.fixture
def zookeeper():
    server = MockZooKeeper()
    yield server
    server.close()


@pytest.fixture
def brokers(kmedic, zookeeper, request):
    started = [ZooKeeperBroker(node + 1, zookeeper) for node in range(getattr(request, "param", 1))]
    for broker in started:
        broker.advertised = [("127.0.0.1", each.port) for each in started]
    kmedic.aim(started[0].address)
    kmedic.env["TMPDIR"] = str(kmedic.home)
    yield started
    for broker in started:
        broker.close()


def held(brokers):
    return [len(broker.held) for broker in brokers]


def let_a_session_pass(kmedic):
    path = kmedic.state_dir / "mock" / "unanswered-requests"
    rows = [line.split() for line in path.read_text().strip().splitlines()]
    path.write_text("".join(f"{row[0]} 1 1 {' '.join(row[3:])}\n" for row in rows))


def test_no_command_sends_a_second_request(kmedic, zookeeper, brokers):
    kmedic.run("check")
    zookeeper.stop()
    assert "ZooKeeper does not answer" in kmedic.run("check", status=CRITICAL).stdout
    assert kmedic.json("whatif", "--start", 1, status=None)["safe"] is not True
    assert (
        "ZooKeeper"
        in kmedic.run("plan", "set-min-isr", "--topic", "orders", "--value", 2, status=REFUSED).stderr
    )
    kmedic.run("doctor", status=None)
    kmedic.run("record", "-o", "outage.jsonl", "--for", 2)
    console = kmedic.terminal(columns=120)
    console.wait_for("ZooKeeper does not answer")
    assert held(brokers) == [1]

    zookeeper.start()
    until("a good check", lambda: kmedic.run("check", status=None).returncode == 0)
    until("the console to see it", lambda: " OK " in console.rows()[0])
    assert zookeeper.paths == {"/kafka/brokers/ids"}
    kmedic.source = ["--from", "outage.jsonl"]
    assert "zookeeper-down" in kmedic.findings()


@pytest.mark.parametrize("brokers", [2], indirect=True)
def test_runs_at_the_same_time_take_turns(kmedic, zookeeper, brokers):
    assert [run.wait() for run in [kmedic.spawn("check", "--timeout", 30) for _ in range(8)]] == [0] * 8
    zookeeper.stop()
    assert 0 not in [run.wait() for run in [kmedic.spawn("check") for _ in range(8)]]
    assert held(brokers) == [1, 1]


@pytest.mark.parametrize("brokers", [5], indirect=True)
def test_a_large_cluster_is_not_tried_broker_by_broker(kmedic, zookeeper, brokers):
    zookeeper.stop()
    for _ in range(3):
        kmedic.run("check", "--timeout", 4, status=CRITICAL)
    assert held(brokers) == [1, 1, 1, 0, 0]


def test_a_run_that_is_killed_still_counts(kmedic, zookeeper, brokers):
    zookeeper.stop()
    run = kmedic.spawn("check", "--timeout", 600)
    until("the request", lambda: held(brokers) == [1])
    run.kill()
    assert kmedic.json("status", "--timeout", 2)["counts"]["under_min_isr"] is None
    let_a_session_pass(kmedic)
    assert "zookeeper-down" not in kmedic.findings()
    assert held(brokers) == [1]

    zookeeper.start()
    kmedic.run("check")


def test_a_zookeeper_that_only_kmedic_reaches_frees_nothing(kmedic, zookeeper, brokers):
    zookeeper.reached.clear()
    assert kmedic.run("check", status=None).returncode != 0
    assert "zookeeper-down" not in kmedic.findings()
    zookeeper.registered.clear()
    let_a_session_pass(kmedic)
    assert "zookeeper-down" in kmedic.findings()
    assert held(brokers) == [1]


def test_no_throttle_is_put_back_while_zookeeper_is_in_doubt(kmedic, zookeeper, brokers):
    [broker] = brokers
    lines = (ROOT / "tests" / "samples" / "journal-1.jsonl").read_text().splitlines(keepends=True)
    plan = next(entry for entry in map(json.loads, lines) if entry.get("action") == "evacuate")
    debt = {"format": 1, "at": plan["at"], "type": "debt", "user": "oncall", "plan": plan["plan"]}
    debt |= {"scope": "broker", "name": "1", "key": RATE, "value": "50000000", "earlier": None}
    broker.cluster_id, broker.settings = plan["document"]["cluster_id"], {RATE: debt["value"]}
    folder = kmedic.state_dir / broker.cluster_id
    folder.mkdir(parents=True)
    (folder / "journal.jsonl").write_text("".join(lines) + json.dumps(debt) + "\n")

    zookeeper.reached.clear()
    assert "ZooKeeper may be down" in kmedic.run("resume", "--timeout", 2, status=FAILED).stderr
    assert held(brokers) == [1]

    zookeeper.start()
    (folder / "unanswered-requests").unlink()
    kmedic.run("resume")
    assert broker.settings == {}


@pytest.mark.parametrize("sign", ["metadata", "operator"])
def test_a_host_with_no_route_to_zookeeper_needs_another_sign(kmedic, zookeeper, brokers, closed_port, sign):
    kmedic.aim(brokers[0].address, "--address-map", f"{zookeeper.address}={closed_port}")
    kmedic.run("check")
    zookeeper.stop()
    kmedic.run("check", status=CRITICAL)
    zookeeper.start()
    let_a_session_pass(kmedic)
    path = kmedic.state_dir / "mock" / "unanswered-requests"
    assert str(path) in "".join(kmedic.run("status").stdout.split())

    if sign == "metadata":
        brokers[0].leader_epoch += 1
    else:
        path.unlink()
    kmedic.run("check")
    assert not zookeeper.paths


def test_brokers_that_only_the_bootstrap_address_reaches_are_asked_there(
    kmedic, zookeeper, brokers, closed_port
):
    host, port = closed_port.split(":")
    brokers[0].advertised = [(host, int(port))]
    assert kmedic.json("status")["counts"]["under_min_isr"] == 0
    zookeeper.stop()
    for _ in range(3):
        assert "zookeeper-down" in kmedic.findings()
    assert held(brokers) == [1]


def test_a_state_folder_that_cannot_be_written_changes_nothing(kmedic, zookeeper, brokers):
    (kmedic.home / "file").touch()
    kmedic.aim(brokers[0].address, "--state-dir", "file/state")
    assert kmedic.json("status")["counts"]["under_min_isr"] == 0
    zookeeper.stop()
    for _ in range(3):
        assert "zookeeper-down" in kmedic.findings()

    kmedic.env["TMPDIR"] = "file"
    assert "must first be written down" in " ".join(kmedic.run("status").stdout.split())
    assert held(brokers) == [1]
