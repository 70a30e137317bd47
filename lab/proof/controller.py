"""A KRaft controller with no real broker, set up so that nothing happens unasked."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lab.cluster import accepted
from lab.ghosts import CONTROLLER, FIRST_GHOST, features_of
from lab.nodes import Nodes, free_ports
from lab.proof.metadata_log import ELR_FEATURE, MetadataLog
from lab.release import schemas
from lab.shape import Shape
from lab.wait import LabError, RefusedError, until
from lab.wire import Connection, Message

SESSION_SECONDS = 1.2
DAY_MS = 24 * 3600 * 1000
SAFE_DOWNGRADE = 2
CONNECTIONS = 10


@dataclass(frozen=True)
class Setup:
    version: str
    elr: bool = True  # where the version has it
    periodic: bool = False  # the periodic unclean election runs all the time; otherwise never

    @property
    def short_sessions(self) -> bool:
        return int(self.version.partition(".")[0]) >= 4

    @property
    def shape(self) -> Shape:
        settings = {
            "broker.session.timeout.ms": int(SESSION_SECONDS * 1000) if self.short_sessions else DAY_MS,
            "controller.quorum.append.linger.ms": 0,
            "unclean.leader.election.interval.ms": 10 if self.periodic else DAY_MS,
        }
        name = self.version + "-no-elr" * (not self.elr) + "-periodic" * self.periodic
        return Shape(name, self.version, (), (CONTROLLER,), settings=tuple(settings.items()))


class Controller:
    """`call` may be used from the threads of `pool`, so that requests share the controller's disk writes."""

    def __init__(self, setup: Setup, nodes: Nodes, cleanup: contextlib.ExitStack):
        self.setup, self.nodes, self.cleanup = setup, nodes, cleanup
        self.free_ids, (self.ghost_port,) = itertools.count(FIRST_GHOST), free_ports(1)
        self.log = MetadataLog(nodes.data(CONTROLLER))
        self.own = threading.local()
        self.pool = cleanup.enter_context(ThreadPoolExecutor(CONNECTIONS))
        until("the controller to be active", self.is_active, 170)
        self.features = features_of(self.call)
        if self.keeps_elr and not setup.elr:
            off = {"Feature": ELR_FEATURE, "MaxVersionLevel": 0, "UpgradeType": SAFE_DOWNGRADE}
            accepted("turning the ELR off", self.call("UpdateFeatures", 1, FeatureUpdates=[off]))
            self.log.catch_up()

    def is_active(self) -> bool:
        accepted("listing", self.nodes.call_controller(CONTROLLER, "ListPartitionReassignments", 0))
        self.log.catch_up()
        return bool(self.log.features)

    @property
    def keeps_elr(self) -> bool:
        return bool(self.log.features.get(ELR_FEATURE))

    def call(self, api: str, version: int, **fields: object) -> Message:
        if not hasattr(self.own, "connection"):
            port = self.nodes.controller_port[CONTROLLER]
            self.own.connection = self.cleanup.enter_context(Connection(schemas(), port, 60))
        connection: Connection = self.own.connection
        return connection.call(api, version, **fields)


@contextlib.contextmanager
def running(setup: Setup) -> Iterator[Controller]:
    with contextlib.ExitStack() as cleanup:
        nodes = cleanup.enter_context(contextlib.closing(Nodes(setup.shape)))
        nodes.boot()
        try:
            yield Controller(setup, nodes, cleanup)
        except RefusedError as error:
            log = nodes.log(CONTROLLER).read_text(errors="replace").splitlines()
            faults = [line[:300] for line in log if "Exception" in line]
            raise LabError(
                "\n".join([str(error), "The controller's last exceptions:", *faults[-5:]])
            ) from None
