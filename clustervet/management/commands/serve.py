import os
import signal
import socket
import subprocess
import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.management import base
from clustervet.management.progress_bar import progress_bar
from clustervet.operations.installation import migrate
from clustervet.tethered import start_child


class Command(base.Command):
    help = "Migrate, then serve the site, the admin and the API on loopback, and run jobs."
    shows_progress = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default 8000")

    def handle(self, *args: Any, **options: Any) -> None:
        listener = _listen(options["port"])
        with progress_bar():
            migrate()
        stopping = threading.Event()
        for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop_signal, lambda *_: stopping.set())

        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        os.environ["CLUSTERVET_BASE_URL"] = settings.CLUSTERVET_BASE_URL or address
        web, worker = _start_web(listener), _start_worker()
        self.stdout.write(
            f"Site:  {address}/\nAdmin: {address}/admin/\nAPI:   {address}/api/v1/\n"
            "Stop with Ctrl-C."
        )
        self.stdout.flush()
        try:
            while not stopping.wait(1):
                if web.poll() is not None:
                    raise CommandError("The web server stopped; its reason is above.")
                if worker.poll() is not None:
                    worker = _start_worker()
        finally:
            for child in (web, worker):
                child.terminate()
            for child in (web, worker):
                child.wait()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        cause = msg(
            "serve.port", "cannot listen on port {port}: {reason}", port=port, reason=str(error)
        )
        raise InputError(cause, place="--port") from error


def _start_web(listener: socket.socket) -> "subprocess.Popen[bytes]":
    options = f"--bind fd://{listener.fileno()} --threads 8 --graceful-timeout 3"
    arguments = "clustervet.wsgi", "--log-level=warning", *options.split()
    return start_child("gunicorn", *arguments, pass_fds=[listener.fileno()])


def _start_worker() -> "subprocess.Popen[bytes]":
    # Rendering is bound by the CPU, so in a thread it would stall the site.
    return start_child("clustervet", "worker")
