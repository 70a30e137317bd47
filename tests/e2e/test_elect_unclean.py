"""elect-unclean and restart-empty: the actions that lose data."""

import os
import signal
import time

import pytest

from lab.outages import strand
from lab.shape import KRAFT_3_0, STANDARD, ZOOKEEPER_3_9
from lab.wait import until
from support.clusters import on_every_kafka_that_elects
from support.fault_trial import SHIM
from support.product import PARTIAL, REFUSED
from support.truth import arrangement, eventually, names

SHORT, LONG, ALL = 1000, 9000, 9700


@pytest.fixture
def stranded(kmedic, cluster):
    """Broker 1 is lost. Kafka would elect broker 2, which holds less than broker 3."""
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=1)
    cluster.create("audit", [[1]])
    strand(cluster, [("orders", 0)], [1, 2, 3], [SHORT, LONG - SHORT, ALL - LONG], crash=False)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)


@on_every_kafka_that_elects
@pytest.mark.usefixtures("stranded")
def test_the_best_copy_wins_and_the_order_is_restored(kmedic, cluster):
    cluster.commit("billing", "orders", 0, LONG + 500)
    cluster.commit("search", "orders", 0, LONG)

    plan = kmedic.plan("elect-unclean", "--all-offline")

    [row] = plan["partitions"]
    assert [(copy["broker"], copy["log_end"]) for copy in row["candidates"]] == [(3, LONG), (2, SHORT)]
    assert all(copy["last_epoch"] >= 0 for copy in row["candidates"])
    assert (row["leader"], row["replicas"], row["lost_at_least"]) == (3, [1, 2, 3], 500)
    assert [(group["group"], group["committed"]) for group in row["groups"]] == [("billing", LONG + 500)]
    assert plan["groups_complete"] is True
    assert names(plan["skipped"]) == ["audit-0"]

    outcome = kmedic.apply(plan)

    assert [outcome["outcome"], *(row["outcome"] for row in outcome["partitions"])] == ["done", "done"]
    eventually(lambda: (cluster.leaders("orders"), cluster.replicas("orders")), ([3], [[1, 2, 3]]))
    eventually(lambda: [cluster.log_end(broker, "orders") for broker in (2, 3)], [LONG, LONG])
    assert cluster.leaders("audit") == [-1]
    report = kmedic.run("report").stdout.replace(",", "")
    for fact in ("orders-0", "data-owner", "a test", str(LONG), "billing"):
        assert fact in report

    kmedic.apply(kmedic.plan("restart-empty", "--topic", "audit", "--partition", 0))
    until("audit to have a leader", lambda: cluster.leaders("audit")[0] in cluster.live)
    cluster.produce("audit", 0, 5)
    assert cluster.log_end(cluster.leaders("audit")[0], "audit") == 5


@pytest.mark.usefixtures("stranded")
def test_nothing_is_lost_without_consent_or_need(kmedic, cluster):
    cluster.create("healthy", [[2, 3]])
    plan, before = kmedic.plan("elect-unclean", "--topic", "orders"), arrangement(cluster)
    assert plan["partitions"][0]["lost_at_least"] is None
    confirmed = ["apply", plan.path, "--confirm", plan["confirm"]]

    for attempt in (
        confirmed,
        [*confirmed, "--approved-by", "data-owner"],
        [*confirmed, "--reason", "a test"],
        ["apply", plan.path, "--approved-by", "data-owner", "--reason", "a test"],
        [*plan.signed, "--read-only"],
        ["plan", "elect-unclean", "--topic", "audit"],
        ["plan", "elect-unclean", "--topic", "orders", "--partition", 0, "--leader", 4],
        ["plan", "restart-empty", "--topic", "orders", "--partition", 0],
        ["plan", "restart-empty", "--topic", "healthy", "--partition", 0],
        ["plan", "evacuate", "--broker", 1],
    ):
        kmedic.run(*attempt, status=REFUSED)

    assert arrangement(cluster) == before


@pytest.mark.usefixtures("stranded")
def test_plans_are_stale_once_the_leader_is_back(kmedic, cluster):
    election = kmedic.plan("elect-unclean", "--topic", "orders")
    restart = kmedic.plan("restart-empty", "--topic", "audit", "--partition", 0)
    cluster.resume(1)
    cluster.wait_for_all("broker 1 to lead again", lambda row: row["LeaderId"] >= 0)

    assert "orders-0" in kmedic.run(*election.signed, status=REFUSED).stderr
    kmedic.run(*restart.signed, status=REFUSED)

    assert (cluster.replicas("orders"), cluster.replicas("audit")) == ([[1, 2, 3]], [[1]])
    assert cluster.log_end(1, "orders") == ALL


@pytest.mark.usefixtures("stranded")
def test_a_plan_is_stale_once_a_better_copy_is_back(kmedic, cluster):
    cluster.freeze(3)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    plan = kmedic.plan("elect-unclean", "--topic", "orders")
    assert plan["partitions"][0]["leader"] == 2
    cluster.resume(3)

    kmedic.run(*plan.signed, status=REFUSED)

    assert (cluster.leaders("orders"), cluster.log_end(3, "orders")) == ([-1], LONG)


