from django.db import models
from django.utils.translation import gettext_lazy as _

from ratings.models.evidence import FromEvidence


class Incident(FromEvidence):
    """One file's record of a fault. `join_incidents` makes one incident of every file's."""

    class Kind(models.TextChoices):
        NODE = "node", _("Node fault")
        APPLICATION = "application", _("Application error")
        PLANNED = "planned", _("Planned work")
        FALSE_ALARM = "false_alarm", _("False alarm")

    node = models.TextField()
    rack = models.TextField(blank=True)
    cause = models.TextField(blank=True)
    kind = models.CharField(max_length=20, choices=Kind)
    injected = models.BooleanField(default=False)
    occurred_at = models.DateTimeField("occurred")
    detected_at = models.DateTimeField("detected", null=True, blank=True)
    classified_at = models.DateTimeField("classified", null=True, blank=True)
    isolated_at = models.DateTimeField("isolated", null=True, blank=True)
    recovered_at = models.DateTimeField("recovered", null=True, blank=True)
    resumed_at = models.DateTimeField("job resumed", null=True, blank=True)
    detected_by = models.CharField(max_length=20, blank=True)
    action_correct = models.BooleanField("action was right", null=True, blank=True)
    shows_downtime = models.BooleanField(default=True)
    #: A log's events as that log alone shows them, for lists. Calculations take the events.
    from_events = models.BooleanField(default=False)

    class Meta:
        ordering = ["-occurred_at", "id"]

    def __str__(self) -> str:
        return f"{self.node} at {self.occurred_at:%Y-%m-%d %H:%M} UTC"


class Event(FromEvidence):
    """What a kernel, scheduler or job log saw. See `ratings.records.Event`."""

    kind = models.CharField(max_length=20)
    at = models.DateTimeField()
    until = models.DateTimeField(null=True, blank=True)
    node = models.TextField(blank=True)
    rack = models.TextField(blank=True, default="")
    among = models.JSONField(default=list, blank=True)
    job = models.TextField(blank=True)
    cause = models.TextField(blank=True)
    lines = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["at", "id"]

    def __str__(self) -> str:
        return f"{self.node} at {self.at:%Y-%m-%d %H:%M} UTC"


class WatchedWindow(FromEvidence):
    start = models.DateTimeField()
    end = models.DateTimeField()
    nodes = models.PositiveIntegerField()
    names = models.JSONField(default=list, blank=True)
    chosen_by = models.CharField(max_length=20)
    shows_downtime = models.BooleanField(default=True)

    class Meta:
        ordering = ["start", "id"]

    def __str__(self) -> str:
        return f"{self.nodes} nodes, {self.start:%Y-%m-%d} to {self.end:%Y-%m-%d}"
