"""Lets a benchmark end what is cached. The product has no need: triggers see every write."""

from django.db.models import F

from ratings.models.ratings import MethodVersion


def mark_catalogue_changed() -> None:
    MethodVersion.objects.update(version=F("version"))
