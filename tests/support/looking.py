"""Looks at the secure lab's broker with both clients."""

import time

from support.recording import frames


def stock(cluster):
    cluster.create("orders", [[1]] * 3)
    cluster.commit("billing", "orders", 0, 0)
    return cluster


def aim(kmedic, cluster, listener, protocol, settings, *options):
    kmedic.aim(
        cluster.listener(listener), "--command-config", cluster.client_file(protocol, settings), *options
    )


def look(kmedic):
    path = kmedic.home / f"look-{time.monotonic_ns()}.jsonl"
    kmedic.run("record", "-o", path, "--timeout", 15)
    return frames(path)[0]


def assert_wire_client_saw(frame):
    assert "orders" in [topic["name"] for topic in frame["topics"]]
    assert [broker["state"] for broker in frame["brokers"]] == ["up"]
    assert frame["parts"]["groups"].get("error") is None
    assert [(group["id"], len(group["commits"])) for group in frame["groups"]] == [("billing", 1)]


def try_librdkafka(kmedic):
    """What `doctor` says of it."""
    checks = kmedic.json("doctor", "--timeout", 15, status=None)["checks"]
    return next(check for check in checks if check["layer"] == "librdkafka")


def assert_both_clients_log_in(kmedic):
    assert_wire_client_saw(look(kmedic))
    check = try_librdkafka(kmedic)
    assert check["result"] == "ok", check
