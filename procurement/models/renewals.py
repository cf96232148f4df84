from functools import cached_property

from django.db import models

from clustervet.accounts.scoping import Scoped
from clustervet.files.storage import read_bytes
from procurement.models.contracts import Contract
from procurement.models.issued import Issued
from procurement.models.tenders import Tender
from procurement.renewal.brief import Brief
from procurement.upgrades import load_snapshot


class RenewalBrief(Issued):
    """A contract so far, on one page, for whoever decides what follows it."""

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="briefs")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["contract", "version"], name="renewal_brief_once")
        ]

    def __str__(self) -> str:
        return f"{self.contract}, renewal brief {self.version}"

    @property
    def file_stem(self) -> str:
        return f"renewal-brief-v{self.version}-{self.language}"

    @cached_property
    def contents(self) -> Brief:
        return load_snapshot(Brief, read_bytes(self.snapshot))


class Renewal(Scoped):
    """What the buyer has done about the end of one term. An extended term starts afresh."""

    class Decision(models.TextChoices):
        UNDECIDED = "undecided", "Not decided yet"
        LEAVE = "leave", "We are leaving, and have given any notice that is due"
        RENEW = "renew", "We are renewing"

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="renewals")
    term_ends_on = models.DateField()
    decision = models.CharField(max_length=10, choices=Decision, default=Decision.UNDECIDED)
    next_tender = models.ForeignKey(Tender, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["contract", "term_ends_on"], name="renewal_once")
        ]

    def __str__(self) -> str:
        return f"{self.contract}, renewal after {self.term_ends_on}"
