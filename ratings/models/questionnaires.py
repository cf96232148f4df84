from django.conf import settings
from django.db import models

from clustervet.accounts.reasons import Withdrawable
from clustervet.accounts.scoping import Scoped
from clustervet.files.models import StoredFile
from ratings.models.catalogue import Cluster


class Questionnaire(Scoped, Withdrawable):
    """A workbook as the provider returned it, kept as the source of its claims."""

    owner_path = "cluster__owner"

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="questionnaires")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    name = models.CharField(max_length=500)
    answered_on = models.DateField()
    imported_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )

    class Meta:
        ordering = ["-answered_on", "-id"]
        constraints = [
            models.UniqueConstraint(fields=["cluster", "file"], name="questionnaire_once")
        ]

    def __str__(self) -> str:
        return self.name
