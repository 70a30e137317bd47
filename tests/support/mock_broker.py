"""A broker on loopback with one healthy topic. Like a managed one, it serves little else."""

import contextlib
import socket
import socketserver
import struct
import threading

from lab.proxy import read_frame, write_frame
from lab.wire import uvarint

METADATA, API_VERSIONS, LOG_DIRS, QUORUM = 3, 18, 35, 55
BROKER = {METADATA: (4, 11), API_VERSIONS: (0, 3), LOG_DIRS: (2, 2), QUORUM: (0, 0)}
CONTROLLER = {API_VERSIONS: (0, 3), QUORUM: (0, 0)}
UNKNOWN_TOPIC, TOPIC_DENIED, CLUSTER_DENIED = 3, 29, 31
TOPIC, UNTOLD = "orders", -(2**31)


class Writer:
    def __init__(self, flexible):
        self.flexible, self.end = flexible, b"\0" if flexible else b""

    def text(self, text):
        size = -1 if text is None else len(text)
        return (uvarint(size + 1) if self.flexible else struct.pack(">h", size)) + (text or "").encode()

    def array(self, items):
        return (uvarint(len(items) + 1) if self.flexible else struct.pack(">i", len(items))) + b"".join(items)


def asked_topics(body):
    """Of a Metadata 11 request with few and short names; None for all."""
    names, at = [], 1
    for _ in range(body[0] - 1):
        size = body[at + 16] - 1
        names.append(body[at + 17 : at + 17 + size].decode())
        at += 18 + size
    return names if body[0] else None


class MockBroker(socketserver.ThreadingTCPServer):
    """`advertised` holds the (host, port) of brokers 1, 2 and so on. `tls` is a server's SSLContext."""

    daemon_threads = True

    def __init__(self, host="127.0.0.1", tls=None, apis=BROKER):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), None)
        self.port = self.server_address[1]
        self.address = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        self.advertised, self.cluster_id = [(host, self.port)], "mock"
        self.tls, self.apis, self.hides_topics, self.leader_epoch = tls, apis, False, 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def finish_request(self, peer, _):
        with contextlib.suppress(OSError):
            if self.tls and peer.recv(1, socket.MSG_PEEK) != b"\x16":
                peer.recv(4096)
                peer.sendall(b"\x15\x03\x03\x00\x02\x02\x50")  # Java's alert for what is not a handshake
            elif self.tls:
                with self.tls.wrap_socket(peer, server_side=True) as secured:
                    self.converse(secured)
            elif peer.recv(1, socket.MSG_PEEK) == b"\x16":
                peer.recv(4096)  # Kafka reads a handshake as too long a request, and hangs up
            else:
                self.converse(peer)

    def converse(self, peer):
        while True:
            frame = read_frame(peer)
            key, version, serial, client = struct.unpack_from(">hhih", frame)
            write_frame(peer, struct.pack(">i", serial) + self.answer(key, version, frame[11 + client :]))

    def answer(self, key, version, body):
        if key == API_VERSIONS:
            rows = [struct.pack(">hhhb", api, *span, 0) for api, span in self.apis.items()]
            return b"\0\0" + Writer(True).array(rows) + bytes(5)
        if key == METADATA:
            return (
                self.metadata(Writer(True), asked_topics(body))
                if version == 11
                else self.metadata(Writer(False))
            )
        if key == LOG_DIRS:
            return bytes(5) + b"\x01\0"
        return b"\0" + struct.pack(">h", CLUSTER_DENIED) + b"\x01\0"

    def metadata(self, out, names=()):
        brokers = [
            struct.pack(">i", node) + out.text(host) + struct.pack(">i", port) + out.text(None) + out.end
            for node, (host, port) in enumerate(self.advertised, start=1)
        ]
        topics = [self.topic(out, name) for name in ([TOPIC] if names is None else names)]
        cluster = out.text(self.cluster_id) + struct.pack(">i", 1)
        return out.end + bytes(4) + out.array(brokers) + cluster + out.array(topics) + out.end

    def topic(self, out, name):
        code = 0 if name == TOPIC else TOPIC_DENIED if self.hides_topics else UNKNOWN_TOPIC
        one = out.array([struct.pack(">i", 1)])
        led = struct.pack(">hiii", 0, 0, 1, self.leader_epoch)
        partitions = [] if code else [led + one + one + out.array([]) + out.end]
        head = struct.pack(">h", code) + out.text(name) + b"\1" * 16 + b"\0"
        return head + out.array(partitions) + struct.pack(">i", UNTOLD) + out.end
