"""A transaction that stays open for as long as a test wants."""

import subprocess

from lab.wait import until

TRANSACTIONS, TRANSACTIONS_PARTITIONS = "__transaction_state", 50


def begin_transaction(cluster, name, topic):
    """It commits when the producer's input is closed."""
    command = [
        "kcat",
        "-P",
        "-b",
        cluster.bootstrap,
        "-t",
        topic,
        "-p",
        "0",
        "-X",
        f"transactional.id={name}",
    ]
    producer = cluster.sandbox.spawn(command, stdin=subprocess.PIPE)
    producer.stdin.write((b"x" * 99 + b"\n") * 100)
    producer.stdin.flush()
    holders = set(cluster.replicas(topic)[0]) & set(cluster.live)
    until(f"{name} to write", lambda: all(cluster.log_end(broker, topic) > 0 for broker in holders))
    return producer
