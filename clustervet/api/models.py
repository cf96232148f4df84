from django.conf import settings
from django.db import models
from django.utils import timezone


class IdempotencyKey(models.Model):
    """The answer to a POST that had an Idempotency-Key, kept for its retries."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    key = models.CharField(max_length=255)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    body = models.TextField(blank=True)
    location = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="request_key_once")]

    def __str__(self) -> str:
        return self.key


class CacheVersion(models.Model):
    """A random number that the database replaces whenever its scope is written to."""

    number = models.BigIntegerField(primary_key=True)
    #: An organisation's id, or one of the scopes that `caching` names.
    scope = models.BigIntegerField(db_default=0)

    def __str__(self) -> str:
        return str(self.number)
