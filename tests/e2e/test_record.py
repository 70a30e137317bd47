"""`record` on real Kafka, and the console on what it saved."""

import signal

from lab.wait import until
from support import recording


def test_a_loss_is_recorded_until_a_signal_and_replayed(kmedic, cluster, tmp_path):
    cluster.create("audit", [[1]])
    kmedic.aim(cluster.bootstrap)
    path = tmp_path / "outage.jsonl"
    recorder = kmedic.spawn("record", "-o", path, "--for", 90)
    until("two frames", lambda: path.exists() and len(recording.frames(path)) > 1)

    cluster.freeze(1)
    until(
        "the loss",
        lambda: "broker 1 left" in path.read_text() and recording.moments(path)[-1]["tone"] == "critical",
    )
    recorder.send_signal(signal.SIGTERM)

    assert recorder.wait(45) == 0
    keys = {config["key"] for broker in recording.frames(path)[0]["brokers"] for config in broker["configs"]}
    assert "listeners" in keys
    assert not [key for key in keys if "password" in key or "jaas" in key]
    kmedic.source = ["--from", path]
    assert kmedic.json("status", "--at", 1)["counts"]["offline"] == 0
    began = [kmedic.json("status", *at)["quorum"]["history"][0] for at in (["--at", 1], [])]
    assert began[0] == began[1]
    assert kmedic.findings()["broker-down"]["brokers"] == [1]
    console = kmedic.terminal()
    console.wait_for("CRITICAL")
    console.keys("6")
    console.wait_for("broker 1 left")
    console.keys("<")
    console.wait_gone("broker 1 left")


def test_silence_is_recorded_and_outlives_a_killed_recorder(kmedic, cluster, tmp_path):
    kmedic.aim(cluster.bootstrap, "--timeout", 1)
    path = tmp_path / "silence.jsonl"
    recorder = kmedic.spawn("record", "-o", path, "--for", 90)
    until("three frames", lambda: path.exists() and len(recording.frames(path)) > 2)

    cluster.pause(*cluster.brokers)
    until("the silence", lambda: sum("silence" in moment for moment in recording.moments(path)) > 1)
    recorder.kill()
    cluster.resume(*cluster.brokers)

    kmedic.source = ["--from", path]
    assert kmedic.json("status", "--at", 1)["complete"]
    assert not kmedic.json("status")["complete"]
    kmedic.terminal().wait_for("NO ANSWER")
