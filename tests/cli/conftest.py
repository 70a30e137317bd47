import socket

import pytest


@pytest.fixture
def closed_port():
    """An address that refuses connections. It stays bound, so nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def silent_port():
    """An address that accepts connections and never answers, as a frozen broker does."""
    with socket.create_server(("127.0.0.1", 0)) as held:
        yield f"127.0.0.1:{held.getsockname()[1]}"
