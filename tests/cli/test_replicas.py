"""`replicas` on saved text, which shows who is out of sync and nothing of how they are doing."""

import pytest

from support.product import BAD_INPUT


@pytest.fixture
def saved(tmp_path):
    rows = [("2", "2,3,1", "2,3,1")] * 300 + [("1", "1,2,3", "1,3")]
    lines = [f"Topic: orders\tPartitionCount: {len(rows)}\tReplicationFactor: 3\tConfigs: "]
    lines += [
        f"\tTopic: orders\tPartition: {index}\tLeader: {leader}\tReplicas: {replicas}\tIsr: {isr}"
        for index, (leader, replicas, isr) in enumerate(rows)
    ]
    path = tmp_path / "describe.txt"
    path.write_text("\n".join(lines) + "\n")
    return ["--from", path]


def test_what_the_text_does_not_show_is_null(kmedic, saved):
    answer = kmedic.json("replicas", *saved)
    [link], [partition] = answer["followers"], answer["partitions"]
    assert (link["follower"], link["leader"], link["pace"], link["lag"]) == (2, 1, None, None)
    assert [(row["state"], row["log_end"]) for row in partition["replicas"]] == [
        ("leader", None),
        ("out of sync", None),
        ("in sync", None),
    ]
    assert answer["settings"] == {"compared": [], "unread": [1, 2, 3], "differ": {}}


def test_a_long_list_is_cut_and_keeps_the_trouble(kmedic, saved):
    answer = kmedic.json("replicas", "--broker", 2, *saved)
    assert (len(answer["partitions"]), answer["partitions_left_out"]) == (200, 101)
    assert answer["partitions"][0]["partition"] == 300
    assert "101 more partitions" in kmedic.run("replicas", "--topic", "orders", *saved).stdout
    assert kmedic.json("replicas", "--broker", 3, *saved)["followers"] == []


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--topic order", "no topic 'order'"),
        ("--topic orders --partition 301", "no partition 301"),
        ("--topic orders --partition x", "'x'"),
        ("--partition 1", "needs --topic"),
        ("--broker 9", "no broker 9"),
        ("--for 5", "needs a cluster"),
        ("--factor 3", "--factor"),
    ],
)
def test_bad_arguments(kmedic, saved, words, complaint):
    assert complaint in kmedic.run("replicas", *words.split(), *saved, status=BAD_INPUT).stderr
