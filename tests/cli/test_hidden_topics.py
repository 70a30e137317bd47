"""When the list of topics may be called complete, on a mock broker with ACLs."""

import struct

import pytest

from support.mock_broker import BROKER, CLUSTER_DENIED, TOPIC_DENIED, MockBroker, Writer

DESCRIBE_ACLS, NO_AUTHORIZER, SERVER_ERROR = 29, 54, -1
ON_TOPIC, LITERAL, PREFIXED, READ, ALLOW = 2, 3, 4, 3, 3


class OpenBroker(MockBroker):
    """As with allow.everyone.if.no.acl.found: another user's Allow hides the names that start with pay."""

    def __init__(self):
        super().__init__(apis=BROKER | {DESCRIBE_ACLS: (2, 2)})
        self.code, self.patterns = 0, []

    def answer(self, key, version, body):
        if key != DESCRIBE_ACLS:
            return super().answer(key, version, body)
        out = Writer(True)
        acls = out.array([out.text("User:another") + out.text("*") + bytes([READ, ALLOW, 0])])
        rows = [
            bytes([ON_TOPIC]) + out.text(name) + bytes([kind]) + acls + out.end
            for name, kind in self.patterns
        ]
        return bytes(5) + struct.pack(">h", self.code) + out.text(None) + out.array(rows) + out.end

    def topic(self, out, name):
        row = super().topic(out, name)
        return struct.pack(">h", TOPIC_DENIED) + row[2:] if name.startswith("pay") else row


@pytest.fixture
def broker(kmedic):
    started = OpenBroker()
    kmedic.aim(started.address)
    yield started
    started.close()


@pytest.mark.parametrize(
    ("code", "patterns", "gap"),
    [
        (NO_AUTHORIZER, [], None),
        (0, [("orders", LITERAL), ("gone", LITERAL), ("ord", PREFIXED)], None),
        (0, [("payroll", LITERAL)], "no ACL allows this user Describe on payroll"),
        (0, [("pay", PREFIXED)], "no ACL allows this user Describe on pay*"),
        (CLUSTER_DENIED, [], "the ACLs cannot be listed: that takes Describe on the cluster"),
        (SERVER_ERROR, [], "the ACLs cannot be listed"),
    ],
)
def test_only_acls_that_may_hide_a_topic_are_a_gap(kmedic, broker, code, patterns, gap):
    broker.code, broker.patterns = code, patterns
    assert [gap in found for found in kmedic.json("status")["gaps"]] == ([True] if gap else [])


def test_a_profile_may_state_that_every_topic_is_seen(kmedic, broker):
    broker.code = CLUSTER_DENIED
    config = kmedic.home / "config" / "kmedic" / "config.yaml"
    config.parent.mkdir(parents=True)
    config.write_text("format: 1\nprofiles:\n  prod:\n    sees-all-topics: true\n")
    assert kmedic.json("status", "--profile", "prod")["complete"]
