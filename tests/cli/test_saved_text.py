"""--from on the saved output of Kafka's tools. The samples are from real clusters, at several moments."""

import pytest

from support.product import BAD_INPUT, REFUSED, ROOT

SAMPLES = ROOT / "tests" / "samples" / "text"
HEALTHY = """\
Topic: t\tPartitionCount: 1\tReplicationFactor: 3\tConfigs: min.insync.replicas=2
\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2,3\tIsr: 1,2,3
"""
FORMS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "spaces": lambda text: text.expandtabs().encode(),
    "single spaces": lambda text: "\n".join(" ".join(line.split()) for line in text.split("\n")).encode(),
    "no-break spaces": lambda text: text.replace("\t", "\u00a0 ").encode(),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
    "title and prompt": lambda text: f"Outage, 03:10\n\nme@jump:~$ ./look.sh\n{text}me@jump:~$ ".encode(),
    "quoted": lambda text: "".join(f"> {line}\n" for line in text.splitlines()).encode(),
}


def saved(*names):
    return [word for name in names for word in ("--from", SAMPLES / f"{name}.txt")]


@pytest.mark.parametrize(
    ("name", "counts", "complete"),
    [
        ("describe-4.4", (19, 1, 11, 1), True),
        ("describe-3.9", (11, 1, 5, 2), True),
        ("describe-4.4-unavailable", (6, 6, 0, None), False),
        # kcat cannot tell a replica that is being added from one that is behind.
        ("kcat-4.4", (19, 1, 12, None), True),
        ("kcat-3.9-zookeeper", (11, 1, 6, None), True),
        ("quorum-status-4.4", (None, None, None, None), False),
    ],
)
def test_counts(kmedic, name, counts, complete):
    status = kmedic.json("status", *saved(name))
    keys = ("partitions", "offline", "under_replicated", "under_min_isr")
    assert tuple(status["counts"][key] for key in keys) == counts
    assert (status["complete"], status["at"]) == (complete, None)


@pytest.mark.parametrize(
    "name",
    ["describe-4.4", "kcat-4.4", "quorum-status-4.4", "quorum-replication-4.4", "log-dirs-4.4", "groups-4.4"],
)
def test_the_form_of_a_file_changes_nothing(kmedic, tmp_path, name):
    wanted = kmedic.json("status", "--all", *saved(name))
    for form, encode in FORMS.items():
        (tmp_path / "saved").write_bytes(encode((SAMPLES / f"{name}.txt").read_text()))
        assert kmedic.json("status", "--all", "--from", tmp_path / "saved") == wanted, form


def test_each_tool_adds_what_it_shows(kmedic):
    alone = kmedic.run("status", *saved("describe-4.4")).stdout
    for words in ("broker 1 probably down", "2 of 4 up, 2 unknown", "saved text of unknown age"):
        assert words in alone

    names = ("describe-4.4", "kcat-4.4", "quorum-status-4.4", "quorum-replication-4.4")
    status = kmedic.json("status", *saved(*names))
    assert [broker["state"] for broker in status["brokers"]] == ["down", "up", "up", "up"]
    assert (status["counts"]["under_replicated"], status["counts"]["under_min_isr"]) == (11, 1)
    assert (status["quorum"]["state"], status["quorum"]["epoch"]) == ("degraded", 13)
    pasted = "".join((SAMPLES / f"{name}.txt").read_text() for name in names)
    assert kmedic.json("status", "--from", "-", stdin=pasted) == status


def test_with_no_partitions_a_broker_holds_an_unknown_number(kmedic):
    status = kmedic.json("status", *saved("log-dirs-4.4"))
    assert [broker["replicas"] for broker in status["brokers"]] == [None] * 3
    assert status["findings"][0]["summary"].endswith("on broker 1: hidden partitions may be hit")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("reassign-4.4", "kmedic plan reassign --file"), ("groups-4.4-no-coordinator", "found no coordinator")],
)
def test_output_that_shows_no_state_is_an_error(kmedic, name, cause):
    assert cause in kmedic.run("status", *saved(name), status=BAD_INPUT).stderr


def test_check_vouches_only_for_what_is_shown(kmedic):
    assert "from saved text" in kmedic.run("check", "--from", "-", stdin=HEALTHY).stdout
    for text in (HEALTHY.replace("min.insync.replicas=2", ""), HEALTHY.split("\n", 1)[1], "hello\n"):
        assert kmedic.run("check", "--from", "-", stdin=text, status=3).stdout.startswith("KAFKA UNKNOWN")
    assert "brokers_down=U" in kmedic.run("check", *saved("describe-4.4"), status=2).stdout
    assert "brokers_down=1;" in kmedic.run("check", *saved("kcat-4.4"), status=2).stdout


