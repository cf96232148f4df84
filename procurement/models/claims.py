from datetime import date
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from simple_history.models import HistoricalRecords

from clustervet import schema
from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from clustervet.files.models import StoredFile
from clustervet.frozen import Frozen
from clustervet.money import Money
from procurement.invoices.findings import Overcharge
from procurement.models.contracts import Contract
from procurement.models.invoices import check_of
from procurement.models.statements import Statement


class _Demand(models.Model):
    """What is asked for: a statement's credit, what invoices overcharged, or both."""

    #: An `Overcharge` as JSON, as it stood when the letter was written.
    stored_overcharge = models.JSONField(null=True, blank=True)
    #: None if no service credit is claimed.
    statement: Any

    class Meta:
        abstract = True

    @property
    def overcharge(self) -> Overcharge | None:
        return schema.load(Overcharge, self.stored_overcharge) if self.stored_overcharge else None

    @property
    def amount(self) -> Money:
        amount = amount_of(self.statement, self.overcharge)
        assert amount is not None
        return amount


def amount_of(statement: Statement | None, overcharge: Overcharge | None) -> Money | None:
    parts = [
        each for each in (statement and statement.credit, overcharge and overcharge.total) if each
    ]
    return (
        Money(sum((each.amount for each in parts), Decimal(0)), parts[0].currency)
        if parts
        else None
    )


def due_in(contract: Contract, month: date) -> tuple[Statement | None, Overcharge | None]:
    """What a claim for the month would rest on now."""
    statement = next((each for each in contract.statements.all() if each.month == month), None)
    return claimable(statement, check_of(contract).overcharge_in(month))


def claimable(
    statement: Statement | None, overcharge: Overcharge | None
) -> tuple[Statement | None, Overcharge | None]:
    """One claim has one currency."""
    credit = None if statement is None or statement.withdrawn else statement.credit
    if not (credit and credit.amount):
        return None, overcharge
    return (
        statement,
        overcharge if overcharge and overcharge.total.currency == credit.currency else None,
    )


