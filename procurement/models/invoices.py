from datetime import date
from functools import cached_property

from django.conf import settings
from django.db import models
from django.utils import timezone
from simple_history.models import HistoricalRecords

from clustervet import schema
from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from clustervet.files.models import StoredFile
from clustervet.i18n.messages import Message
from clustervet.money import Money
from procurement.invoices.cautions import is_caution
from procurement.invoices.findings import Check, InvoiceFinding, Outcome, worst
from procurement.invoices.lines import InvoiceLine, totals_of
from procurement.models.contracts import Contract


class Invoice(Withdrawable, Scoped):
    """One of the provider's invoices or credit notes."""

    class Format(models.TextChoices):
        TYPED = "typed", "Entered by hand"
        TABLE = "table", "Table"
        FOCUS = "focus", "FOCUS export"

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="invoices")
    number = models.CharField(max_length=100)
    issued_on = models.DateField(null=True, blank=True)
    #: Each `InvoiceLine` as JSON.
    stored_lines = models.JSONField()
    format = models.CharField(max_length=10, choices=Format, default=Format.TYPED)
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, blank=True, related_name="+")
    file_name = models.CharField(max_length=255, blank=True)
    #: Each `Message` that says why its lines may be misread, or not be all of it.
    stored_doubts = models.JSONField(default=list, blank=True)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField("created", default=timezone.now)
    history = HistoricalRecords(
        excluded_fields=["withdrawn_at", "withdrawn_by", "withdrawn_reason"]
    )

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["contract", "number"],
                condition=models.Q(withdrawn_at=None),
                name="invoice_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.contract}, invoice {self.number}"

    @property
    def lines(self) -> tuple[InvoiceLine, ...]:
        return schema.load(tuple[InvoiceLine, ...], self.stored_lines)

    @property
    def doubts(self) -> list[Message]:
        doubts = [schema.load(Message, each) for each in self.stored_doubts]
        if doubts and worst(self.findings) == Outcome.AGREES:
            return [each for each in doubts if not is_caution(each)]
        return doubts

    @property
    def totals(self) -> list[Money]:
        """With tax."""
        return totals_of(self.lines)

    @property
    def days(self) -> tuple[date, date]:
        lines = self.lines
        return min(line.first for line in lines), max(line.last for line in lines)

    @property
    def findings(self) -> list[InvoiceFinding]:
        return check_of(self.contract).on_invoice(self.pk)

    @property
    def outcome(self) -> Outcome | None:
        if self.is_withdrawn:
            return None
        found = worst(self.findings)
        return Outcome.UNKNOWN if self.doubts and found != Outcome.OVER else found


class InvoiceCheck(Scoped):
    """What a contract's invoices last came to. It can always be worked out again."""

    owner_path = "contract__owner"

    contract = models.OneToOneField(Contract, models.PROTECT, related_name="invoice_check")
    stored = models.JSONField()

    def __str__(self) -> str:
        return f"{self.contract}, check of its invoices"

    @cached_property
    def contents(self) -> Check:
        return schema.load(Check, self.stored)


def check_of(contract: Contract) -> Check:
    kept: InvoiceCheck | None = getattr(contract, "invoice_check", None)
    return kept.contents if kept else Check()
