from django.conf import settings
from django.db import models
from django.utils import timezone

from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from procurement.contracts.statement import OutageRuling
from procurement.models.contracts import Contract
from ratings.records import FaultKind


class Ruling(Withdrawable, Scoped):
    """A person's word on one outage. It names no stored incident, so it outlives any upload."""

    class Verdict(models.TextChoices):
        EXCLUDED = "excluded", "Excluded"
        COUNTED = "counted", "Counted"
        ENDED = "ended", "Ended at another time"

    owner_path = "contract__owner"

    contract = models.ForeignKey(Contract, models.PROTECT, related_name="rulings")
    node = models.TextField(blank=True)
    occurred_at = models.DateTimeField("occurred")
    kind = models.CharField(max_length=20)
    cause = models.TextField(blank=True)
    verdict = models.CharField(max_length=10, choices=Verdict)
    ended_at = models.DateTimeField("ended", null=True, blank=True)
    reason = models.TextField()
    #: As the statement prints it, whatever the account is called later.
    made_by = models.CharField(max_length=400, blank=True)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField("created", default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        node = self.node or "a node"
        return f"{self.contract}, ruling on {node} at {self.occurred_at:%Y-%m-%d %H:%M} UTC"

    @property
    def record(self) -> OutageRuling:
        return OutageRuling(
            id=self.pk,
            node=self.node,
            occurred_at=self.occurred_at,
            kind=FaultKind(self.kind),
            cause=self.cause,
            verdict=self.verdict,  # type: ignore[arg-type]
            ended_at=self.ended_at,
            reason=self.reason,
            made_by=self.made_by,
            made_at=self.created_at,
        )
