from django.conf import settings
from django.db import models
from django.utils import timezone

from clustervet.jobs.models import Job
from ratings.models.catalogue import Cluster
from ratings.models.evidence import Removable


class Upload(Removable):
    """Files that were sent together, and which evidence each of them became."""

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="uploads")
    title = models.CharField(max_length=200)
    #: The name and SHA-256 of each file as it was sent.
    sent = models.JSONField(default=list)
    hints = models.JSONField(default=dict, blank=True)
    uploaded_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    uploaded_at = models.DateTimeField("uploaded", default=timezone.now)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")

    unpacked = models.BooleanField(default=False)
    #: For each file found: its name, its evidence's id, and whether that was new.
    entries = models.JSONField(default=list, blank=True)
    notes = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    @property
    def evidence_ids(self) -> list[int]:
        return [entry["evidence"] for entry in self.entries]
