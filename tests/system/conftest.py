"""Real servers on loopback, started and stopped by the tests."""

import socket

import pytest

from tests.support import free_port, running, wait_for


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    command = [
        "redis-server",
        "--bind",
        "127.0.0.1",
        "--port",
        port,
        "--save",
        "",
        "--dir",
        tmp_path,
    ]
    with running([*command, "--loglevel", "warning"]):
        wait_for(lambda: socket.create_connection(("127.0.0.1", port))).close()
        yield f"redis://127.0.0.1:{port}/0"