def test_whatif_says_how_far_its_answer_reaches(kmedic):
    stop = ("whatif", "--from", "-", "--stop")
    assert kmedic.json(*stop, "1", stdin=HEALTHY)["summary"] == (
        "safe to stop broker 1, for the 1 partition in the text"
    )
    assert kmedic.json(*stop, "1,2", stdin=HEALTHY, status=REFUSED)["safe"] is False
    assert kmedic.json(*stop, "1", stdin=HEALTHY.split("\n", 1)[1], status=REFUSED)["safe"] is None


def test_a_runbook_does_not_count_brokers_of_unknown_state(kmedic):
    assert "Start broker 1" in kmedic.run("runbook", "run", "broker-loss", *saved("describe-4.4")).stdout
    assert "live broker" not in (
        kmedic.run("runbook", "run", "not-enough-replicas", *saved("describe-4.4")).stdout
    )


def test_a_report_does_not_borrow_another_clusters_journal(kmedic):
    (kmedic.state_dir / "other").mkdir(parents=True)
    (kmedic.state_dir / "other" / "journal.jsonl").write_text(
        (SAMPLES.parent / "journal-1.jsonl").read_text()
    )
    assert kmedic.json("report")["timeline"]

    report = kmedic.json("report", *saved("describe-4.4"))
    assert (report["cluster_id"], report["timeline"], report["present"]["at"]) == (None, [], None)
    assert (
        "In saved text of unknown age, of 19 partitions"
        in kmedic.run("report", *saved("describe-4.4")).stdout
    )


def test_no_plan_is_drafted_even_with_a_cluster_id(kmedic):
    source = saved("describe-4.4", "quorum-status-4.4")
    refusal = kmedic.run("plan", "evacuate", "--broker", "1", "-o", "plan.json", *source, status=REFUSED)
    assert "saved text shows too little" in refusal.stderr
    assert not (kmedic.home / "plan.json").exists()


def test_text_cannot_be_turned_into_a_recording(kmedic):
    kmedic.run("record", "-o", "look.jsonl", *saved("describe-4.4"), status=REFUSED)
    assert not (kmedic.home / "look.jsonl").exists()


def test_a_topic_that_is_being_deleted_is_named_as_a_doubt(kmedic):
    text = (
        "Topic:old\tPartitionCount:1\tReplicationFactor:1\tConfigs:\tMarkedForDeletion:true\n"
        "\tTopic: old\tPartition: 0\tLeader: -1\tReplicas: 1\tIsr: 1\tMarkedForDeletion: true\n"
    )
    (gap,) = kmedic.json("--from", "-", "status", stdin=text)["gaps"]
    assert "old is marked for deletion" in gap
    assert kmedic.json("--from", "-", "status", stdin=text.replace("-1", "1"))["complete"]


@pytest.mark.parametrize(
    ("runbook", "wanted"),
    [
        ("not-enough-replicas", "Out of sync: broker 2"),
        ("replica-fetcher", "kmedic whatif --stop LEADER"),
        ("quorum-epoch", "ping -c 20 CONTROLLER"),
    ],
)
def test_a_step_is_whole_though_the_text_lacks_its_facts(kmedic, runbook, wanted):
    text = (
        "Topic: t\tPartitionCount: 1\tReplicationFactor: 2\tConfigs: min.insync.replicas=2\n"
        "\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2\tIsr: 1\n"
    )
    assert wanted in kmedic.run("--from", "-", "runbook", "run", runbook, stdin=text).stdout


def test_check_is_not_ok_on_a_text_that_shows_a_cut(kmedic):
    for text in (f"$ kafka-topics.sh --describe | head -2\n{HEALTHY}", f"{HEALTHY}Terminated\n"):
        assert kmedic.run("check", "--from", "-", stdin=text, status=3).stdout.startswith("KAFKA UNKNOWN")


def test_rows_appended_in_another_encoding_are_missed(kmedic, tmp_path):
    for first, then in (("utf-8", "utf-16"), ("utf-16", "utf-8")):
        (tmp_path / "saved").write_bytes(HEALTHY.encode(first) + HEALTHY.replace(" t", " u").encode(then))
        assert kmedic.json("status", "--from", tmp_path / "saved")["complete"] is False
