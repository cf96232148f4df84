from functools import cached_property

from django.db import models
from django.utils.translation import gettext_lazy as _

from clustervet.files.storage import read_bytes
from procurement.assessment.snapshot import Snapshot
from procurement.comparison import snapshot as comparison
from procurement.models.issued import Issued
from procurement.models.tenders import Bid, ContractTerms, Tender
from procurement.upgrades import load_snapshot
from ratings.models.ratings import TierChoice


class Dossier(Issued):
    class Verdict(models.TextChoices):
        PROCEED = "proceed", _("Proceed")
        PROCEED_ON_CONDITIONS = "proceed_on_conditions", _("Proceed on conditions")
        NOT_ENOUGH_EVIDENCE = "not_enough_evidence", _("Not enough evidence")
        DO_NOT_PROCEED = "do_not_proceed", _("Do not proceed")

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

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["bid", "version"], name="dossier_once")]

    def __str__(self) -> str:
        return self.number

    @property
    def file_stem(self) -> str:
        return f"{self.bid.name}-v{self.version}"

    @cached_property
    def contents(self) -> Snapshot:
        return load_snapshot(Snapshot, read_bytes(self.snapshot))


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

    @cached_property
    def contents(self) -> comparison.Comparison:
        return load_snapshot(comparison.Comparison, read_bytes(self.snapshot))
