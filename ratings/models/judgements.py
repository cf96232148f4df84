"""What people say about a shared cluster, as against what tests show."""

from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from simple_history.models import HistoricalRecords

from clustervet.accounts.scoping import Scoped
from ratings.models.catalogue import Cluster, Provider
from ratings.models.evidence import Evidence
from ratings.models.ratings import Rating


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
    #: The returned workbook that gave it.
    questionnaire = models.ForeignKey(
        "Questionnaire", models.SET_NULL, null=True, editable=False, related_name="claims"
    )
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


class Dispute(Scoped):
    """A provider's challenge or reply, shown with the rating. It moves no score by itself."""

    class Kind(models.TextChoices):
        DISPUTE = "dispute"
        REPLY = "reply"

    class Status(models.TextChoices):
        OPEN = "open"
        RESOLVED = "resolved"

    owner_path = "cluster__owner"

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="disputes")
    rating = models.ForeignKey(
        Rating,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="disputes",
        limit_choices_to={"published_at__isnull": False},
        help_text="The published rating that it answers. While it is open, it is also shown "
        "with whichever rating of the cluster is in force.",
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.DISPUTE)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    received_on = models.DateField(default=timezone.localdate)
    statement = models.TextField("provider's statement", help_text="Buyers see this as written.")
    response = models.TextField("analyst's response", blank=True, help_text="Buyers see this too.")
    resolved_on = models.DateField(null=True, blank=True, editable=False)
    history = HistoricalRecords()

    class Meta:
        ordering = ["-received_on", "-id"]
        verbose_name = "dispute or reply"
        verbose_name_plural = "disputes and replies"

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.received_on}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        resolved = self.status == self.Status.RESOLVED
        self.resolved_on = (self.resolved_on or timezone.localdate()) if resolved else None
        super().save(*args, **kwargs)

    def clean(self) -> None:
        if self.rating and self.rating.cluster_id != self.cluster_id:
            raise ValidationError({"rating": "This is a rating of another cluster."})
        if self.received_on and self.received_on > timezone.localdate():
            raise ValidationError({"received_on": "This day has not come yet."})
        unanswered = self.kind == self.Kind.DISPUTE and not self.response.strip()
        if unanswered and self.status == self.Status.RESOLVED:
            raise ValidationError({"response": "Say how the dispute was resolved."})


class Conflict(Scoped):
    """An analyst's interest in a provider, shown with each rating in force while it lasts."""

    owner_path = "provider__owner"

    provider = models.ForeignKey(Provider, models.PROTECT, related_name="conflicts")
    analyst = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    interest = models.TextField(
        help_text="Such as shares, paid work or free cluster time. Buyers see this as written."
    )
    began_on = models.DateField(default=timezone.localdate)
    ended_on = models.DateField(null=True, blank=True, help_text="Empty while it lasts.")
    history = HistoricalRecords()

    class Meta:
        ordering = ["-began_on", "-id"]
        verbose_name = "conflict of interest"
        verbose_name_plural = "conflicts of interest"

    def __str__(self) -> str:
        return f"{self.analyst}'s interest in {self.provider}"

    @property
    def analyst_name(self) -> str:
        return self.analyst.get_full_name() or self.analyst.username

    def clean(self) -> None:
        if self.ended_on and self.began_on and self.ended_on < self.began_on:
            raise ValidationError({"ended_on": "It cannot end before it began."})
