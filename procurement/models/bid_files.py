from django.conf import settings
from django.db import models
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from clustervet.files.models import StoredFile
from clustervet.frozen import Frozen
from procurement.models.tenders import Bid, ContractTerms
from procurement.terms.bid import BidTerms


class BidFile(Frozen, Scoped, Withdrawable):
    """A workbook or `bid.toml` as it was uploaded. One that is withdrawn is said to be removed."""

    owner_path = "bid__tender__owner"

    bid = models.ForeignKey(Bid, models.PROTECT, related_name="files")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    name = models.CharField(max_length=500)
    #: The one that it added, if it changed a term.
    revision = models.ForeignKey(
        ContractTerms, models.PROTECT, null=True, blank=True, related_name="+"
    )
    #: The whole bid as the file gave it, with which the bidder's next copy is compared.
    stored_terms = models.JSONField(null=True, blank=True)
    #: Answers in words, each as `question` and `answer`.
    replies = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField("uploaded", default=timezone.now)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def terms(self) -> BidTerms:
        return schema.load(BidTerms, self.stored_terms)
