from functools import cached_property

from django.db import models

from clustervet.accounts.reasons import Withdrawable
from clustervet.files.storage import read_bytes
from procurement.acceptance.snapshot import Acceptance
from procurement.models.contracts import Tranche
from procurement.models.issued import Issued
from procurement.upgrades import load_snapshot


class AcceptanceReport(Withdrawable, Issued):
    """One tranche as tested by a day. More tests give a new version."""

    class Verdict(models.TextChoices):
        ACCEPT = "accept", "Accept"
        ACCEPT_WITH_DEFECTS = "accept_with_defects", "Accept with defects"
        NOT_ENOUGH_EVIDENCE = "not_enough_evidence", "Too little tested to accept"
        REJECT = "reject", "Reject"

    owner_path = "tranche__contract__owner"

    tranche = models.ForeignKey(Tranche, models.PROTECT, related_name="reports")
    verdict = models.CharField(max_length=30, choices=Verdict)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["tranche", "version"], name="acceptance_report_once")
        ]

    def __str__(self) -> str:
        return f"{self.tranche}, report {self.version}"

    @property
    def file_stem(self) -> str:
        return f"acceptance-tranche-{self.tranche.number}-v{self.version}"

    @cached_property
    def contents(self) -> Acceptance:
        return load_snapshot(Acceptance, read_bytes(self.snapshot))
