"""The poller on real Kafka, seen through `record`, which saves what the console would show."""

from lab.cluster import BROKER
from lab.outages import ACROSS_RACKS
from lab.wait import until
from support import recording
from support.clusters import on_every_kafka


class Watch:
    def __init__(self, kmedic, path):
        self.path = path
        self.process = kmedic.spawn("record", "-o", path, "--for", 90)
        until("the poller's first frames", lambda: path.exists() and len(self.frames()) > 2)

    def frames(self):
        return recording.frames(self.path)

    def wait(self, what, holds, seconds=45):
        return until(what, lambda: holds(frame := self.frames()[-1]) and frame, seconds)


def states(frame):
    return {broker["id"]: broker["state"] for broker in frame["brokers"]}


def detail(frame, topic, index=0):
    row = next(t for t in frame["topics"] if t["name"] == topic)["partitions"][index]
    return row[5] if len(row) > 5 else {}


def look(kmedic, path):
    kmedic.run("record", "-o", path)
    return recording.frames(path)[0]


def test_a_loss_shows_at_once_while_another_broker_is_silent(kmedic, cluster, tmp_path):
    cluster.create("audit", [[1]])
    cluster.produce("audit", 0, 300)
    cluster.commit("billing", "audit", 0, 200)
    # A source that fell silent in mid-look would be given half of the time-out.
    kmedic.aim(cluster.address(4), "--timeout", 180)
    watch = Watch(kmedic, tmp_path / "watch.jsonl")

    cluster.pause(1, 2)
    cluster.fence(1)

    frame = watch.wait("the loss", lambda frame: states(frame)[1] == "down")
    assert detail(frame, "audit")["last_high_watermark"] == 300
    assert detail(frame, "audit")["unhealthy_since"] == frame["brokers"][0]["since"]
    assert frame["brokers"][0]["rack"] == "a"


def test_groups_are_whole_again_after_a_loss_which_is_told_once(kmedic, cluster, tmp_path):
    cluster.create("audit", [[1]])
    cluster.commit("billing", "audit", 0, 200)
    watches = [Watch(kmedic, tmp_path / name) for name in ("one", "two")]

    cluster.freeze(1)
    watches[0].wait("the loss", lambda frame: states(frame)[1] == "down")

    def groups_read_since_the_loss(frame):
        groups, lost = frame["parts"]["groups"], frame["brokers"][0].get("since")
        return states(frame)[1] == "down" and groups.get("at", 0) >= lost and "error" not in groups

    for watch in watches:
        frame = watch.wait("the groups", groups_read_since_the_loss, 45)
        assert [group["id"] for group in frame["groups"]] == ["billing"]
    assert [line["text"] for line in kmedic.json("report")["timeline"]].count(
        "broker 1 left the cluster"
    ) == 1


@on_every_kafka
def test_a_copy_gives_the_epoch_of_its_last_record_and_those_before(kmedic, cluster, tmp_path):
    cluster.create("orders", [[1, 2, 3]], min_insync_replicas=1)
    cluster.produce("orders", 0, 100)
    cluster.set_config(BROKER, 4, "leader.replication.throttled.rate", 777)
    cluster.freeze(1)
    cluster.settle()
    cluster.produce("orders", 0, 50)
    cluster.freeze(2)
    cluster.settle()
    cluster.freeze(3)
    cluster.resume(2)
    kmedic.aim(cluster.bootstrap)

    frame = look(kmedic, tmp_path / "look.jsonl")

    on_disk = (cluster.data(2) / "orders-0" / "leader-epoch-checkpoint").read_text().splitlines()[2:]
    epoch_from = {int(start): int(epoch) for epoch, start in map(str.split, on_disk)}
    (copy,) = detail(frame, "orders")["copies"]
    assert (copy["broker"], copy["last_epoch"], copy["log_end"]) == (2, epoch_from[100], 150)
    assert copy["epochs"] == [{"epoch": epoch_from[100], "end": 150}, {"epoch": epoch_from[0], "end": 100}]
    throttle = {"key": "leader.replication.throttled.rate", "value": "777", "source": "own"}
    assert throttle in frame["brokers"][3]["configs"]


def test_a_lost_quorum_is_seen_before_the_timeout_and_from_controllers_alone(kmedic, cluster):
    cluster.create("orders", ACROSS_RACKS)
    leader = kmedic.json("status")["quorum"]["leader"]
    other, survivor = (controller for controller in cluster.controllers if controller != leader)
    controllers = cluster.bootstrap_controller
    cluster.kill(other, leader)
    kmedic.aim(cluster.bootstrap, "--timeout", 180)

    status = kmedic.json("status", timeout=45)

    assert (status["quorum"]["state"], status["complete"]) == ("no-leader", False)
    assert [voter["id"] for voter in status["quorum"]["voters"] if voter["reachable"]] == [survivor]
    kmedic.source = ["--bootstrap-controller", controllers]
    alone = kmedic.json("status")
    assert (alone["quorum"]["state"], alone["counts"]["partitions"]) == ("no-leader", None)
