"""status, check and whatif, against what the cluster really holds."""

from lab.cluster import OFFSETS
from lab.outages import ACROSS_RACKS, OUTAGES
from support.clusters import on_every_kafka
from support.product import REFUSED
from support.truth import arrangement, assert_counts, names, true_counts

OK, WARNING, CRITICAL, UNKNOWN = range(4)


def states(status):
    return {broker["id"]: broker["state"] for broker in status["brokers"]}


@on_every_kafka
def test_a_healthy_cluster_is_reported_in_full_and_left_alone(kmedic, cluster):
    cluster.create("orders", ACROSS_RACKS, min_insync_replicas=2)
    before = arrangement(cluster)
    kmedic.aim(cluster.address(2))

    status = kmedic.json("status", "--all")

    assert (status["complete"], status["gaps"]) == (True, [])
    assert status["cluster"]["id"] == cluster.id
    assert status["cluster"]["mode"] == ("kraft" if cluster.controllers else "zookeeper")
    assert_counts(status, true_counts(cluster))
    assert states(status) == dict.fromkeys(cluster.brokers, "up")
    rows = [row for row in status["partitions"] if row["topic"] == "orders"]
    assert {row["partition"]: (row["state"], row["leader"], row["replicas"]) for row in rows} == {
        number: ("ok", replicas[0], replicas) for number, replicas in enumerate(ACROSS_RACKS)
    }
    assert {finding["severity"] for finding in status["findings"]} <= {"advice"}
    if cluster.controllers:
        assert status["quorum"]["state"] == "healthy"
        assert status["quorum"]["leader"] in cluster.controllers
        assert sorted(voter["id"] for voter in status["quorum"]["voters"]) == cluster.controllers
    else:
        assert status["quorum"] is None
    assert kmedic.json("status")["partitions"] == []
    assert len(kmedic.run("check", status=OK).stdout.splitlines()) == 1
    assert (arrangement(cluster), cluster.groups()) == (before, {})


@on_every_kafka
def test_whatif_foretells_a_loss_and_status_names_its_cause(kmedic, cluster):
    cluster.create("orders", ACROSS_RACKS, min_insync_replicas=2)
    cluster.create("payments", ACROSS_RACKS, min_insync_replicas=3)
    cluster.create("audit", [[1], [2], [1]])
    healthy = true_counts(cluster)
    foretold = kmedic.json("whatif", "--stop", 1, status=REFUSED)
    assert foretold["safe"] is False

    cluster.freeze(1)
    cluster.settle()
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    status, truth = kmedic.json("status"), true_counts(cluster)

    assert_counts(foretold, truth)
    assert_counts(status, truth)
    assert states(status) == {1: "down", 2: "up", 3: "up", 4: "up"}
    assert [broker["awaited_by"] for broker in status["brokers"]] == [2, 0, 0, 0]
    offline = [row for row in status["partitions"] if row["state"] == "offline"]
    assert names(offline) == ["audit-0", "audit-2"]
    assert [(row["leader"], row["awaits"]) for row in offline] == [(None, [1])] * 2
    cause = status["findings"][0]
    assert (cause["id"], cause["severity"], cause["brokers"]) == ("broker-down", "critical", [1])
    assert cause["runbook"] == "broker-loss"
    assert_counts(kmedic.json("whatif", "--start", 1), healthy)
    kmedic.run("check", status=CRITICAL)


def test_whatif_knows_racks(kmedic, cluster):
    cluster.create("orders", ACROSS_RACKS, min_insync_replicas=2)
    assert kmedic.json("whatif", "--stop-rack", "a", status=REFUSED)["safe"] is None
    assert kmedic.json("whatif", "--stop-rack", "a", "--stop", 101)["safe"] is True
    assert kmedic.json("whatif", "--stop", "2,3", status=REFUSED)["safe"] is False

    cluster.create("sessions", [[1, 4]])
    after = kmedic.json("whatif", "--stop-rack", "a", status=REFUSED)
    assert (after["safe"], after["counts"]["offline"]) == (False, 1)


def test_a_loss_that_takes_only_margin_is_a_warning(kmedic, cluster):
    cluster.create("orders", ACROSS_RACKS, min_insync_replicas=2)
    cluster.freeze(1)
    cluster.settle()
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    kmedic.run("check", status=WARNING)
    assert kmedic.json("whatif", "--stop", 2, status=REFUSED)["counts"]["under_min_isr"] == 3


def test_the_broker_that_restores_most_is_named_first(kmedic, cluster):
    cluster.create("audit", [[1], [2], [2], [2]])
    cluster.freeze(1, 2)
    cluster.settle()
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    status = kmedic.json("status")

    assert [broker["awaited_by"] for broker in status["brokers"]] == [1, 3, 0, 0]
    assert (status["findings"][0]["id"], status["findings"][0]["brokers"][0]) == ("broker-down", 2)


def test_a_silent_broker_costs_one_timeout(kmedic, cluster):
    cluster.create("orders", ACROSS_RACKS)
    timeout = 4
    kmedic.aim(cluster.bootstrap, "--timeout", timeout)

    with cluster.unreachable(1):
        status = kmedic.json("status", timeout=2 * timeout)

    assert status["counts"]["partitions"] == len(ACROSS_RACKS) + len(cluster.partitions(OFFSETS))
    assert states(status) == {1: "unreachable", 2: "up", 3: "up", 4: "up"}


def test_with_no_quorum_nothing_is_called_healthy(kmedic, cluster):
    cluster.create("orders", ACROSS_RACKS)
    kmedic.aim(cluster.bootstrap, "--timeout", 1)
    cluster.pause(*cluster.controllers)

    status = kmedic.json("status")

    assert status["complete"] is False
    assert status["gaps"]
    assert status["quorum"]["state"] in ("no-leader", "unknown")
    assert kmedic.run("check", status=None).returncode in (WARNING, CRITICAL, UNKNOWN)
    assert kmedic.json("whatif", "--stop", 1, status=REFUSED)["safe"] is not True


def test_the_demos_outage_shows_every_kind_of_harm(kmedic, cluster):
    OUTAGES["broker-loss"].stage(cluster)

    status = kmedic.json("status")

    assert_counts(status, true_counts(cluster))
    assert {row["state"] for row in status["partitions"]} == {"offline", "under-min-isr", "under-replicated"}
    text = kmedic.run().stdout
    assert status["findings"][0]["summary"] in " ".join(text.split())
    plan = kmedic.plan("elect-unclean", "--all-offline")
    assert (names(plan["partitions"]), names(plan["skipped"])) == (["orders-0", "orders-2"], ["audit-0"])
