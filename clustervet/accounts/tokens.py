import hashlib

from django.conf import settings
from django.db import models
from django.utils import timezone


def digest_of(secret: bytes) -> str:
    """A token is long and random, so a fast hash with no salt is enough."""
    return hashlib.sha256(secret).hexdigest()


class Token(models.Model):
    """A user's key to the API. The secret itself is never stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    #: The secret's first characters, by which its owner can tell it from others.
    key = models.CharField(max_length=16, unique=True)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField("read-only", default=False)
    created_at = models.DateTimeField("created", default=timezone.now)
    expires_at = models.DateTimeField("expires")

    class Meta:
        ordering = ["-id"]
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.name} ({self.key})" if self.name else self.key

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()
