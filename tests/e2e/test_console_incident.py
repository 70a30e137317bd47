"""One console at 80x24, from a healthy cluster to the evacuation of the broker that it was connected to."""

import re
import signal

from lab.walking import confirm, draft, press, read_step, wait_for_step
from support.truth import eventually

NO_RUNBOOK = "No finding needs a runbook"
VIA = re.compile(r"via (\S+)")


def test_a_broker_stops_and_is_replaced(kmedic, cluster):
    cluster.create("orders", [[1, 2, 3], [2, 3, 1]])
    cluster.produce("orders", 1, 1000)
    kmedic.aim(",".join(map(cluster.address, cluster.brokers)))
    terminal = kmedic.terminal(columns=80, rows=24)
    terminal.wait_for(NO_RUNBOOK)

    # A runbook that opened would stay open.
    cluster.reassign("orders", 1, [2, 3, 4])
    eventually(lambda: (cluster.replicas("orders")[1], cluster.moves()), ([2, 3, 4], []))
    assert NO_RUNBOOK in terminal.wait_for(re.compile(r"OK +0 offline +0 under min ISR"))

    terminal.resize(120, 24)
    address = VIA.search(terminal.wait_for(VIA))[1]
    [stopped] = [broker for broker in cluster.brokers if cluster.address(broker) == address]
    cluster.kill(stopped, how=signal.SIGTERM)
    screen = wait_for_step(terminal, "now", 2)
    assert "broker-loss: step 2" in screen
    assert "Now in runbook" not in screen
    live = "|".join(re.escape(cluster.address(broker)) for broker in cluster.live)
    terminal.wait_for(re.compile(rf"via ({live})\b"))

    terminal.resize(80, 24)
    terminal.keys("5")
    read_step(terminal, re.escape(cluster.data(stopped).name))
    press(terminal, "s")
    terminal.wait_for("Reason")
    terminal.answer("it is retired")

    # Step 3 asks about the groups, whose pane is not on screen.
    wait_for_step(terminal, "now", 4)
    assert kmedic.json("runbook", "run", "broker-loss")["current"] == "replace"

    confirm(terminal, draft(terminal, "evacuate"))
    terminal.wait_for("brokers 3/4, 1 down and empty")
    terminal.keys("6")
    terminal.wait_for(f"broker {stopped} is down, and holds no replicas")
