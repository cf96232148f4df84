from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.utils import timezone

from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from clustervet.frozen import Frozen
from procurement.models.dossiers import Comparison, Dossier
from procurement.models.tenders import Bid, Tender

if TYPE_CHECKING:
    from procurement.models.contracts import Contract


class Award(Frozen, Scoped, Withdrawable):
    """Who chose a bid, why, and which documents they had before them.

    One that is withdrawn is said to be undone, and stays as part of its tender's history.
    """

    owner_path = "tender__owner"

    tender = models.ForeignKey(Tender, models.PROTECT, related_name="awards")
    bid = models.ForeignKey(Bid, models.PROTECT, related_name="+")
    dossier = models.ForeignKey(Dossier, models.PROTECT, related_name="+")
    comparison = models.ForeignKey(
        Comparison, models.PROTECT, null=True, blank=True, related_name="+"
    )
    gpus = models.PositiveIntegerField(
        "GPUs", null=True, blank=True, help_text="Its part of a split award."
    )
    reason = models.TextField()
    decided_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    decided_at = models.DateTimeField("decided", default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["bid"], condition=models.Q(withdrawn_at=None), name="one_award_a_bid"
            )
        ]

    def __str__(self) -> str:
        return f"{self.tender}: {self.bid.name}"

    @property
    def contract(self) -> "Contract | None":
        """A withdrawn one does not count."""
        return self.contracts.filter(withdrawn_at=None).first()
