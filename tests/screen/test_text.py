"""The console on saved text."""

import shlex

from lab.terminal import Terminal
from support.product import ROOT

DESCRIBE = ROOT / "tests" / "samples" / "text" / "describe-4.4.txt"


def test_text_comes_down_a_pipe_and_keys_from_the_terminal(kmedic):
    line = f"cat {shlex.quote(str(DESCRIBE))} | {shlex.join(kmedic.command('--from', '-'))}"
    with Terminal(["sh", "-c", line], env=kmedic.env) as console:
        screen = console.wait_for("broker 1 probably down")
        for words in (" TEXT ", "age unknown", "brokers 2/4, 2 unknown"):
            assert words in screen
        console.keys("a")
        console.wait_for("too little for a plan")
        console.keys("6")
        console.wait_for("Saved text shows no history")
        console.keys("q")
        assert console.wait_exit() == 0
    assert not kmedic.state_dir.exists()


def test_text_without_min_isr_is_not_ok(kmedic, tmp_path):
    (tmp_path / "saved").write_text(
        "Topic: t PartitionCount: 1 Configs:\nTopic: t Partition: 0 Leader: 1 Replicas: 1,2,3 Isr: 1,2,3\n"
    )
    screen = kmedic.terminal("--from", tmp_path / "saved").wait_for("? under min ISR")
    assert screen.split()[0] == "UNKNOWN"
