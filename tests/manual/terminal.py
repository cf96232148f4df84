"""A real shell, whose `clustervet` and `$API` are answered by the test's own process.

A new process for each command would cost seconds, and would not see the test's database.
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
from wsgiref.simple_server import WSGIRequestHandler, make_server

from django.core.handlers.wsgi import WSGIHandler
from django.core.management import CommandError, call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections

from clustervet.jobs.embedded import run_until_idle
from tests.support import ROOT, environment

_IN_THE_TEST = r"""clustervet() {
    printf '%s\0' "$PWD" "$@" | curl -sS --fail-with-body --data-binary @- "$SITE/command"
}"""
_IN_A_PROCESS = f'clustervet() {{ "{sys.executable}" -m clustervet "$@"; }}'


def run_in_processes(script, folder, home):
    """As a user would, for commands that make or move a database of their own."""
    variables = environment(home, PYTHONPATH=str(ROOT))
    with _shell(f"{_IN_A_PROCESS}\n{script}", folder, variables) as shell:
        shell.wait(900)


def run_in_the_test(script, folder, **variables):
    # As in Django's test client: closing the connection would end the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        with make_server("127.0.0.1", 0, _answer, handler_class=_Quiet) as server:
            server.timeout, site = 0.02, f"http://127.0.0.1:{server.server_port}"
            variables |= {"SITE": site, "API": f"{site}/api/v1", "no_proxy": "127.0.0.1"}
            with _shell(f"{_IN_THE_TEST}\n{script}", folder, os.environ | variables) as shell:
                while shell.poll() is None:
                    server.handle_request()
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)


@contextlib.contextmanager
def _shell(script, folder, variables):
    with tempfile.TemporaryFile("w+") as log:
        shell = subprocess.Popen(
            ["sh", "-euxc", script],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        try:
            yield shell
        finally:
            shell.kill()
        log.seek(0)
        assert shell.returncode == 0, log.read()[-3000:]


def _answer(request, start_response):
    if request["PATH_INFO"] != "/command":
        run_until_idle()
        return WSGIHandler()(request, start_response)
    body = request["wsgi.input"].read(int(request["CONTENT_LENGTH"]))
    folder, *arguments = body.decode().split("\0")[:-1]
    printed, status = io.StringIO(), "200 OK"
    try:
        with contextlib.chdir(folder):
            call_command(*arguments, stdout=printed)
    except (CommandError, SystemExit) as refusal:
        printed.write(repr(refusal))
        status = "400 Bad Request"
    start_response(status, [])
    return [printed.getvalue().encode()]


class _Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass
