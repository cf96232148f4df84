import os

import pytest

from clustervet.jobs import extra_workers
from tests.system.installation import run_script

SHARE_A_JOB = """
import json
from clustervet.jobs import extra_workers, services
from procurement.services.diligence import warm_up
from tests.support import wait_for

extra_workers.room_for_processes = lambda: 2
with extra_workers.extra_workers(warm_up=warm_up) as share:
    job = services.enqueue("ratings.mark_expired", {}, title="A test")
    share([job.pk])
    wait_for(lambda: job.refresh_from_db() or job.finished)
print(json.dumps([job.status, job.attempts]))
"""


@pytest.mark.parametrize(
    ("cores", "cpu_limit", "memory_limit", "room"),
    [
        (1, None, None, 1),
        (2, "max 100000", "max", 2),
        (64, "200000 100000", "max", 2),
        (64, "25000 100000", None, 1),
        (64, None, "800000000", 1),
    ],
)
def test_processes_stay_within_the_cores_and_a_containers_limits(
    tmp_path, monkeypatch, cores, cpu_limit, memory_limit, room
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    monkeypatch.setattr(extra_workers, "_CONTAINER", tmp_path)
    for name, limit in (("cpu.max", cpu_limit), ("memory.max", memory_limit)):
        if limit:
            (tmp_path / name).write_text(limit + "\n")
    assert extra_workers.room_for_processes() == room


@pytest.fixture
def children(monkeypatch):
    started, start = [], extra_workers.start_child

    def note(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(extra_workers, "start_child", note)
    return started


@pytest.mark.parametrize("cores", [1, 3])
@pytest.mark.parametrize("fault", [KeyboardInterrupt, ValueError])
def test_each_spare_core_gets_a_worker_and_none_outlives_a_fault(
    monkeypatch, children, cores, fault
):
    monkeypatch.setattr(extra_workers, "room_for_processes", lambda: cores)
    with pytest.raises(fault), extra_workers.extra_workers(warm_up=os.getpid):
        raise fault
    assert [child.returncode for child in children] == [-9] * (cores - 1)


def test_a_worker_that_has_died_does_not_stop_the_command(monkeypatch, children):
    monkeypatch.setattr(extra_workers, "room_for_processes", lambda: 2)
    with extra_workers.extra_workers(warm_up=os.getpid) as share:
        children[0].kill()
        children[0].wait()
        share([1])


def test_a_worker_runs_the_job_that_it_is_handed(homes):
    assert run_script(SHARE_A_JOB, home=homes.migrated()) == ["done", 1]
