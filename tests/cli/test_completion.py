"""Tab completion: what the program offers, and what each real shell makes of it."""

import re
import shutil

import pytest

from lab.terminal import Terminal
from support.product import BINARY, ROOT

SCRIPTS = ROOT / "packaging" / "completion"
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], f"source '{SCRIPTS}/kmedic.bash'"),
    "zsh": (["zsh", "-f"], f"fpath=('{SCRIPTS}' $fpath); autoload compinit; compinit -u -D"),
    "fish": (
        ["fish", "--no-config", "--private"],
        f"set fish_autosuggestion_enabled 0; source '{SCRIPTS}/kmedic.fish'",
    ),
}
TYPED = {
    "kmedic wha": "kmedic whatif",
    "kmedic -b kafka-1:9092 --timeout=2 plan evac": "kmedic -b kafka-1:9092 --timeout=2 plan evacuate",
    "kmedic plan evacuate --thr": "kmedic plan evacuate --throttle",
    "kmedic runbook sh": "kmedic runbook show",
    "kmedic runbook run broker-l": "kmedic runbook run broker-loss",
    "kmedic apply --reason 'two words' sa": "kmedic apply --reason 'two words' saved.json",
    "kmedic status --from=my": r"kmedic status --from=my\ outage.jsonl",
    "kmedic --state-dir s": "kmedic --state-dir shelf/",
    "kmedic status sa": "kmedic status sa",
}


def offered(kmedic, *words):
    kind, *lines = kmedic.run("--complete", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines] if kind == "words" else kind


def options_in(help_text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE))


def test_every_command_is_offered_with_the_options_of_its_help(kmedic):
    overview = kmedic.run("--help").stdout
    commands = re.findall(r"^  ([a-z][\w-]*) ", overview, re.MULTILINE)
    assert "status" in commands
    assert offered(kmedic, "") == offered(kmedic, "help", "") == commands
    for command in commands:
        expected = options_in(overview) | options_in(kmedic.run("help", command).stdout)
        assert set(offered(kmedic, command, "-")) == expected, command


def test_an_action_is_offered_only_its_own_arguments(kmedic):
    assert offered(kmedic, "plan", "elect-") == ["elect-preferred", "elect-unclean"]
    assert "--factor" in offered(kmedic, "plan", "set-replication", "--")
    assert "--factor" not in offered(kmedic, "plan", "evacuate", "--")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["control", "c"], ["continue", "cancel"]),
        (["control", "throttle", ""], []),
        (["runbook", "check", ""], "files"),
        (["runbook", "list", ""], []),
        (["apply", "plan.json", ""], []),
        (["apply", "--", "-"], "files"),
        (["plan", "reassign", "--file", ""], "files"),
        (["record", "-o", ""], "files"),
        (["--from", "status", "wha"], ["whatif"]),
        (["-bkafka-1:9092", "wha"], ["whatif"]),
        (["-b", ""], []),
        (["--frobnicate=1"], []),
        (["frobnicate", ""], []),
    ],
)
def test_operands_and_values_follow_the_usage_line(kmedic, words, expected):
    assert offered(kmedic, *words) == expected


def test_a_teams_runbooks_are_offered(kmedic):
    (kmedic.home / "ours.yaml").write_text(
        "{format: 1, id: ours, title: Our way, steps: [{id: look, title: Look}]}"
    )
    assert offered(kmedic, "--runbook-dir", ".", "runbook", "show", "ou") == ["ours"]


def test_profiles_are_offered_and_their_commands_are_not_run(kmedic):
    assert offered(kmedic, "--profile", "") == []
    config = kmedic.home / "config/kmedic/config.yaml"
    config.parent.mkdir(parents=True)
    config.write_text(
        "{format: 1, profiles: {prod: {set: {sasl.password: '${command:touch ran}'}}, 'p; q': {}, test: {}}}"
    )
    assert offered(kmedic, "status", "--profile", "p") == ["prod"]
    assert offered(kmedic, "--profile", "prod", "wha") == ["whatif"]
    assert not (kmedic.home / "ran").exists()
    config.write_text("profiles: [")
    assert offered(kmedic, "--profile", "") == []


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_the_real_shell(kmedic, shell):
    command, setup = SHELLS[shell]
    work = kmedic.home / "work"
    (work / "shelf").mkdir(parents=True)
    (work / "saved.json").touch()
    (work / "my outage.jsonl").touch()
    (kmedic.home / "kmedic").symlink_to(BINARY)
    # With this folder in place, fish does not start reading every man page in the background.
    (kmedic.home / "data/fish/generated_completions").mkdir(parents=True)
    env = kmedic.env | {"HOME": str(kmedic.home), "PATH": f"{kmedic.home}:{kmedic.env['PATH']}"}

    with Terminal([shutil.which(command[0]), *command[1:]], 200, 24, env) as terminal:
        terminal.keys(f"{setup}; cd '{work}'; echo set''up", "Enter")
        terminal.wait_for("setup")
        for typed, completed in TYPED.items():
            # The % shows that the shell has dealt with the Tab.
            terminal.keys(typed, "Tab", "%")
            terminal.wait_for(re.compile(re.escape(completed) + " ?%"))
            terminal.keys("C-u")
