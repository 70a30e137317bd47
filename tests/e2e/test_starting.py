"""A broker that is loading its logs: the cluster does not list it, and its data is about to return."""

import contextlib
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

from lab.outages import strand
from lab.wait import until
from support.product import REFUSED

SHORT, ALL = 1000, 5000


@contextlib.contextmanager
def loading_its_logs(cluster, broker, partition):
    """Starts a broker, and holds it where it reads a small file of this partition, which is now a pipe."""
    gate = cluster.data(broker) / partition / "leader-epoch-checkpoint"
    gate.unlink(missing_ok=True)
    os.mkfifo(gate)
    with ThreadPoolExecutor() as pool:
        started = pool.submit(cluster.start, broker)
        pipe = until("the logs to load", lambda: os.open(gate, os.O_WRONLY | os.O_NONBLOCK), 120)
        try:
            yield
        finally:
            gate.unlink()
            gate.touch()
            os.close(pipe)
        started.result()


def test_no_data_is_given_up_for_a_broker_that_is_on_its_way_back(kmedic, cluster):
    cluster.create("orders", [[1, 2]], min_insync_replicas=1)
    cluster.create("audit", [[1]])
    strand(cluster, [("orders", 0)], [1, 2], [SHORT, ALL - SHORT])
    kmedic.aim(cluster.bootstrap)
    drafted = kmedic.plan("elect-unclean", "--topic", "orders")
    assert "broker-starting" not in kmedic.findings()
    terminal = kmedic.terminal()

    with loading_its_logs(cluster, 1, "audit-0"):
        findings = kmedic.findings()
        assert findings["broker-starting"]["brokers"] == [1]
        assert findings["broker-down"]["summary"].startswith("broker 1 down, and starting")
        terminal.wait_for(re.compile(r"broker 1 .*starting"))
        for attempt in (["plan", "restart-empty", "--topic", "audit", "--partition", 0], drafted.signed):
            refusal = kmedic.run(*attempt, status=REFUSED)
            assert "starting" in refusal.stdout + refusal.stderr

        cluster.running[1].send_signal(signal.SIGSTOP)
        try:
            assert "broker-starting" not in kmedic.findings()
        finally:
            cluster.running[1].send_signal(signal.SIGCONT)

    until("broker 1 to lead again", lambda: cluster.leaders("orders") == [1])
    assert cluster.log_end(1, "orders") == ALL
