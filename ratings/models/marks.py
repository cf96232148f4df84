"""Tells every process, in one small query, whether the published catalogue has changed."""

from typing import Any
from uuid import UUID, uuid4

from django.db import models, transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from ratings.models.catalogue import Cluster, Provider
from ratings.models.ratings import Rating


class CatalogueMark(models.Model):
    """Replaced along with any change to shared providers, clusters, ratings or prices."""

    id = models.UUIDField(primary_key=True, default=uuid4)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.id)


def catalogue_state() -> frozenset[UUID]:
    """Read it before the data that it is to stand for. If it is empty, nothing is known."""
    return frozenset(CatalogueMark.objects.values_list("id", flat=True))


@transaction.atomic(savepoint=False)
def mark_catalogue_changed() -> None:
    """For a change that goes round `save` and `delete`. Call it after, or in its transaction."""
    # Updating one row would make writers queue behind each other, and could deadlock them.
    old = CatalogueMark.objects.select_for_update(skip_locked=True).values_list("id", flat=True)
    CatalogueMark.objects.filter(id__in=list(old)).delete()
    CatalogueMark.objects.create()


@receiver((post_save, post_delete), sender=Provider)
@receiver((post_save, post_delete), sender=Cluster)
def _record_changed(instance: Provider | Cluster, **details: Any) -> None:
    if instance.owner_id is None:
        mark_catalogue_changed()


@receiver(post_save, sender=Rating)
def _rating_saved(instance: Rating, **details: Any) -> None:
    if instance.status != Rating.Status.DRAFT:
        mark_catalogue_changed()
