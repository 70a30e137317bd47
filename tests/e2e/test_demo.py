"""The demo as a newcomer meets it. It starts a cluster of its own, so it runs before the shared ones."""

import subprocess
import sys

from lab.outages import OUTAGES
from lab.wait import until
from support.product import BINARY, ROOT

DEMO = [sys.executable, "-m", "lab.demo", BINARY]


def processes_using(folder):
    listing = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if str(folder) in line]


def test_with_no_terminal_it_prints_status_and_leaves_nothing(kmedic, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("demo")
    env = kmedic.env | {"TMPDIR": str(scratch)}

    done = subprocess.run(
        DEMO, cwd=ROOT, env=env, input="", capture_output=True, text=True, timeout=600, check=False
    )

    assert done.returncode == 0, done.stderr
    assert any("orders-0" in line and "offline" in line for line in done.stdout.splitlines())
    assert (list(scratch.iterdir()), processes_using(scratch)) == ([], [])


def test_killing_it_leaves_nothing(kmedic, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("demo")
    with subprocess.Popen(DEMO, cwd=ROOT, env=kmedic.env | {"TMPDIR": str(scratch)}) as demo:
        try:
            until(
                "the nodes' first words",
                lambda: sum(log.stat().st_size > 0 for log in scratch.glob("*/*.log")) == 7,
                600,
            )
            assert len(processes_using(scratch)) >= 7
        finally:
            demo.kill()

    until("everything to go", lambda: not any(scratch.iterdir()) and not processes_using(scratch))


def test_an_unknown_drill_lists_the_drills():
    done = subprocess.run([*DEMO, "meteor"], cwd=ROOT, capture_output=True, text=True, check=False)

    assert done.returncode == 2
    assert all(name in done.stderr for name in ["meteor", *OUTAGES])
