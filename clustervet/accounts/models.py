from typing import Any

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.db import models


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