class Claim(Withdrawable, _Demand, Scoped):
    """A request for one month's credit. Once it is sent, its PDF and amount stay as they are."""

    class State(models.TextChoices):
        DRAFT = "draft"
        SENT = "sent"
        PAID = "paid"
        REFUSED = "refused"
        #: A draft whose month no longer shows anything due. It is a draft again if it does.
        DROPPED = "dropped"

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="claims")
    month = models.DateField()
    version = models.PositiveIntegerField(default=1)
    statement = models.ForeignKey(
        Statement, models.PROTECT, null=True, blank=True, related_name="claims"
    )
    pdf = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    sent_on = models.DateField(null=True, blank=True)
    settled_on = models.DateField(null=True, blank=True)
    #: `Money` as JSON, since SQLite would round a large decimal. Null if not recorded.
    stored_paid = models.JSONField(null=True, blank=True)
    note = models.TextField(blank=True, help_text="Such as the provider's answer.")
    replaces = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="reissues"
    )
    reason = models.TextField(blank=True, default="", help_text="Why it was reissued.")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField("created", default=timezone.now)
    history = HistoricalRecords()

    class Meta:
        ordering = ["-month", "-id"]
        constraints = [
            models.UniqueConstraint(fields=["contract", "month", "version"], name="claim_once")
        ]

    def __str__(self) -> str:
        name = f"{self.contract}, claim for {self.month:%Y-%m}"
        return f"{name}, version {self.version}" if self.version > 1 else name

    @property
    def number(self) -> str:
        return self.number_on(self.statement, bool(self.stored_overcharge))

    def number_on(self, statement: Statement | None, with_overcharge: bool) -> str:
        """As a letter on that statement prints it. B stands for billing."""
        number = (
            f"{self.month:%Y-%m}/{statement.version if statement else ''}{'B' * with_overcharge}"
        )
        return f"{number}-{self.version}" if self.version > 1 else number

    @property
    def file_stem(self) -> str:
        stem = f"claim-{self.month:%Y-%m}"
        return f"{stem}-v{self.version}" if self.version > 1 else stem

    @property
    def amount_due(self) -> Money | None:
        """What its month's statement and invoices show now. None if they show nothing."""
        return amount_of(*due_in(self.contract, self.month))

    @property
    def claim_by(self) -> date | None:
        """Only a service credit lapses, and not one that an earlier version has claimed."""
        earlier = self.replaces if self.stored_overcharge else None
        if self.statement is None or (earlier and earlier.statement_id == self.statement_id):
            return None
        return self.statement.claim_by

    @property
    def paid(self) -> Money | None:
        """Against this version alone."""
        return schema.load(Money, self.stored_paid) if self.stored_paid else None

    def carried_in(self, currency: str) -> Money | None:
        """Paid against earlier versions. None if a sum is not recorded, or in another currency."""
        return _sum([each for each in self.versions if each.version < self.version], currency)

    @property
    def carried(self) -> Money | None:
        return self.carried_in(self.amount.currency)

    @property
    def received(self) -> Money | None:
        """Against any version of the month's claim."""
        return _sum(self.versions, self.amount.currency)

    @property
    def outstanding(self) -> Money | None:
        """Below zero if the provider has paid too much."""
        received = self.received
        return received and Money(self.amount.amount - received.amount, received.currency)

    @property
    def versions(self) -> list["Claim"]:
        """The month's, newest first."""
        return [each for each in self.contract.claims.all() if each.month == self.month]

    @property
    def was_sent(self) -> bool:
        return self.state not in (self.State.DRAFT, self.State.DROPPED)

    @property
    def awaits_sending(self) -> bool:
        return self.state == self.State.DRAFT and not self.is_withdrawn

    @property
    def stands(self) -> bool:
        return not self.is_withdrawn and self.state != self.State.DROPPED

    @property
    def replaced_by(self) -> "Claim | None":
        return next((c for c in self.versions if c.version > self.version and c.stands), None)

    @property
    def letter(self) -> "ClaimLetter":
        return next(each for each in self.letters.all() if each.pdf_id == self.pdf_id)

    @property
    def is_stale(self) -> bool:
        return bool(self.why_stale)

    @property
    def why_stale(self) -> str:
        statement, (credited, overcharge) = self.statement, due_in(self.contract, self.month)
        if statement is None:
            if credited:
                return "The month's statement now shows a credit."
        elif statement.withdrawn:
            return "Its statement was withdrawn."
        elif statement.is_superseded:
            return "Its statement was issued again."
        elif statement.is_stale:
            return f"Its statement is outdated. {statement.why_stale}"
        if (overcharge and overcharge.total) != (self.overcharge and self.overcharge.total):
            return "What the invoices overcharge has changed."
        if self.replaces_id and self.letter.carried != self.carried:
            return "A payment on an earlier version changed."
        return ""


def _sum(claims: list[Claim], currency: str) -> Money | None:
    """Money that came counts even if the claim for it was withdrawn."""
    payments = [each.paid for each in claims if each.state == Claim.State.PAID]
    known = [each.amount for each in payments if each and each.currency == currency]
    return Money.total(sum(known), currency) if len(known) == len(payments) else None


class ClaimLetter(Frozen, _Demand, Scoped):
    """One PDF of a claim. A draft gets another whenever what it rests on changes, and keeps all."""

    owner_path = "claim__contract__owner"

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="letters")
    statement = models.ForeignKey(
        Statement, models.PROTECT, null=True, blank=True, related_name="+"
    )
    pdf = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    #: `Money` as JSON: what it says was paid against earlier versions. Null if it names no sum.
    stored_carried = models.JSONField(null=True, blank=True)
    issued_at = models.DateTimeField("issued", default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["claim", "pdf"], name="claim_letter_once")]

    def __str__(self) -> str:
        return f"{self.claim}, letter {self.number}"

    @property
    def number(self) -> str:
        return self.claim.number_on(self.statement, bool(self.stored_overcharge))

    @property
    def carried(self) -> Money | None:
        return schema.load(Money, self.stored_carried) if self.stored_carried else None

    @property
    def file_stem(self) -> str:
        if self.statement is None or self.stored_overcharge:
            return f"{self.claim.file_stem}-letter-{self.pk}"
        return f"{self.claim.file_stem}-statement-{self.statement.version}"
