"""Organisations and users, with their tokens, invitations, alerts and activity."""

import hashlib
import secrets
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from clustervet.accounts.scoping import Owned


class Organisation(models.Model):
    name = models.CharField(max_length=200, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    ANALYST = "analyst", "Analyst: curates the shared catalogue in the admin"
    BUYER = "buyer", "Buyer: reads published ratings and indices"
    PROCUREMENT = "procurement", "Procurement: also runs the organisation's tenders"


class User(AbstractUser):
    role = models.CharField(max_length=20, choices=Role, default=Role.BUYER)
    organisation = models.ForeignKey(
        Organisation, models.PROTECT, null=True, blank=True, related_name="members"
    )
    email_verified = models.BooleanField(
        "e-mail address confirmed", default=True, help_text="Single sign-on needs this."
    )
    tier_alerts = models.BooleanField("a provider that I watch changes tier", default=True)
    dossier_alerts = models.BooleanField("one of our dossiers goes out of date", default=True)
    claim_alerts = models.BooleanField("one of our claims is about to lapse", default=True)
    renewal_alerts = models.BooleanField("one of our contracts nears its end", default=True)
    monitor_alerts = models.BooleanField("a monitored contract needs attention", default=True)

    def save(self, *args: Any, **kwargs: Any) -> None:
        # Django's admin lets in staff only, and the admin is where analysts work.
        self.is_staff = self.is_staff or self.role == Role.ANALYST
        super().save(*args, **kwargs)

    def clean(self) -> None:
        super().clean()
        if self.role == Role.PROCUREMENT and self.organisation_id is None:
            raise ValidationError("A procurement user needs an organisation.")

    @property
    def curates(self) -> bool:
        return self.is_superuser or self.role == Role.ANALYST

    @property
    def procures_for(self) -> Organisation | None:
        """The organisation whose private records this user may see."""
        return self.organisation if self.role == Role.PROCUREMENT else None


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


class Invitation(Owned):
    """Deleted when it is accepted or revoked. Only hashes of its two secrets are stored."""

    class InvitedAs(models.TextChoices):
        BUYER = "buyer"
        PROCUREMENT = "procurement"

    email = models.EmailField("e-mail address")
    role = models.CharField(max_length=20, choices=InvitedAs, default=InvitedAs.BUYER)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # The inviter sees one link, so only the other proves that the address is the invitee's.
    shown_digest = models.CharField(max_length=64, unique=True)
    mailed_digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField("expires")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.email

    def was_mailed(self, secret: str) -> bool:
        return secrets.compare_digest(self.mailed_digest, digest_of(secret.encode()))


class Alert(Owned):
    """Its owner is the organisation whose records it speaks of, if it speaks of any."""

    class Topic(models.TextChoices):
        """Each value names the field of a user that turns it off."""

        TIER = "tier_alerts"
        DOSSIER = "dossier_alerts"
        CLAIM = "claim_alerts"
        RENEWAL = "renewal_alerts"
        MONITOR = "monitor_alerts"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    topic = models.CharField(max_length=20, choices=Topic)
    event = models.CharField(max_length=100)
    subject = models.TextField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["user", "topic", "event"], name="alert_once")
        ]

    def __str__(self) -> str:
        return self.subject

    @property
    def wanted(self) -> bool:
        user = self.user
        entitled = self.owner is None or self.owner == user.procures_for
        return bool(entitled and user.is_active and user.email and getattr(user, self.topic))


class Activity(Owned):
    """Names are copied in, so that an entry outlasts its user and its record."""

    at = models.DateTimeField("when", default=timezone.now)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    username = models.CharField("who", max_length=150, blank=True)
    action = models.CharField(max_length=100)
    record_kind = models.CharField("kind of record", max_length=100, blank=True)
    record_id = models.CharField("record number", max_length=128, blank=True)
    record_name = models.CharField("record", max_length=300, blank=True)
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "activity"

    def __str__(self) -> str:
        return f"{self.action_shown}: {self.record_name}" if self.record_name else self.action_shown

    @property
    def action_shown(self) -> str:
        words = self.action.replace("_", " ")
        return words[:1].upper() + words[1:]
