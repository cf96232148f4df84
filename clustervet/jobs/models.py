from typing import Any, Self

from django.conf import settings
from django.db import connection, models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clustervet.accounts.scoping import Owned
from clustervet.jobs.positions import noted_position


class Job(Owned):
    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")

    title = models.CharField(max_length=300)
    task = models.CharField(max_length=100)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=20)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    progress_percent = models.PositiveSmallIntegerField("progress (%)", default=0)
    #: What a running job is doing. Where that can be counted, the percentage is of this step.
    progress_step = models.CharField(max_length=100, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    result = models.JSONField(default=dict, blank=True)
    requested_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField("created", default=timezone.now)
    started_at = models.DateTimeField("started", null=True, blank=True)
    finished_at = models.DateTimeField("finished", null=True, blank=True)
    #: When a worker may next claim it: at once if new, or when a running job's lease lapses.
    due_at = models.DateTimeField(default=timezone.now)

    #: True on the instance that `enqueue` created, as against one that it found waiting.
    just_queued = False

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["status", "due_at"])]

    def __str__(self) -> str:
        return self.title

    @classmethod
    def from_db(cls, *args: Any, **options: Any) -> Self:
        job = super().from_db(*args, **options)
        running = vars(job).get("status") == Job.Status.RUNNING
        if running and connection.vendor == "sqlite" and (position := noted_position(job.pk)):
            job.progress_step, job.progress_percent = position.title, position.percent or 0
        return job

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def progress(self) -> str:
        """How far it is, in words."""
        doing = self.status == Job.Status.RUNNING and self.progress_step
        words = doing or self.get_status_display()
        counted = self.progress_percent and not self.finished
        return f"{words}: {self.progress_percent}%" if counted else words


UNFINISHED = (Job.Status.QUEUED, Job.Status.RUNNING)


class Heartbeat(models.Model):
    queue = models.CharField(max_length=20, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue
