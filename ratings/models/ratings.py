from datetime import date
from typing import ClassVar, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from clustervet.accounts.scoping import Scoped, ScopedQuerySet
from clustervet.frozen import Frozen
from ratings.models.catalogue import Cluster
from ratings.models.evidence import Evidence


class MethodVersion(Frozen):
    """A method file as it was loaded. The one adopted last is in force.

    Its name and text are frozen once it has been adopted or has scored a rating.
    """

    version = models.CharField(max_length=40, unique=True)
    text = models.TextField()
    sha256 = models.CharField("SHA-256", max_length=64)
    loaded_at = models.DateTimeField("loaded", default=timezone.now)
    adopted_at = models.DateTimeField("adopted", null=True, blank=True)
    adopted_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    #: The latest `Preview` of the tiers that adopting this text would move.
    preview = models.JSONField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.version

    def standing(self, in_force: "MethodVersion | None") -> str:
        if self == in_force:
            return gettext("In force")
        return gettext("Replaced") if self.adopted_at else gettext("Not adopted")

    def _is_frozen(self) -> bool:
        used = Q(adopted_at__isnull=False) | Q(ratings__isnull=False)
        stored = MethodVersion.objects.filter(used, pk=self.pk)
        return stored.exclude(version=self.version, text=self.text).exists()


class TierChoice(models.TextChoices):
    PLATINUM = "platinum", _("Platinum")
    GOLD = "gold", _("Gold")
    SILVER = "silver", _("Silver")
    BRONZE = "bronze", _("Bronze")
    RIBBON = "ribbon", _("Ribbon")
    UNDERPERFORMING = "underperforming", _("Underperforming")
    UNAVAILABLE = "unavailable", _("Unavailable")


class RatingQuerySet(ScopedQuerySet["Rating"]):
    def in_force_on(self, day: date) -> Self:
        """What was published, and neither superseded nor withdrawn, at the end of that day."""
        return self.filter(published_at__date__lte=day).exclude(ended_at__date__lte=day)


class Rating(Frozen, Scoped):
    """A shared cluster's scorecard. After publishing, only its standing changes."""

    class Status(models.TextChoices):
        DRAFT = "draft", _("Draft")
        PUBLISHED = "published", _("Published")
        SUPERSEDED = "superseded", _("Superseded")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    owner_path = "cluster__owner"
    shared_with_buyers = True

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="ratings")
    method = models.ForeignKey(MethodVersion, models.PROTECT, related_name="ratings")
    status = models.CharField(max_length=12, choices=Status, default=Status.DRAFT)
    as_of = models.DateField()
    tier = models.CharField(max_length=20, choices=TierChoice)
    proven = models.FloatField(null=True, blank=True, help_text="Empty while nothing is known.")
    ceiling = models.FloatField()
    coverage = models.FloatField()
    valid_until = models.DateField(null=True, blank=True)
    scorecard = models.JSONField()
    #: A `RatingSummary`, from the same evidence as the scorecard.
    summary = models.JSONField(null=True, blank=True)
    #: Of the scorecard and summary, so that an analyst publishes exactly what they reviewed.
    fingerprint = models.CharField(max_length=64)
    published_at = models.DateTimeField("published", null=True, blank=True)
    published_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    #: When it was superseded or withdrawn.
    ended_at = models.DateTimeField("ended", null=True, blank=True)
    withdrawn_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    withdrawal_reason = models.TextField(blank=True)
    #: When it was marked as being in force past `valid_until`.
    expired_at = models.DateTimeField("marked as expired", null=True, blank=True)
    approved_at = models.DateTimeField("approved", null=True, blank=True)
    approved_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    #: What was approved. Emptied when the draft changes, which cancels the approval.
    approved_fingerprint = models.CharField(max_length=64, blank=True)

    #: The scorecard's overrides, copied at publishing so that a list need not load the scorecard.
    overrides = models.JSONField(default=list, blank=True)

    #: The files that the scorecard cites, linked at publishing. Buyers may read their results.
    cited_evidence = models.ManyToManyField(Evidence, related_name="cited_by", editable=False)

    #: Set by whoever reads the rating as of some day, for `expired` to speak of that day.
    read_on: date | None = None

    unscoped: ClassVar[RatingQuerySet] = RatingQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "status"],
                condition=Q(status__in=["draft", "published"]),
                name="one_draft_and_one_current_rating",
            )
        ]

    def __str__(self) -> str:
        return f"{self.cluster}, {self.tier_shown} as of {self.as_of}"

    @property
    def is_approved(self) -> bool:
        return self.approved_by_id is not None and self.approved_fingerprint == self.fingerprint

    def expired_on(self, day: date) -> bool:
        return self.valid_until is not None and self.valid_until < day

    @property
    def expired(self) -> bool:
        return self.expired_on(self.read_on) if self.read_on else self.expired_at is not None

    @property
    def tier_shown(self) -> str:
        """The tier's name, with the mark that goes wherever an expired rating's tier does."""
        tier = self.get_tier_display()
        return _("%(tier)s (evidence expired)") % {"tier": tier} if self.expired else tier

    def _is_frozen(self) -> bool:
        issued = Rating.unscoped.exclude(status=self.Status.DRAFT)
        return self.pk is not None and issued.filter(pk=self.pk).exists()
