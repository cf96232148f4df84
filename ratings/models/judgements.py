"""What people say about a shared cluster, as against what tests show."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from simple_history.models import HistoricalRecords

from clustervet.accounts.scoping import Scoped
from ratings.models.catalogue import Cluster
from ratings.models.evidence import Evidence


class Answer(Scoped):
    """A provider's answer on a criterion. With no document it is only a claim."""

    class Value(models.TextChoices):
        YES = "yes"
        PARTLY = "partly"
        NO = "no"
        NOT_APPLICABLE = "not-applicable", "Not applicable"

    owner_path = "cluster__owner"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="answers")
    criterion = models.CharField(max_length=100)
    answer = models.CharField(max_length=20, choices=Value)
    dated = models.DateField(default=timezone.localdate)
    document = models.ForeignKey(Evidence, models.PROTECT, null=True, blank=True, related_name="+")
    page = models.PositiveIntegerField(null=True, blank=True)
    independent = models.BooleanField(
        default=False, help_text="The document is a third party's, such as an auditor's."
    )
    note = models.TextField(blank=True)
    history = HistoricalRecords()

    class Meta:
        ordering = ["criterion", "dated", "id"]

    def __str__(self) -> str:
        return f"{self.criterion}: {self.get_answer_display()}"


class Override(Scoped):
    """An analyst's ruling on a criterion, shown wherever the score is."""

    class Status(models.TextChoices):
        MET = "met"
        PARTLY_MET = "partly_met", "Partly met"
        NOT_MET = "not_met", "Not met"
        UNKNOWN = "unknown"
        NOT_APPLICABLE = "not_applicable", "Not applicable"

    owner_path = "cluster__owner"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="overrides")
    criterion = models.CharField(max_length=100)
    status = models.CharField("ruling", max_length=20, choices=Status)
    reason = models.TextField(help_text="Buyers see this beside the score.")
    analyst = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_on = models.DateField(default=timezone.localdate)
    expires_on = models.DateField()
    history = HistoricalRecords()

    class Meta:
        ordering = ["criterion", "made_on", "id"]

    def __str__(self) -> str:
        return f"{self.criterion}: {self.get_status_display()}"
