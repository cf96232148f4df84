from django.conf import settings
from django.db import models

from ratings.models.catalogue import Provider


class Watch(models.Model):
    """One user's wish to hear when a shared provider's tier changes. Only they see it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="watches")
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="watches")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "provider"], name="watch_once")]

    def __str__(self) -> str:
        return str(self.provider)
