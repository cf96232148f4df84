from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from ratings.models.catalogue import Provider


class Merge(models.Model):
    """What it takes to part two providers again. It names private records, so no page shows it."""

    kept = models.ForeignKey(Provider, models.CASCADE, related_name="merges")
    name = models.CharField(max_length=200)
    merged_at = models.DateTimeField(default=timezone.now)
    #: The duplicate, and then those of its records that repeated the kept provider's.
    deleted = models.JSONField(encoder=DjangoJSONEncoder)
    #: The ids that changed provider, by model label and field, as in "ratings.Cluster:provider".
    moved = models.JSONField()
    #: The kept provider's fields that changed, each with its old and new value.
    filled = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name}, merged on {self.merged_at:%Y-%m-%d}"
