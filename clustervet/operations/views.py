"""Addresses for a load balancer and for Prometheus. None reveals an organisation's data."""

import logging
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import Error
from django.db.models import Count, F, Min, Sum
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from clustervet.jobs.heartbeats import QUEUES, served_queues
from clustervet.jobs.models import Job

_log = logging.getLogger(__name__)


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    try:
        served = served_queues()
        checks = {"database": True} | {f"{queue}_worker": queue in served for queue in QUEUES}
    except Error:
        checks = {"database": False}
    if settings.REDIS_URL:
        checks["redis"] = _redis_answers()
    ready = all(checks.values())
    body = {"status": "ok" if ready else "not ready", "checks": checks}
    return JsonResponse(body, status=200 if ready else 503)


def _redis_answers() -> bool:
    import redis

    try:
        with redis.Redis.from_url(
            settings.REDIS_URL, socket_connect_timeout=1, socket_timeout=1
        ) as client:
            return bool(client.ping())
    except redis.RedisError as error:
        _log.warning("Redis cannot be used: %s", error)
        return False


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

    token = settings.CLUSTERVET_METRICS_TOKEN
    if not token:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_FromJobs()), content_type=CONTENT_TYPE_LATEST)


class _FromJobs:
    """Read from the job table, so that every web process reports for every worker."""

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import GaugeMetricFamily, SummaryMetricFamily

        def gauge(name: str, meaning: str, label: str, values: dict[str, float]) -> Any:
            family = GaugeMetricFamily(f"clustervet_{name}", meaning, labels=[label])
            for key, value in values.items():
                family.add_metric([key], value)
            return family

        jobs, now, served = Job.unscoped.order_by(), timezone.now(), served_queues()
        queued = jobs.filter(status=Job.Status.QUEUED).values_list("queue")
        idle: dict[str, float] = dict.fromkeys(QUEUES, 0)
        waits = {q: (now - at).total_seconds() for q, at in queued.annotate(at=Min("created_at"))}
        failed = jobs.filter(status=Job.Status.FAILED).values_list("task").annotate(n=Count("id"))
        depths = dict(queued.annotate(n=Count("id")))
        yield gauge("queue_depth", "Jobs waiting to start.", "queue", idle | depths)
        yield gauge("queue_wait_seconds", "Age of the oldest of them.", "queue", idle | waits)
        yield gauge("worker_up", "1 if a worker is alive.", "queue", {q: q in served for q in idle})
        yield gauge("failed_jobs", "Failed jobs that were not retried.", "task", dict(failed))

        times = SummaryMetricFamily(
            "clustervet_job_seconds", "Running time of finished jobs.", labels=["task"]
        )
        done = jobs.filter(status=Job.Status.DONE).values_list("task")
        for task, count, took in done.annotate(
            n=Count("id"), took=Sum(F("finished_at") - F("started_at"))
        ):
            times.add_metric([task], count, took.total_seconds() if took else 0)
        yield times
