from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.utils import timezone
from simple_history.models import HistoricalRecords

from clustervet import schema
from clustervet.accounts.models import Organisation
from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from clustervet.frozen import Frozen
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.models import Cluster

if TYPE_CHECKING:
    from procurement.models.awards import Award
    from procurement.models.dossiers import Dossier


class Tender(Scoped, Withdrawable):
    """One that is withdrawn is said to be cancelled."""

    owner = models.ForeignKey(
        Organisation, models.PROTECT, related_name="tenders", verbose_name="organisation"
    )
    title = models.CharField(max_length=200)
    #: `TenderTerms` as JSON, so that files, forms and the API share one definition.
    stored_terms = models.JSONField()
    created_at = models.DateTimeField("created", default=timezone.now)
    history = HistoricalRecords(
        excluded_fields=["withdrawn_at", "withdrawn_by", "withdrawn_reason"]
    )

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["owner", "title"], name="tender_title_once")]

    def __str__(self) -> str:
        return self.title

    @property
    def terms(self) -> TenderTerms:
        return schema.load(TenderTerms, self.stored_terms)

    @property
    def standing_awards(self) -> list["Award"]:
        """In the order made. There are several only where the award is split."""
        return [each for each in self.awards.all() if not each.is_withdrawn][::-1]

    @property
    def award(self) -> "Award | None":
        return next(iter(self.standing_awards), None)

    @property
    def is_split(self) -> bool:
        """A further part may be awarded."""
        return bool(self.award and self.award.gpus)

    @property
    def is_open(self) -> bool:
        return not self.is_withdrawn and self.award is None

    @property
    def standing_bids(self) -> list["Bid"]:
        return [bid for bid in self.bids.all() if not bid.is_withdrawn]


class Bid(Scoped, Withdrawable):
    owner_path = "tender__owner"

    tender = models.ForeignKey(Tender, models.PROTECT, related_name="bids")
    name = models.CharField(max_length=100, help_text="A short name, used for the dossier's file.")
    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="bids")
    #: Warnings from loading the bid, which its dossier repeats.
    notes = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField("created", default=timezone.now)

    class Meta:
        ordering = ["-tender_id", "name"]
        constraints = [models.UniqueConstraint(fields=["tender", "name"], name="bid_name_once")]

    def __str__(self) -> str:
        return f"{self.name} ({self.tender})"

    @property
    def revision(self) -> "ContractTerms":
        """The latest revision. Every bid is created with its first."""
        return self.revisions.all()[0]

    @property
    def bidder(self) -> str:
        """Who made the offer: for a reseller, not the provider of its cluster."""
        return str(self.revision.stored_terms.get("provider") or self.name)

    @property
    def invented(self) -> bool:
        return bool(self.revision.stored_terms.get("invented") or self.cluster.provider.invented)

    @property
    def latest_dossier(self) -> "Dossier | None":
        return next(iter(self.dossiers.all()), None)


class ContractTerms(Frozen, Scoped):
    """One revision of what a bidder offers."""

    owner_path = "bid__tender__owner"

    bid = models.ForeignKey(Bid, models.PROTECT, related_name="revisions")
    number = models.PositiveIntegerField("revision")
    stored_terms = models.JSONField()
    #: The tender's need when this price was entered. They hold where the terms state none.
    entered_gpus = models.PositiveIntegerField(editable=False)
    entered_term_months = models.PositiveIntegerField(editable=False)
    #: So what it changed is the bidder's writing, and not the buyer's.
    from_workbook = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField("recorded", default=timezone.now)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="recorded by",
    )

    class Meta:
        ordering = ["-id"]
        verbose_name = verbose_name_plural = "contract terms"
        constraints = [models.UniqueConstraint(fields=["bid", "number"], name="revision_once")]

    def __str__(self) -> str:
        return f"{self.bid.name}, revision {self.number}"

    @property
    def terms(self) -> BidTerms:
        return schema.load(BidTerms, self.stored_terms)
