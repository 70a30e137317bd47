"""elect-preferred, and the promises that every plan keeps."""

import json

import pytest

from support.clusters import on_every_kafka_that_elects
from support.product import BAD_INPUT, REFUSED
from support.truth import arrangement, eventually, names


@pytest.fixture
def unbalanced(cluster):
    """Broker 1 leads three partitions that prefer broker 2."""
    cluster.create("orders", [[1, 2, 3], [1, 2, 3], [3, 2, 1]])
    cluster.create("refunds", [[1, 2, 3]])
    for topic, partition in (("orders", 0), ("orders", 1), ("refunds", 0)):
        cluster.reassign(topic, partition, [2, 1, 3])
    cluster.wait_for_all("the new order", lambda row: row["ReplicaNodes"][0] != 1)


@on_every_kafka_that_elects
@pytest.mark.usefixtures("unbalanced")
def test_only_the_named_leaders_return(kmedic, cluster):
    one = kmedic.plan("elect-preferred", "--topic", "orders", "--partition", 1)
    assert (names(one["partitions"]), one["cluster_id"]) == (["orders-1"], cluster.id)
    outcome = kmedic.json("apply", one.path, "--confirm", one["confirm"])
    assert (outcome["plan"], outcome["outcome"]) == (one["id"], "done")
    cluster.wait_for_all("one election", lambda row: row["PartitionIndex"] != 1 or row["LeaderId"] != 1)
    assert cluster.leaders("orders") + cluster.leaders("refunds") == [1, 2, 3, 1]

    rest = kmedic.plan("elect-preferred")
    assert names(rest["partitions"]) == ["orders-0", "refunds-0"]
    kmedic.apply(rest)
    cluster.wait_for_all("the other two", lambda row: row["LeaderId"] == row["ReplicaNodes"][0])

    nothing = kmedic.plan("elect-preferred")
    assert nothing["partitions"] == []
    kmedic.apply(nothing)
    assert one["id"] in kmedic.run("report").stdout
    kmedic.run("resume")


@pytest.mark.usefixtures("unbalanced")
def test_a_refusal_changes_nothing(kmedic, cluster):
    plan, before = kmedic.plan("elect-preferred"), arrangement(cluster)

    kmedic.run("apply", plan.path, status=REFUSED, stdin=plan["confirm"] + "\n")
    kmedic.run("apply", plan.path, "--confirm", "yes", status=REFUSED)
    kmedic.run("apply", plan.path, "--confirm", "", status=REFUSED)
    kmedic.run(*plan.signed, "--read-only", status=REFUSED)
    assert "error" in kmedic.apply(plan, status=REFUSED, env={"KMEDIC_READ_ONLY": "1"})

    not_a_folder = kmedic.home / "file"
    not_a_folder.touch()
    assert kmedic.run(*plan.signed, "--state-dir", not_a_folder, status=None).returncode in (1, 2, 3)

    plan.path.write_text(json.dumps(plan | {"cluster_id": "another-cluster"}))
    assert kmedic.run(*plan.signed, status=None).returncode in (BAD_INPUT, REFUSED)
    assert arrangement(cluster) == before


@pytest.mark.usefixtures("unbalanced")
def test_churn_elsewhere_does_not_make_a_plan_stale(kmedic, cluster):
    plan = kmedic.plan("elect-preferred", "--topic", "orders")
    cluster.create("newcomer", [[1, 2]])
    cluster.reassign("refunds", 0, [3, 2, 1])

    assert kmedic.apply(plan)["outcome"] == "done"

    eventually(lambda: cluster.leaders("orders"), [2, 2, 3])
    assert cluster.leaders("refunds") == [1]
