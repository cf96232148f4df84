"""Saves and deletes records that people edit field by field, and logs what changed."""

from django.db import transaction
from django.db.models import Model

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User


def changed_fields(record: Model) -> list[str] | None:
    """The names that people know them by. None if the record is not stored yet."""
    stored = type(record)._base_manager.filter(pk=record.pk).first()
    if stored is None:
        return None
    return [
        str(field.verbose_name)
        for field in record._meta.concrete_fields
        if field.value_from_object(record) != field.value_from_object(stored)
    ]


@transaction.atomic
def save_record(record: Model, *, user: User | None) -> bool:
    """Returns False, having written nothing, if the record is stored as it is."""
    changed = changed_fields(record)
    if changed == []:
        return False
    record.save()
    log_activity(user, "changed" if changed else "created", record, ", ".join(changed or ()))
    return True


@transaction.atomic
def delete_record(record: Model, *, user: User | None) -> None:
    log_activity(user, "deleted", record)
    record.delete()
