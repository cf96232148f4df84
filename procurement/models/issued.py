from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from clustervet.accounts.scoping import Scoped
from clustervet.files.models import StoredFile
from clustervet.frozen import Frozen


class Cause(models.TextChoices):
    """Why an issued document is stale."""

    TERMS = "terms", _("The bid's terms changed.")
    BIDS = "bids", _("A bid was added, revised or withdrawn.")
    TENDER = "tender", _("The tender changed.")
    CONTRACT = "contract", _("The contract changed.")
    DELIVERY = "delivery", _("A delivery or the days in service changed.")
    EVIDENCE = "evidence", _("The evidence changed.")
    RATING = "rating", _("The rating changed.")
    EARLIER_MONTHS = "earlier_months", _("An earlier month's result changed.")
    RULINGS = "rulings", _("A ruling on an outage changed.")
    STATEMENTS = "statements", _("A month's statement changed.")
    BILLING = "billing", _("An invoice or a payment changed.")
    WITHDRAWN = "withdrawn", _("It was withdrawn.")
    SUPERSEDED = "superseded", _("A newer version was issued.")


class Issued(Frozen, Scoped):
    """A PDF and the JSON that it was rendered from. A new version supersedes it."""

    version = models.PositiveIntegerField()
    language = models.CharField(max_length=10)
    as_of = models.DateField()
    pdf = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    snapshot = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    issued_at = models.DateTimeField("issued", default=timezone.now)
    issued_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )

    # Only these change after issue, and only in `procurement.documents`.
    #: A hash of each thing that it rests on, from when it was last found to be current.
    grounds = models.JSONField(default=dict)
    stale_since = models.DateTimeField("outdated since", null=True, blank=True)
    stale_causes = models.JSONField(default=list, blank=True)
    withdrawn = models.BooleanField(default=False)

    #: The snapshot, as each kind's own dataclass.
    contents: Any

    class Meta:
        abstract = True

    @property
    def is_stale(self) -> bool:
        return self.stale_since is not None

    @property
    def is_superseded(self) -> bool:
        return Cause.SUPERSEDED in self.stale_causes

    @property
    def why_stale(self) -> str:
        return " ".join(str(Cause(cause).label) for cause in self.stale_causes)
