"""A password stays unseen after a slip of the hand, and after a crash."""

import os
import resource
import signal
import socket
import subprocess

import pytest

from support.product import BAD_INPUT

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("status -X sasl.password= {}", "unexpected argument 4"),
        ("-X sasl.password= {} status", "unknown command (argument 3)"),
        ("status -Xsasl.password=two {}", "unexpected argument 3"),
        ("status -X sasl.password= --{}", "unknown option (argument 4)"),
        ("status -X sasl.password= -{}", "unknown option (argument 4)"),
        ("status -p{}", "unknown option '-p'"),
        ("status --password:{}", "unknown option (argument 2)"),
        ("status --password {}", "unknown option '--password'"),
        ("status {}", "unexpected argument 2"),
        ("plan -X sasl.password= {}", "unknown action (argument 4)"),
        ("apply -X sasl.password= {}", "argument 4 names no file"),
        ("logs --set=sasl.password= {}", "argument 3 names no file"),
        ("status --command-config sasl.password={}", "give that with -X"),
        ("status -Fsasl.username=a,sasl.password={}", "give that with -X"),
        ("doctor --profile sasl.password={}", "give that with -X"),
        ("logs sasl.password={}", "argument 2 is a setting"),
        ("runbook {}", "unknown command (argument 2)"),
        ("runbook show {}", "unknown runbook (argument 3)"),
        ("runbook list {}", "unexpected argument 3"),
        ("runbook check -X sasl.password= {}", "argument 5 names no file"),
        ("control {}", "unknown command (argument 2)"),
        ("control pause {}", "argument 3"),
        ("control throttle -X sasl.password= {}", "argument 5 is not a rate"),
        ("status -b oncall:{}@kafka:9092", "takes no user or password"),
        ("status -b SASL_SSL://oncall:a,{}@kafka", "takes no user or password"),
        ("status -b oncall:{}", "the address has a port that"),
        ("status -b kafka:9092,{}", "address 2 has no port"),
        ("status --bootstrap-controller kafka:9093:oncall:{}", "more than one colon"),
        ("status --address-map kafka=oncall:{}@jump", "the pair has a port that"),
        (
            "status -Xsecurity.protocol=SASL_SSL -Xsasl.mechanism=PLAIN -Xsasl.username=a,password={}",
            "runs into another setting",
        ),
    ],
)
def test_a_stray_password_is_named_by_its_position(kmedic, line, cause):
    for form in ([], ["--json"]):
        done = kmedic.run(*line.format(SECRET).split(), *form, status=BAD_INPUT)
        assert cause in done.stderr
        assert SECRET not in done.stdout + done.stderr


def test_a_file_may_follow_a_secret(kmedic):
    (kmedic.home / "a.log").write_text("[2026-04-10 03:06:11,120] INFO started\n")
    assert kmedic.json("logs", "-X", "sasl.password=", "a.log")["complete"]


def test_a_crash_leaves_no_core_dump(kmedic):
    allowing_them = ["sh", "-c", 'ulimit -c "$(ulimit -H -c)" && exec "$@"', "sh"]
    with socket.create_server(("127.0.0.1", 0)) as broker:
        broker.settimeout(60)
        address = f"127.0.0.1:{broker.getsockname()[1]}"
        command = kmedic.command("status", "-b", address, "--timeout", 60, "-X", f"sasl.password={SECRET}")
        with (
            subprocess.Popen(allowing_them + command, env=kmedic.env, cwd=kmedic.home) as process,
            broker.accept()[0],
        ):
            limit = resource.prlimit(process.pid, resource.RLIMIT_CORE)
            process.send_signal(signal.SIGABRT)
            ending = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert limit == (0, 0)
    assert ending.si_code != os.CLD_DUMPED
