"""The fixtures of every pytest suite. docs/development.md shows how to use them."""

import pytest

from lab.release import NEWEST
from lab.shape import STANDARD

pytest.register_assert_rewrite("support")

from support.clusters import SharedCluster  # noqa: E402
from support.product import BINARY, Kmedic  # noqa: E402


@pytest.fixture
def kmedic(tmp_path, request):
    """The binary. In a test that takes `cluster`, it is aimed at all of its brokers."""
    assert BINARY.exists(), f"{BINARY} is not built: run make"
    product = Kmedic(tmp_path)
    if "cluster" in request.fixturenames:
        product.aim(request.getfixturevalue("cluster").bootstrap)
    yield product
    product.close()


@pytest.fixture(scope="session")
def shared_cluster():
    shared = SharedCluster()
    yield shared
    shared.close()


@pytest.fixture
def cluster(shared_cluster, request):
    """A healthy cluster with no topic but __consumer_offsets. The test may leave it in any state."""
    return shared_cluster.borrow(request.param, may_be_spoilt=wipes_elr(request.node))


def wipes_elr(item):
    return item.get_closest_marker("wipes_elr") is not None


def run_on(shape):
    marks = [] if shape.version == NEWEST else [pytest.mark.extended]
    return pytest.param(shape, id=shape.name, marks=marks)


def pytest_generate_tests(metafunc):
    if "cluster" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("shapes")
        shapes = marker.args if marker else [STANDARD]
        metafunc.parametrize("cluster", [run_on(shape) for shape in shapes], indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Tests that share no cluster come first, then each shape's together, so that it starts once."""

    def turn(item):
        shape = item.callspec.params.get("cluster") if hasattr(item, "callspec") else None
        return (shape is not None, shape != STANDARD, shape.name if shape else "", wipes_elr(item))

    items.sort(key=turn)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """A test that cannot run has not passed."""
    report = (yield).get_result()
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"tests may not be skipped: {report.longrepr}"
