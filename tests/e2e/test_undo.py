"""undo of moves and commits, and the report of a whole recovery."""

import pytest

from lab.outages import strand
from lab.wait import until
from support.product import BAD_INPUT, REFUSED
from support.truth import eventually, names


def test_moves_go_back_unless_somebody_moved_them_since(kmedic, cluster):
    cluster.create("orders", [[2, 1], [1, 3]], min_insync_replicas=1)
    plan = kmedic.plan("evacuate", "--broker", 1, "--to", 4)
    kmedic.run("plan", "undo", "--id", plan["id"], status=BAD_INPUT)
    kmedic.apply(plan)
    cluster.reassign("orders", 1, [3])
    cluster.wait_for_all("the other move", lambda row: row["ReplicaNodes"] not in ([4, 3], [3, 4]))

    undo = kmedic.plan("undo", "--id", plan["id"])

    assert (undo["action"], undo["undoes"], names(undo["skipped"])) == ("undo", plan["id"], ["orders-1"])
    assert kmedic.apply(undo)["outcome"] == "done"
    eventually(lambda: cluster.replicas("orders"), [[2, 1], [3]])
    eventually(cluster.throttles, {})


def test_the_undo_of_a_cancel_makes_the_move_after_all(kmedic, cluster):
    cluster.create("orders", [[1, 2]], min_insync_replicas=1)
    cluster.freeze(4)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    cluster.reassign("orders", 0, [4, 2])
    until("the move", cluster.moves)
    cluster.wait_for_all("the move", lambda row: row["ReplicaNodes"] != [1, 2])
    cancel = kmedic.plan("cancel-moves")
    kmedic.apply(cancel)
    kmedic.run("plan", "undo", "--id", cancel["id"], status=REFUSED)

    cluster.resume(4)
    kmedic.apply(kmedic.plan("undo", "--id", cancel["id"]))

    eventually(lambda: cluster.replicas("orders"), [[4, 2]])


@pytest.mark.wipes_elr
def test_a_whole_recovery_is_reported_and_only_some_of_it_can_be_undone(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=1)
    cluster.create("refunds", [[4, 1]], min_insync_replicas=2)
    strand(cluster, [("orders", 0)], [1, 2, 3], [100, 800, 70], crash=False)
    cluster.commit("billing", "orders", 0, 950)
    kmedic.aim(cluster.bootstrap, "--timeout", 2)
    console = kmedic.terminal()
    console.wait_for("offline")
    console.keys("n")
    console.type("broker 1: disk destroyed")
    console.keys("Enter")

    election = kmedic.plan("elect-unclean", "--topic", "orders")
    kmedic.apply(election)
    assert "no reverse" in kmedic.run("plan", "undo", "--id", election["id"], status=REFUSED).stderr
    assert "no plan has rewound it" in kmedic.run("report").stdout
    rewind = kmedic.plan("rewind-group", "--group", "billing")
    kmedic.apply(rewind)
    kmedic.apply(kmedic.plan("set-min-isr", "--topic", "refunds", "--value", 1))
    kmedic.apply(kmedic.plan("evacuate", "--broker", 1))

    report = kmedic.run("report").stdout
    for fact in (
        "disk destroyed",
        "broker-down",
        "Approved by: data-owner",
        "Truncated at offset **900**",
        "| committed offset 950 | committed offset 900 | done",
        f"Plan {rewind['id']} rewound the group",
        "Topic refunds: min.insync.replicas went from 2 to 1",
    ):
        assert fact in report
    assert "no plan has rewound it" not in report

    refusal = kmedic.run("plan", "undo", "--id", rewind["id"], status=REFUSED)
    assert "past the log end" in refusal.stdout + refusal.stderr
    cluster.produce("orders", 0, 100)
    kmedic.apply(kmedic.plan("undo", "--id", rewind["id"]))
    assert kmedic.plan("undo", "--id", rewind["id"])["partitions"] == []
    assert "no plan has rewound it" in kmedic.run("report").stdout