def test_each_partition_gets_its_own_best_copy_unless_one_is_named(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3], [1, 3, 2], [1, 2, 4], [1, 2, 3]], min_insync_replicas=1)
    cluster.freeze(4)
    strand(cluster, [("orders", number) for number in range(4)], [1, 2, 3], [10, 20, 30], crash=False)
    cluster.resume(4)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    kmedic.apply(kmedic.plan("elect-unclean", "--topic", "orders", "--partition", 3, "--leader", 2))
    eventually(lambda: cluster.leaders("orders"), [-1, -1, -1, 2])
    kmedic.apply(kmedic.plan("elect-unclean", "--topic", "orders"))

    eventually(lambda: cluster.leaders("orders"), [3, 3, 2, 2])
    eventually(lambda: cluster.replicas("orders"), [[1, 2, 3], [1, 3, 2], [1, 2, 4], [1, 2, 3]])


def test_many_partitions_restart_on_the_last_broker_and_get_their_replicas_back(kmedic, cluster):
    cluster.create("audit", [[1, 2], [2, 1]] * 12, min_insync_replicas=1)
    cluster.create("moving", [[1]], min_insync_replicas=1)
    cluster.create("kept", [[1, 3]], min_insync_replicas=1)
    cluster.create("orders", [[4, 2]], min_insync_replicas=1)
    cluster.freeze(1)
    cluster.reassign("moving", 0, [2])
    cluster.freeze(2, 3)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    plan = kmedic.plan("restart-empty", "--only", "audit:0-23/moving/kept", "--lost", 1, "--empty", 2)

    assert (plan["confirm"], names(plan["skipped"])) == ("lose all data on 25 partitions", ["kept-0"])
    assert kmedic.apply(plan)["outcome"] == "done"
    assert (cluster.leaders("audit"), cluster.replicas("audit")) == ([4] * 24, [[4]] * 24)
    assert (cluster.leaders("moving"), cluster.replicas("moving")) == ([4], [[4]])
    assert (cluster.leaders("kept"), cluster.replicas("kept")) == ([-1], [[1, 3]])
    assert cluster.moves() == []
    cluster.produce("audit", 23, 5)

    kmedic.apply(kmedic.plan("evacuate", "--broker", 2, "--only", "orders", "--lower-factor"))
    assert cluster.replicas("orders") == [[4]]
    assert "replication-lowered" in kmedic.findings()

    cluster.resume(1, 2, 3)
    kmedic.apply(kmedic.plan("set-replication", "--only", "audit/orders", "--factor", 2))
    assert "replication-lowered" not in kmedic.findings()


@pytest.mark.shapes(KRAFT_3_0)
@pytest.mark.usefixtures("stranded")
def test_an_election_that_kafka_refuses_is_partial_and_leaves_the_best_copy_first(kmedic, cluster):
    plan = kmedic.plan("elect-unclean", "--topic", "orders")

    done = kmedic.run(*plan.signed, status=PARTIAL)

    assert "support" in (done.stdout + done.stderr).lower()
    assert (
        "kmedic-probe" not in cluster.topics()
    )  # this controller would create a topic that it should only validate
    eventually(lambda: (cluster.leaders("orders"), cluster.replicas("orders")[0][0]), ([-1], 3))


def held_up_at(kmedic, plan, entry, nth):
    """Applies the plan, and returns its runner once that has stopped just before a line of its journal."""
    fault = {
        "JOURNAL_FAULT": "stop",
        "JOURNAL_FAULT_MARK": f'"type":"{entry}"',
        "JOURNAL_FAULT_NTH": str(nth),
    }
    runner = kmedic.spawn(*plan.signed, env=fault | {"LD_PRELOAD": str(SHIM)})
    assert os.WIFSTOPPED(os.waitpid(runner.pid, os.WUNTRACED)[1])
    return runner


@pytest.mark.usefixtures("stranded")
def test_a_runner_that_was_held_up_looks_again_before_it_elects(kmedic, cluster):
    cluster.freeze(3)
    kmedic.aim(cluster.bootstrap, "--timeout", 1)
    runner = held_up_at(kmedic, kmedic.plan("elect-unclean", "--topic", "orders"), "intent", 1)
    cluster.resume(3)
    time.sleep(7)  # five time-outs, and two seconds

    runner.send_signal(signal.SIGCONT)

    assert runner.wait(30) != 0
    assert (cluster.leaders("orders"), cluster.log_end(3, "orders")) == ([-1], LONG)


@pytest.mark.shapes(STANDARD, ZOOKEEPER_3_9)
@pytest.mark.usefixtures("stranded")
def test_resume_reads_the_cut_from_the_log_once_the_lead_has_passed_on(kmedic, cluster):
    runner = held_up_at(kmedic, kmedic.plan("elect-unclean", "--topic", "orders"), "reply", 2)
    runner.kill()
    runner.wait()
    eventually(lambda: sorted(cluster.partitions("orders")[0]["IsrNodes"]), [2, 3])
    cluster.produce("orders", 0, 10)
    cluster.freeze(3)
    eventually(lambda: cluster.leaders("orders"), [2])
    kmedic.aim(cluster.bootstrap, "--timeout", 2)

    assert kmedic.json("resume")["outcome"] == "done"

    assert [(cut["leader"], cut["offset"]) for cut in kmedic.json("report")["cuts"]] == [(3, LONG)]
