"""A mock ZooKeeper, and mock brokers that wait for it as Kafka's do."""

import contextlib
import socketserver
import struct
import threading

from lab.proxy import read_frame, write_frame
from support.mock_broker import API_VERSIONS, METADATA, TOPIC, MockBroker, Writer

DESCRIBE_CONFIGS, ALTER_CONFIGS, LIST_MOVES = 32, 44, 46
OF_TOPIC, OF_BROKER, FROM_TOPIC, FROM_BROKER, FROM_FILE = 2, 4, 1, 2, 4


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
    """`held` has an item for each thread that waits for ZooKeeper. Any change removes its own `settings`."""

    def __init__(self, node, zookeeper):
        admin = {DESCRIBE_CONFIGS: (4, 4), ALTER_CONFIGS: (1, 1), LIST_MOVES: (0, 0)}
        super().__init__(apis={METADATA: (4, 11), API_VERSIONS: (0, 3)} | admin)
        self.node, self.zookeeper, self.held, self.settings = node, zookeeper, [], {}
        zookeeper.registered.append(node)

    def wait_for_zookeeper(self, body):
        self.held.append(body)
        self.zookeeper.reached.wait()
        self.held.pop()

    def answer(self, key, version, body):
        out = Writer(True)
        if key == LIST_MOVES:
            return bytes(8) + out.array([]) + out.end
        if key == ALTER_CONFIGS:
            self.wait_for_zookeeper(body)
            self.settings = {}
            result = bytes([0, 0, 0, OF_BROKER]) + out.text(str(self.node)) + out.end
            return bytes(5) + out.array([result]) + out.end
        if key != DESCRIBE_CONFIGS:
            return super().answer(key, version, body)
        if body[1] == OF_TOPIC:
            self.wait_for_zookeeper(body)
            name, configs = TOPIC, [("min.insync.replicas", "1", FROM_TOPIC)]
        else:
            name, configs = (
                str(self.node),
                [("zookeeper.connect", f"{self.zookeeper.address}/kafka", FROM_FILE)],
            )
            configs += [(config, value, FROM_BROKER) for config, value in self.settings.items()]
        entries = [
            out.text(config) + out.text(value) + bytes([0, source, 0, 1, 0, 0, 0])
            for config, value, source in configs
        ]
        result = bytes(3) + body[1:2] + out.text(name) + out.array(entries) + out.end
        return bytes(5) + out.array([result]) + out.end
