"""The recover command, on recordings."""

from pathlib import Path

from support.product import BAD_INPUT

OUTAGE = ["--from", Path(__file__).parent / "recordings" / "outage.jsonl"]
HEALTHY = ["--from", Path(__file__).parent / "recordings" / "healthy.jsonl"]


def test_a_dead_broker_with_its_disks_is_started(kmedic):
    steps = kmedic.json("recover", *OUTAGE)["steps"]
    assert (steps[0]["do"], steps[0]["brokers"], steps[0]["forecast"]) == ("start", [1], False)
    assert not any(step["loses_data"] for step in steps)


def test_a_start_says_that_it_assumes_the_disks_and_points_at_a_mistyped_id(kmedic):
    why = kmedic.json("recover", *OUTAGE)["steps"][0]["why"]
    assert "If the disks of broker 1 are gone, do not start" in why
    assert "check the id" not in why
    assert "You called broker 11 lost" in kmedic.json("recover", "--lost", 11, *OUTAGE)["steps"][0]["why"]


def test_the_plans_for_a_lost_broker_have_exactly_the_partitions_of_their_steps(kmedic):
    steps = [step for step in kmedic.json("recover", "--lost", 1, *OUTAGE)["steps"] if step["loses_data"]]
    assert [step["arguments"][0] for step in steps] == ["elect-unclean", "restart-empty"]
    for step in steps:
        rows = kmedic.json("plan", *step["arguments"], *OUTAGE)["partitions"]
        assert [{"topic": row["topic"], "partition": row["partition"]} for row in rows] == step["partitions"]


def test_the_text_has_the_loss_and_the_command(kmedic):
    text = kmedic.run("recover", "--lost", 1, *OUTAGE).stdout
    assert text.startswith("1. Elect the best survivor of orders-3\n")
    assert "Every record there is lost." in text
    command = next(line for line in text.splitlines() if "plan elect-unclean" in line)
    assert "--only orders:3 --lost 1" in command


def test_a_healthy_cluster_needs_no_step_even_with_a_forgotten_broker(kmedic):
    assert kmedic.json("recover", "--lost", 99, "--empty", 2, *HEALTHY)["steps"] == []
    assert "No step is left" in kmedic.run("recover", *HEALTHY).stdout


def test_answers_that_cannot_be_true(kmedic):
    for words, message in [
        (["--lost", 1, "--empty", 1], "both --lost and --empty"),
        (["--lost", 2], "but it runs"),
        (["--empty", 99], "correct the id"),
        (["--lost", "one"], "--lost: "),
        (["--lost", 1, 4], "the ids of --lost with commas"),
        (["--empty=1,", 4], "the ids of --empty with commas"),
    ]:
        assert message in kmedic.run("recover", *words, *OUTAGE, status=BAD_INPUT).stderr


def test_a_partition_as_the_screen_writes_it_gets_the_form_that_works(kmedic):
    plan = ["plan", "elect-unclean", *OUTAGE, "--only"]
    assert "write --only orders:3" in kmedic.run(*plan, "orders-3", status=BAD_INPUT).stderr
    assert "--only" not in kmedic.run(*plan, "odrers-3", status=BAD_INPUT).stderr


def test_a_recording_does_not_pass_for_the_live_cluster(kmedic):
    for recording in (OUTAGE, HEALTHY):
        text = kmedic.run("recover", *recording).stdout
        assert "not from the cluster as it is now" in text
        assert "run this again" not in text
