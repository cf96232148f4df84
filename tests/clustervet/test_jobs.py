from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from clustervet.accounts.models import Activity
from clustervet.accounts.services import issue_token
from clustervet.errors import InputError
from clustervet.i18n.messages import verbatim
from clustervet.jobs import runner, services
from clustervet.jobs.embedded import run_next, run_until_idle
from clustervet.jobs.models import Job
from tests.support import bearer, free_port

pytestmark = pytest.mark.django_db


@pytest.fixture
def job_doing(monkeypatch):
    def queue(function, **arguments):
        task = f"test.{len(services._handlers)}"
        monkeypatch.setitem(services._handlers, task, function)
        return services.enqueue(task, arguments, title="A test")

    return queue


def raising(error):
    def function(job):
        raise error

    return function


def lapse(job, **changes):
    Job.unscoped.filter(pk=job.pk).update(due_at=timezone.now() - timedelta(seconds=1), **changes)


def test_a_message_delivered_twice_runs_the_job_once(job_doing):
    calls = []
    job = job_doing(lambda job, n: calls.append(n) or {"twice": 2 * n}, n=21)
    runner.run(job.pk)
    runner.run(job.pk)
    job.refresh_from_db()
    assert calls == [21]
    assert (job.status, job.result, job.progress_percent) == ("done", {"twice": 42}, 100)


def test_a_running_job_cannot_be_claimed_until_its_lease_lapses(job_doing):
    calls = []
    job = job_doing(lambda job: calls.append(job.attempts))
    Job.unscoped.update(status="running", attempts=1, due_at=timezone.now() + timedelta(minutes=1))
    runner.run(job.pk)
    assert calls == []
    lapse(job)
    runner.run(job.pk)
    assert calls == [2]


def test_a_job_that_keeps_killing_its_worker_fails_and_can_be_retried(job_doing):
    job = job_doing(lambda job: None)
    lapse(job, status="running", attempts=3)
    run_until_idle()
    job.refresh_from_db()
    assert job.status == "failed"
    assert "3 times" in job.error
    assert services.retry(job)
    run_until_idle()
    job.refresh_from_db()
    assert (job.status, job.error) == ("done", "")
    assert not services.retry(job)


def test_a_worker_that_lost_its_lease_does_not_overwrite_the_next_attempt(job_doing):
    job = job_doing(lambda job: Job.unscoped.update(attempts=2) and {"from": "the old worker"})
    runner.run(job.pk)
    job.refresh_from_db()
    assert (job.status, job.result) == ("running", {})


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (
            InputError(verbatim("too low"), file="bid.toml", place="price"),
            "bid.toml: price: too low",
        ),
        (OSError(28, "No space left on device"), "disk is full"),
        (OSError(13, "Permission denied"), "Permission denied"),
        (KeyError("a secret"), "unexpected KeyError"),
    ],
)
def test_a_failure_is_put_in_plain_words_and_blocks_no_other_job(job_doing, error, shown):
    failing, other = job_doing(raising(error)), job_doing(lambda job: None)
    run_until_idle()
    failing.refresh_from_db()
    other.refresh_from_db()
    assert shown in failing.error
    assert "secret" not in failing.error
    assert (failing.status, other.status) == ("failed", "done")


def test_waiting_for_another_job_costs_no_attempt(job_doing):
    job = job_doing(raising(services.NotYetError()))
    assert run_next()
    job.refresh_from_db()
    assert (job.status, job.attempts) == ("queued", 0)
    assert not run_next()


def test_the_same_request_joins_a_job_that_has_not_started(procurer):
    first = services.enqueue("test", {"n": 1}, title="One")
    assert services.enqueue("test", {"n": 1}, title="One") == first
    assert services.enqueue("test", {"n": 2}, title="Two") != first
    assert services.enqueue("test", {"n": 1}, title="One", owner=procurer.organisation) != first
    Job.unscoped.update(status="running")
    assert services.enqueue("test", {"n": 1}, title="One") != first


def test_a_job_is_kept_when_redis_is_down(
    settings, monkeypatch, django_capture_on_commit_callbacks
):
    from kombu.exceptions import OperationalError

    from clustervet.celery import app

    def refuse(*args, **kwargs):
        raise OperationalError("Connection refused")

    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    monkeypatch.setattr(app, "send_task", refuse)
    with django_capture_on_commit_callbacks(execute=True) as published:
        job = services.enqueue("test", {}, title="Kept")
    assert len(published) == 1
    assert list(runner.due_jobs()) == [job]


def test_a_daily_task_is_queued_once_a_day():
    services.handler_for("ratings.rescore")

    def nightly():
        services.enqueue_daily()
        Job.unscoped.update(status="done")
        return Job.unscoped.filter(task="test.nightly").count()

    with patch.dict(services._daily, {"test.nightly": "Nightly"}):
        assert (nightly(), nightly()) == (1, 1)
        Job.unscoped.update(created_at=timezone.now() - timedelta(days=1))
        assert nightly() == 2


def test_the_api_retries_a_failed_job_for_whoever_may_write_to_it(
    client, job_doing, procurer, outsider, analyst, buyer
):
    job = job_doing(lambda job: {"summary": "Done"})
    Job.unscoped.update(owner=procurer.organisation, status="failed", error="No.", attempts=3)

    def retry(headers):
        return client.post(f"/api/v1/jobs/{job.pk}/retry/", headers=headers)

    assert {retry(bearer(user)).status_code for user in (outsider, analyst, buyer)} == {404}
    read_only = issue_token(procurer, read_only=True)
    assert retry({"Authorization": f"Bearer {read_only}"}).status_code == 403
    accepted = retry(bearer(procurer))
    assert (accepted.status_code, accepted.json()["status"]) == (202, "queued")
    assert retry(bearer(procurer)).status_code == 409
    run_until_idle()
    assert client.get(accepted["Location"], headers=bearer(procurer)).json()["status"] == "done"
    assert retry(bearer(procurer)).status_code == 409
    assert Activity.unscoped.filter(action="retried", owner=procurer.organisation).count() == 1


def test_a_failed_jobs_page_gives_its_status_and_reason_in_words(analyst_client):
    job = Job.objects.create(title="A test", status="failed", error="No room.")
    page = analyst_client.get(f"/admin/clustervet/job/{job.pk}/change/").text
    assert ">Failed<" in page
    assert "No room." in page
