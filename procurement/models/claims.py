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
from procurement.models.contracts import Contract
from procurement.models.statements import Statement


class Claim(Withdrawable, Scoped):
    """A request for one month's credit. Once it is sent, its PDF and amount stay as they are."""

    class State(models.TextChoices):
        DRAFT = "draft"
        SENT = "sent"
        PAID = "paid"
        REFUSED = "refused"
        #: A draft whose month no longer shows a credit. It is a draft again if one returns.
        DROPPED = "dropped"

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="claims")
    month = models.DateField()
    version = models.PositiveIntegerField(default=1)
    statement = models.ForeignKey(Statement, models.PROTECT, related_name="claims")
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
        """As its letter prints it."""
        return f"{self.month:%Y-%m}/{self.statement.version}"

    @property
    def file_stem(self) -> str:
        stem = f"claim-{self.month:%Y-%m}"
        return f"{stem}-v{self.version}" if self.version > 1 else stem

    @property
    def paid(self) -> Money | None:
        return schema.load(Money, self.stored_paid) if self.stored_paid else None

    @property
    def was_sent(self) -> bool:
        return self.state not in (self.State.DRAFT, self.State.DROPPED)

    @property
    def awaits_sending(self) -> bool:
        return self.state == self.State.DRAFT and not self.is_withdrawn

    @property
    def replaced_by(self) -> "Claim | None":
        later = self.contract.claims.filter(month=self.month, version__gt=self.version)
        return later.filter(withdrawn_at=None).exclude(state=self.State.DROPPED).first()


class ClaimLetter(Frozen, Scoped):
    """One PDF of a claim. A draft gets another with each new statement, and keeps them all."""

    owner_path = "claim__contract__owner"

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="letters")
    statement = models.ForeignKey(Statement, models.PROTECT, related_name="+")
    pdf = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    issued_at = models.DateTimeField("issued", default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["claim", "pdf"], name="claim_letter_once")]

    def __str__(self) -> str:
        return f"{self.claim}, letter {self.number}"

    @property
    def number(self) -> str:
        return f"{self.statement.month:%Y-%m}/{self.statement.version}"

    @property
    def file_stem(self) -> str:
        return f"{self.claim.file_stem}-statement-{self.statement.version}"
