from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clustervet.accounts.scoping import Scoped
from clustervet.frozen import Frozen
from clustervet.intake.models import StoredFile
from procurement.models.tenders import Bid, ContractTerms, Tender
from ratings.models.ratings import TierChoice


class Issued(Frozen, Scoped):
    """A PDF and the JSON that it was rendered from. A new version supersedes it."""

    version = models.PositiveIntegerField()
    language = models.CharField(max_length=10)
    as_of = models.DateField()
    #: Of everything that it was computed from, so that asking twice issues it once.
    fingerprint = models.CharField(max_length=64)
    pdf = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    snapshot = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    issued_at = models.DateTimeField("issued", default=timezone.now)
    issued_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )

    class Meta:
        abstract = True


class Dossier(Issued):
    class Verdict(models.TextChoices):
        PROCEED = "proceed", _("Proceed")
        PROCEED_ON_CONDITIONS = "proceed_on_conditions", _("Proceed on conditions")
        NOT_ENOUGH_EVIDENCE = "not_enough_evidence", _("Not enough evidence")
        DO_NOT_PROCEED = "do_not_proceed", _("Do not proceed")

    class Cause(models.TextChoices):
        TERMS = "terms", _("The bid's terms changed.")
        TENDER = "tender", _("The tender changed.")
        EVIDENCE = "evidence", _("The evidence changed.")
        RATING = "rating", _("The rating changed.")
        SUPERSEDED = "superseded", _("A newer version was issued.")

    owner_path = "bid__tender__owner"

    bid = models.ForeignKey(Bid, models.PROTECT, related_name="dossiers")
    revision = models.ForeignKey(
        ContractTerms, models.PROTECT, related_name="+", verbose_name="contract terms"
    )
    number = models.CharField(max_length=320)
    verdict = models.CharField(max_length=30, choices=Verdict)
    tier = models.CharField(max_length=20, choices=TierChoice)
    #: Messages that say what moved since the version before.
    changes = models.JSONField(default=list, blank=True)
    #: A hash for each `Cause`, as things stood at issue.
    grounds = models.JSONField(default=dict)
    # These two describe its standing, and are the only fields that change after issue.
    outdated_at = models.DateTimeField("outdated since", null=True, blank=True)
    outdated_by = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["bid", "version"], name="dossier_once")]

    def __str__(self) -> str:
        return self.number

    @property
    def file_stem(self) -> str:
        return f"{self.bid.name}-v{self.version}"

    @property
    def why_outdated(self) -> str:
        return " ".join(str(self.Cause(cause).label) for cause in self.outdated_by)


class Comparison(Issued):
    owner_path = "tender__owner"

    tender = models.ForeignKey(Tender, models.PROTECT, related_name="comparisons")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["tender", "version"], name="comparison_once")
        ]

    def __str__(self) -> str:
        return f"{self.tender}, comparison {self.version}"

    @property
    def file_stem(self) -> str:
        return f"comparison-v{self.version}"
