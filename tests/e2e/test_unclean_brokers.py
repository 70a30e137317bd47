"""elect-unclean where a broker that is listed cannot take part as the others do."""

import pytest

from lab.acls import Acls
from lab.cluster import BROKER
from lab.outages import strand
from lab.secure import GUEST
from lab.shape import SECURE_TRIO
from lab.wait import until
from support.product import REFUSED
from support.truth import eventually

ELECT = ("elect-unclean", "--topic", "orders")


def test_a_winner_that_is_shutting_down_does_not_hand_the_lead_to_a_shorter_log(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=1)
    cluster.create("side", [[3, 2]], min_insync_replicas=1)
    strand(cluster, [("orders", 0)], [1, 2, 3], [10, 20, 30], crash=False)
    cluster.elect_preferred()
    kmedic.aim(cluster.address(4))
    plan = kmedic.plan(*ELECT)
    assert not [warning for warning in plan["warnings"] if "shutting down" in warning]

    def shutting_down(*command):
        return lambda: "shutting down" in kmedic.json(*command, status=REFUSED)["error"]

    try:
        # The controller remembers the wish until the broker registers again, and lists the broker meanwhile.
        cluster.speak_for(3, "BrokerHeartbeat", WantShutDown=True)
        eventually(lambda: cluster.leaders("side"), [2])
        until("the signed plan to be refused", shutting_down(*plan.signed))
        until(
            "a new plan to be refused",
            lambda: "shutting down" in kmedic.run("plan", *ELECT, status=None).stderr,
        )
        assert cluster.leaders("orders") == [-1]
        assert "kmedic-probe" not in cluster.topics()
    finally:
        cluster.kill(3)


def test_a_cordon_stops_the_steering_at_the_draft_and_the_way_out_works(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=1)
    strand(cluster, [("orders", 0)], [1, 2, 3], [10, 20, 30], crash=False)
    kmedic.aim(cluster.address(4))
    cluster.set_config(BROKER, 3, "cordoned.log.dirs", "*")
    try:
        until(
            "the refusal",
            lambda: "cordoned broker 3" in kmedic.json("plan", *ELECT, status=None).get("error", ""),
        )
        cluster.freeze(2)
        assert kmedic.apply(kmedic.plan(*ELECT))["outcome"] == "done"
        assert (cluster.leaders("orders"), cluster.log_end(3, "orders")) == ([3], 30)
    finally:
        cluster.set_config(BROKER, 3, "cordoned.log.dirs", None)


@pytest.mark.shapes(SECURE_TRIO)
def test_a_user_with_few_rights_is_told_what_could_not_be_read(kmedic, cluster):
    """Broker 1 is the controller, and cannot be frozen. It gets its replica once the partition is offline."""
    cluster.create("orders", [[2, 3]], min_insync_replicas=1)
    strand(cluster, [("orders", 0)], [2, 3], [10, 20], crash=False)
    cluster.reassign("orders", 0, [1, 3, 2])
    eventually(lambda: cluster.log_end(1, "orders"), 0)
    file = cluster.client_file("SASL_PLAINTEXT", cluster.login("PLAIN", GUEST))
    kmedic.aim(cluster.listener("plain"), "--command-config", file)
    acls = Acls(cluster, GUEST)
    try:
        acls.allow("Describe")
        acls.allow("Describe", "topic", "*")
        plan = kmedic.plan(*ELECT)
    finally:
        acls.clear()

    [row] = plan["partitions"]
    assert (row["leader"], row["candidates"][0]["error"]) == (3, "this user lacks Read on the topic")
    assert [warning for warning in plan["warnings"] if "Create on the topic name kmedic-probe" in warning]
