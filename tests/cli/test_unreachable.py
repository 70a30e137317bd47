"""No broker answers."""

import time

import pytest

from support.product import FAILED


@pytest.mark.parametrize(
    "line",
    [
        "",
        "status",
        "whatif --stop 1",
        "plan elect-preferred -o out",
        "record -o out",
        "runbook run broker-loss",
    ],
)
def test_it_fails_naming_the_address_and_writes_nothing(kmedic, closed_port, line):
    kmedic.aim(closed_port, "--timeout", 0.5)
    done = kmedic.run(*line.split(), status=FAILED)
    assert done.stdout == ""
    assert closed_port in done.stderr
    assert "refused" in kmedic.json(*line.split(), status=FAILED)["error"]
    assert list(kmedic.home.iterdir()) == []


def test_check_is_critical(kmedic, closed_port):
    (verdict,) = kmedic.run("check", "-b", closed_port, "--timeout", 0.5, status=2).stdout.splitlines()
    assert verdict.startswith("KAFKA CRITICAL - ")


def test_a_silent_broker_costs_one_timeout(kmedic, closed_port, silent_port):
    timeout, began = 4, time.monotonic()
    kmedic.aim(f"{silent_port},{closed_port}", "--timeout", timeout)
    kmedic.run("status", status=FAILED, timeout=2 * timeout)
    assert time.monotonic() - began > timeout / 2
