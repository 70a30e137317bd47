"""Reading a cluster whose ZooKeeper is away, and brokers whose defaults differ."""

import pytest

from lab.cluster import BROKER
from lab.shape import KRAFT_3_9, ZOOKEEPER_3_9, ZOOKEEPER_NODE
from lab.wait import until
from support.truth import eventually


@pytest.mark.shapes(ZOOKEEPER_3_9)
def test_reading_does_not_stop_writes_while_zookeeper_is_away(kmedic, cluster):
    cluster.create("orders", [[1, 2]], min_insync_replicas=2)
    kmedic.aim(f"127.0.0.1:{cluster.port[1]}")
    until("a good check", lambda: kmedic.run("check", status=None).returncode == 0)

    cluster.kill(ZOOKEEPER_NODE)
    try:
        for _ in range(6):  # twice the lab's I/O threads
            assert kmedic.run("check", status=None).returncode != 0
        assert "zookeeper-down" in kmedic.findings()
        cluster.produce("orders", 0, 10)
        assert cluster.log_end(2, "orders") == 10
    finally:
        cluster.start(ZOOKEEPER_NODE)
    eventually(lambda: "zookeeper-down" in kmedic.findings(), False)
    eventually(lambda: kmedic.json("status")["counts"]["under_min_isr"], 0)


@pytest.mark.shapes(KRAFT_3_9)
def test_an_inherited_min_isr_is_that_of_the_leader(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]])
    cluster.set_config(BROKER, 2, "min.insync.replicas", 3)
    kmedic.aim(f"127.0.0.1:{cluster.port[1]}")

    def min_isr():
        return [
            row["min_isr"] for row in kmedic.json("status", "--all")["partitions"] if row["topic"] == "orders"
        ]

    assert min_isr() == [1]
    answer = kmedic.json("whatif", "--stop", 1, status=None)
    assert answer["safe"] is not True
    assert "orders" in str(answer["go_under_min_isr"])
    cluster.freeze(1)
    kmedic.aim(f"127.0.0.1:{cluster.port[3]}")
    eventually(min_isr, [3])
    assert "under-min-isr" in kmedic.findings()
