"""Shares one cluster between the tests that need its shape."""

import warnings

import pytest

from lab.cluster import Cluster
from lab.heal import heal, is_spoilt
from lab.secure import SecureCluster
from lab.shape import KRAFT_3_0, KRAFT_3_9, SECURE, SECURE_TRIO, STANDARD, ZOOKEEPER_3_0, ZOOKEEPER_3_9
from lab.wait import LabError

on_every_kafka = pytest.mark.shapes(STANDARD, KRAFT_3_9, ZOOKEEPER_3_9, KRAFT_3_0)
# Kafka 3.0 holds elections on request only with ZooKeeper.
on_every_kafka_that_elects = pytest.mark.shapes(STANDARD, KRAFT_3_9, ZOOKEEPER_3_9, ZOOKEEPER_3_0)


class SharedCluster:
    """At most one cluster is alive. It is healed before each loan, and replaced if it cannot be."""

    def __init__(self):
        self.cluster = None

    def borrow(self, shape, may_be_spoilt=False):
        if self.cluster and self.cluster.shape == shape:
            try:
                self.refuse_if_spoilt(may_be_spoilt)
                heal(self.cluster)
                return self.cluster
            except (LabError, OSError) as error:
                warnings.warn(f"replacing a cluster that did not heal: {error}", stacklevel=1)
        self.close()
        self.cluster = (SecureCluster if shape in (SECURE, SECURE_TRIO) else Cluster)(shape).__enter__()
        return self.cluster

    def refuse_if_spoilt(self, may_be_spoilt):
        """A spoilt cluster serves until a broker has to start."""
        all_run = set(self.cluster.brokers) <= set(self.cluster.running)
        if is_spoilt(self.cluster) and not (may_be_spoilt and all_run):
            raise LabError("the test before wiped an ELR: mark it wipes_elr if it starts no broker")

    def close(self):
        if self.cluster:
            self.cluster.close()
        self.cluster = None
