from functools import cached_property

from django.db import models

from clustervet import schema
from clustervet.accounts.reasons import Withdrawable
from clustervet.files.models import StoredFile
from clustervet.files.storage import read_bytes
from clustervet.money import Money
from procurement.contracts import statement
from procurement.models.contracts import Contract
from procurement.models.issued import Issued
from procurement.upgrades import load_snapshot


class Statement(Withdrawable, Issued):
    """One month of a contract. More logs for the month give a new version.

    It is `withdrawn` if a person withdrew it, or if its month has no day in service.
    """

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="statements")
    month = models.DateField(help_text="Its first day.")
    availability_percent = models.FloatField("availability (%)", null=True, blank=True)
    provider_percent = models.FloatField("provider's figure (%)", null=True, blank=True)
    commitment_met = models.BooleanField(null=True, blank=True)
    #: `Money` as JSON, since SQLite would round a large decimal. Null if unknown.
    stored_credit = models.JSONField(null=True, blank=True)
    claim_by = models.DateField(null=True, blank=True)
    may_terminate = models.BooleanField(default=False)
    reason = models.TextField(blank=True, default="", help_text="Why it replaced the last version.")
    pdf_without_prices = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-month", "-id"]
        constraints = [
            models.UniqueConstraint(fields=["contract", "month", "version"], name="statement_once")
        ]

    def __str__(self) -> str:
        return f"{self.contract}, {self.month:%Y-%m}, version {self.version}"

    @property
    def file_stem(self) -> str:
        return f"statement-{self.month:%Y-%m}-v{self.version}"

    @property
    def credit(self) -> Money | None:
        return schema.load(Money, self.stored_credit) if self.stored_credit else None

    @property
    def credit_is_minimum(self) -> bool:
        """With gaps in the logs or an open fault, more may be due."""
        return self.stored_credit is not None and self.availability_percent is None

    @cached_property
    def contents(self) -> statement.MonthSnapshot:
        return load_snapshot(statement.MonthSnapshot, read_bytes(self.snapshot))
