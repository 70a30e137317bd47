"""A relay in front of the real broker, which notes how long each request waited there."""

from __future__ import annotations

import contextlib
import socket
import struct
import threading
import time
from dataclasses import dataclass

from lab.proxy import HOST, Request
from lab.release import schemas
from lab.wire import Connection

LONGEST_SWEEP_REQUEST = 100  # bytes; one that names topics is not decoded, as that would take time


@dataclass(frozen=True)
class Exchange:
    api: str
    began: float
    ended: float


class Tap:
    """A context manager. With `topics`, the cluster seems to have no others. Replies are `delay` late."""

    def __init__(self, port: int, topics: list[str] | None = None, delay: float = 0):
        self.port, self.topics, self.delay = port, topics, delay
        self.listener = socket.create_server((HOST, 0))
        self.exchanges: list[Exchange] = []
        self.sweeps = 0  # requests for all topics
        self.address = f"{HOST}:{self.listener.getsockname()[1]}"
        self.options = ["--address-map", f"{HOST}:{port}={self.address}"]

    def __enter__(self) -> Tap:
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=self.listener.accept()[:1], daemon=True).start()

    def serve(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), client, Connection(schemas(), self.port, 120) as broker:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while length := client.recv(4, socket.MSG_WAITALL):
                request = Request(
                    client.recv(int.from_bytes(length, "big"), socket.MSG_WAITALL), broker.socket
                )
                frame = self.narrow(request)
                began = time.monotonic()
                reply = broker.exchange(struct.pack(">i", len(frame)) + frame)
                self.exchanges.append(Exchange(request.api, began, time.monotonic()))
                time.sleep(self.delay)
                client.sendall(struct.pack(">i", len(reply)))
                client.sendall(reply)

    def narrow(self, request: Request) -> bytes:
        if request.api != "Metadata" or len(request.frame) > LONGEST_SWEEP_REQUEST:
            return request.frame
        fields = request.fields()
        self.sweeps += fields["Topics"] is None
        if fields["Topics"] is not None or self.topics is None:
            return request.frame
        codec = request.codec("Request")
        named = codec.encode(fields | {"Topics": [{"Name": name} for name in self.topics]})
        return request.frame[: request.fixed_length + codec.flexible] + named

    def seconds_waited(self, since: float, until: float) -> float:
        """For how much of that time at least one request was waiting."""
        total, covered = 0.0, since
        for exchange in sorted(self.exchanges, key=lambda exchange: exchange.began):
            ended = min(exchange.ended, until)
            total += max(0, ended - max(exchange.began, covered))
            covered = max(covered, ended)
        return total
