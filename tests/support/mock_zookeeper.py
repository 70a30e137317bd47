"""A mock ZooKeeper, and mock brokers that wait for it as Kafka's do."""

import contextlib
import socketserver
import struct
import threading

from lab.proxy import read_frame, write_frame
from support.mock_broker import API_VERSIONS, METADATA, TOPIC, MockBroker, Writer

DESCRIBE_CONFIGS, OF_TOPIC, FROM_TOPIC, FROM_FILE = 32, 2, 1, 4


class MockZooKeeper(socketserver.ThreadingTCPServer):
    """It hangs up unless it is `serving`, as one without a majority does. Brokers wait for `reached`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.serving, self.registered, self.paths = True, [], set()
        self.reached = threading.Event()
        self.reached.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.serving = False
        self.reached.clear()

    def start(self):
        self.serving = True
        self.reached.set()

    def close(self):
        self.start()
        self.shutdown()
        self.server_close()

    def finish_request(self, peer, _):
        with contextlib.suppress(OSError):
            _, question, _ = (read_frame(peer) for _ in range(3))
            if self.serving:
                self.paths.add(question[12:-1].decode())
                names = [struct.pack(">i", len(str(node))) + str(node).encode() for node in self.registered]
                write_frame(peer, bytes(37))
                write_frame(peer, struct.pack(">iqii", 1, 0, 0, len(names)) + b"".join(names))


class ZooKeeperBroker(MockBroker):
    """`held` has an item for each thread that waits for ZooKeeper."""

    def __init__(self, node, zookeeper):
        super().__init__(apis={METADATA: (4, 11), API_VERSIONS: (0, 3), DESCRIBE_CONFIGS: (4, 4)})
        self.node, self.zookeeper, self.held = node, zookeeper, []
        zookeeper.registered.append(node)

    def answer(self, key, version, body):
        if key != DESCRIBE_CONFIGS:
            return super().answer(key, version, body)
        if body[1] == OF_TOPIC:
            self.held.append(body)
            self.zookeeper.reached.wait()
            self.held.pop()
            name, config, value, source = TOPIC, "min.insync.replicas", "1", FROM_TOPIC
        else:
            name, config, source = str(self.node), "zookeeper.connect", FROM_FILE
            value = f"{self.zookeeper.address}/kafka"
        out = Writer(True)
        entry = out.text(config) + out.text(value) + bytes([0, source, 0, 1, 0, 0, 0])
        result = bytes(3) + body[1:2] + out.text(name) + out.array([entry]) + out.end
        return bytes(5) + out.array([result]) + out.end
