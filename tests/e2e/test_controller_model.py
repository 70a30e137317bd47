"""The model of the controller, against real controllers. `make prove-model` plays many more events."""

import pytest

from lab.proof import kraft, zookeeper
from lab.proof.controller import Setup
from lab.release import NEWEST
from lab.shape import ZOOKEEPER_3_9
from support.product import ROOT

PROGRAM = ROOT / "build" / "controller_model"
EVENTS = 8000


def extended(setup, events=EVENTS):
    return pytest.param(setup, events, id=setup.shape.name, marks=pytest.mark.extended)


@pytest.mark.parametrize(
    ("setup", "events"),
    [
        pytest.param(Setup(NEWEST), EVENTS, id=NEWEST),
        extended(Setup("3.9.1")),
        extended(Setup(NEWEST, elr=False)),
        extended(Setup(NEWEST, periodic=True), 4000),
    ],
)
def test_the_model_agrees_with_a_kraft_controller(setup, events):
    tally = kraft.prove(PROGRAM, setup, events)
    print(tally)
    assert tally.events >= events
    assert bool(tally.reached["elected from-elr"]) == (setup.elr and setup.version == NEWEST)


@pytest.mark.shapes(ZOOKEEPER_3_9)
def test_the_model_agrees_with_a_zookeeper_controller(cluster):
    events, reached = zookeeper.prove(PROGRAM, cluster, seed=1)
    print(events, reached)
    assert events >= 50
    assert {"elected from-isr", "elected unclean", "reassign", "cancel", "refused reassign"} <= set(reached)
