"""Runs a module in a child process that stops when its parent ends, even by `kill -9`.

The parent holds the other end of the child's standard input, which the system closes for it.
"""

import os
import runpy
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence


def start_child(
    module: str,
    *arguments: str,
    pass_fds: Sequence[int] = (),
    variables: Mapping[str, str] | None = None,
    own_session: bool = False,
) -> "subprocess.Popen[bytes]":
    """Keep the result for as long as the child should run."""
    # It imports from where its parent does, and not from the folder in which that was started.
    command = [sys.executable, "-P", "-m", __name__, module, *arguments]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **(variables or {})}
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        pass_fds=pass_fds,
        env=environment,
        start_new_session=own_session,
    )


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
