"""doctor on a cluster of several brokers."""

import socket


def test_a_healthy_cluster_gives_no_warning(kmedic, cluster):
    document = kmedic.json("doctor")
    assert (document["failed"], document["warnings"]) == (None, [])
    assert all(right["held"] for right in document["rights"])


def test_the_suggested_map_knows_which_broker_the_tunnel_leads_to(kmedic, cluster):
    tunnelled, cut_off = (f"127.0.0.1:{cluster.port[broker]}" for broker in cluster.brokers[1:3])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        routes = f"tunnel.test:9092={tunnelled},{tunnelled}={nowhere},{cut_off}={nowhere}"
        kmedic.aim("tunnel.test:9092", "--address-map", routes, "--timeout", 2)
        document = kmedic.json("doctor")
    (command,) = [check["command"] for check in document["checks"] if check["command"]]
    assert set(command.replace("'", "").split()[1::2]) == {f"{tunnelled}={tunnelled}", f"{cut_off}=HOST:PORT"}
