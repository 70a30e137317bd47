"""What a look asks of a mock broker, and what it makes of a refusal."""

import contextlib
import struct

import pytest

from support.mock_broker import BROKER, TOPIC, UNTOLD, MockBroker, Writer, asked_topics

LIST_OFFSETS, METADATA, DESCRIBE_GROUPS, LIST_GROUPS, DESCRIBE_CLUSTER = 2, 3, 15, 16, 60
LATEST, MAX_TIMESTAMP, GROUP_DENIED, DESCRIBE = -1, -3, 30, 8
OFFSETS = "__consumer_offsets"
OUT = Writer(True)


class LogBroker(MockBroker):
    """`asked` has the timestamp of each ListOffsets."""

    def __init__(self, leader):
        super().__init__(apis=BROKER | {LIST_OFFSETS: (7, 7)})
        self.leader, self.asked = leader, set()

    def answer(self, key, version, body):
        if key != LIST_OFFSETS:
            return super().answer(key, version, body)
        self.asked.add(struct.unpack(">q", body[-11:-3])[0])
        row = struct.pack(">ihqqi", 0, 0, -1, 0, 0) + OUT.end
        return bytes(5) + OUT.array([OUT.text(TOPIC) + OUT.array([row]) + OUT.end]) + OUT.end

    def topic(self, out, name):
        led_by = struct.Struct(">hiii")
        return super().topic(out, name).replace(led_by.pack(0, 0, 1, 0), led_by.pack(0, 0, self.leader, 0), 1)


@pytest.mark.parametrize(("leader", "reads_a_segment"), [(1, False), (-1, True)])
def test_only_an_offline_partition_is_read_from_disk(kmedic, leader, reads_a_segment):
    with contextlib.closing(LogBroker(leader)) as broker:
        kmedic.aim(broker.address)
        kmedic.run("replicas", "--topic", TOPIC, "--partition", 0, status=None)
    assert LATEST in broker.asked
    assert (MAX_TIMESTAMP in broker.asked) == reads_a_segment


class Coordinator(MockBroker):
    """It lists no group, to a user who may describe the cluster. A made-up one gets `code`."""

    def __init__(self, code):
        served = {DESCRIBE_GROUPS: (5, 5), LIST_GROUPS: (4, 4), DESCRIBE_CLUSTER: (0, 0)}
        super().__init__(apis=BROKER | served)
        self.code = code

    def answer(self, key, version, body):
        if key == METADATA and version == 11:
            return self.metadata(OUT, [OFFSETS] if asked_topics(body) is None else asked_topics(body))
        if key == LIST_GROUPS:
            return bytes(7) + OUT.array([]) + OUT.end
        if key == DESCRIBE_GROUPS:
            group = (
                struct.pack(">h", self.code) + OUT.text("") * 4 + OUT.array([]) + struct.pack(">i", UNTOLD)
            )
            return bytes(5) + OUT.array([group + OUT.end]) + OUT.end
        if key == DESCRIBE_CLUSTER:
            cluster = OUT.text(None) + OUT.text(self.cluster_id) + struct.pack(">i", 1) + OUT.array([])
            return bytes(7) + cluster + struct.pack(">i", 1 << DESCRIBE) + OUT.end
        return super().answer(key, version, body)

    def topic(self, out, name):
        if name != OFFSETS:
            return super().topic(out, name)
        return super().topic(out, TOPIC).replace(out.text(TOPIC), out.text(OFFSETS))


@pytest.mark.parametrize(("code", "doubted"), [(0, False), (GROUP_DENIED, True)])
def test_groups_are_complete_only_if_their_coordinator_was_seen_to_serve(kmedic, code, doubted):
    with contextlib.closing(Coordinator(code)) as broker:
        kmedic.aim(broker.address)
        not_checked = str(kmedic.json("status")["not_checked"])
    assert ("groups" in not_checked, "Describe on all groups" in not_checked) == (doubted, doubted)
