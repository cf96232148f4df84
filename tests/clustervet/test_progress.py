import fcntl
import os
import pty
import struct
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection, transaction

from clustervet.jobs import runner, services
from clustervet.jobs.models import Job
from clustervet.progress import Position, step, track, watching
from tests.support import environment, wait_for

COMMAND = """
import sys, time
from clustervet.management import base, progress_bar
from clustervet.progress import track

progress_bar.DELAY_SECONDS, progress_bar.REDRAW_SECONDS = 0, 0.01

class Command(base.Command):
    def handle(self, **options):
        for number in track(range(4), "Counting"):
            if number == 3:
                sys.stdin.readline()
            self.write_json(number)

Command().run_from_argv(["clustervet", "count"])
"""


def test_a_step_within_another_divides_its_present_item():
    with watching() as watch:
        seen = [watch.position() for _ in track("ab", "Files") for _ in track("wxyz", "Lines")]
        assert watch.position() is None
    assert seen == [Position("Files", 100 * eighths // 8) for eighths in range(8)]


def test_a_second_loop_within_one_item_never_takes_the_figure_back():
    with watching() as watch, step("Files", 2):
        seen = [watch.position().percent for name in ("A", "B") for _ in track("xy", name)]
    assert seen == [0, 25, 25, 25]


def test_work_that_is_not_counted_is_named_by_its_innermost_step_until_that_fails():
    with watching() as watch, step("Working"):
        with suppress(ValueError):
            for _ in track(["only"], "Reading"):
                assert watch.position() == Position("Reading", None)
                raise ValueError
        assert watch.position() == Position("Working", None)


@pytest.mark.django_db(transaction=True)
def test_others_see_how_far_a_job_is_while_its_transaction_is_open(monkeypatch, settings):
    def seen_elsewhere(job):
        try:
            return Job.unscoped.get(pk=job.pk).progress
        finally:
            connection.close()

    def work(job):
        with transaction.atomic(), step("Storing", 4) as storing, ThreadPoolExecutor(1) as other:
            storing.done = 3
            wait_for(lambda: other.submit(seen_elsewhere, job).result() == "Storing: 75%")

    monkeypatch.setattr(runner, "PROGRESS_SECONDS", 0.01)
    monkeypatch.setitem(services._handlers, "test.slow", work)
    job = services.enqueue("test.slow", {}, title="A test")
    assert job.progress == "Queued"

    runner.run(job.pk)

    job.refresh_from_db()
    assert (job.error, job.progress, job.progress_step) == ("", "Done", "")
    assert not list(settings.CLUSTERVET_HOME.glob("progress/*"))


def test_a_terminal_gets_a_bar_that_is_wiped_and_the_output_gets_none(tmp_path):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND], env=environment(tmp_path), **pipes
    ) as run:
        os.close(terminal)
        drawn = b""
        while b"Counting:  75%" not in drawn:
            drawn += os.read(screen, 1000)
        printed, _ = run.communicate(b"\n")
    with suppress(OSError):
        while more := os.read(screen, 1000):
            drawn += more
    os.close(screen)

    assert printed == b"0\n1\n2\n3\n"
    assert b"\n" not in drawn
    assert not drawn.rstrip(b"\r").rpartition(b"\r")[2].strip()


def test_nothing_is_drawn_without_a_terminal(tmp_path):
    slow = COMMAND.replace("sys.stdin.readline()", "time.sleep(0.3)")
    run = subprocess.run(
        [sys.executable, "-c", slow], env=environment(tmp_path), capture_output=True
    )
    assert (run.stdout, run.stderr) == (b"0\n1\n2\n3\n", b"")
