"""The Kafka commands that plans show do what the plans would. test_moves.py has those of the moves."""

from lab.cluster import BROKER, TOPIC
from lab.wait import until
from support.kafka_tools import do_as_printed
from support.truth import eventually


def test_the_commands_for_elections_settings_and_commits(kmedic, cluster):
    cluster.create("orders", [[1, 2]] * 2, min_insync_replicas=2)
    cluster.produce("orders", 0, 10)
    for partition in range(2):
        cluster.reassign("orders", partition, [2, 1])
    cluster.wait_for_all("the new order", lambda row: row["ReplicaNodes"] != [1, 2])
    do_as_printed(kmedic, cluster, "elect-preferred", "--topic", "orders")
    eventually(lambda: cluster.leaders("orders"), [2, 2])

    do_as_printed(kmedic, cluster, "set-min-isr", "--topic", "orders", "--value", 1)
    eventually(lambda: cluster.configs(TOPIC, "orders")["min.insync.replicas"], "1")

    cluster.set_config(BROKER, 1, "leader.replication.throttled.rate", 1000)
    cluster.set_config(TOPIC, "orders", "leader.replication.throttled.replicas", "0:1,1:1")
    do_as_printed(kmedic, cluster, "clear-throttles")
    eventually(cluster.throttles, {})

    cluster.commit("billing", "orders", 0, 50)
    do_as_printed(kmedic, cluster, "rewind-group", "--group", "billing")
    until("no rewind to be due", lambda: not kmedic.plan("rewind-group", "--group", "billing")["partitions"])
