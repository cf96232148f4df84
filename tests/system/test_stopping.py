"""What a command leaves behind when it is stopped from outside."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.request import urlopen

import pytest

from tests.support import EXAMPLE, environment, free_port, running, wait_for

pytestmark = pytest.mark.full
PROGRAM = [sys.executable, "-m", "clustervet"]


def test_the_children_of_a_killed_serve_end_and_free_the_port(home):
    port = free_port()
    options = {"env": environment(home), "stdout": subprocess.PIPE, "start_new_session": True}
    with running([*PROGRAM, "serve", "--port", port], **options) as serve:
        try:
            wait_for(lambda: urlopen(f"http://127.0.0.1:{port}/readyz", timeout=60)).close()
            serve.kill()
            # The output ends only once every process that shares it has.
            serve.communicate(timeout=60)
            socket.create_server(("127.0.0.1", port)).close()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(serve.pid, signal.SIGKILL)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_stopped_diligence_leaves_no_process_and_no_copy_of_the_bids(tmp_path, stop):
    scratch, out = tmp_path / "scratch", tmp_path / "out"
    scratch.mkdir()
    variables = environment(tmp_path / "home", TMPDIR=str(scratch))
    # Under `nohup` the tests would pass on an ignored SIGHUP.
    options = {"env": variables, "preexec_fn": lambda: signal.signal(stop, signal.SIG_DFL)}
    options["stderr"] = subprocess.PIPE
    with running([*PROGRAM, "diligence", EXAMPLE, "--out", out], **options) as diligence:
        wait_for(lambda: list(scratch.glob("clustervet-*/files/*")))
        diligence.send_signal(stop)
        # The output ends only once every process that shares it has.
        diligence.communicate(timeout=60)
        assert diligence.returncode == (-stop if stop == signal.SIGINT else 128 + stop)
    assert list(scratch.iterdir()) == []
    assert not out.exists()
