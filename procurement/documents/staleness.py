"""A document is stale once its grounds have changed, or it is superseded or withdrawn.

Marks are written under the lock of the document's series.
"""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from procurement.documents.series import Contents, Document, Series
from procurement.models import Cause, Issued
from procurement.signals import became_stale

#: What was done to the document itself. No change of grounds adds to these or undoes them.
_ENDINGS = {Cause.SUPERSEDED, Cause.WITHDRAWN}


def review(series: Series[Document, Contents]) -> list[Document]:
    """Mark the newest version in each language, or clear a mark whose cause was undone.

    Returns those that are stale.
    """
    with transaction.atomic():
        series.lock()
        series.subject.refresh_from_db()
        newest = [each for each in series.versions() if not each.is_superseded]
        current = [each for each in newest if not each.is_stale]
        for document in (each for each in newest if not each.withdrawn):
            grounds = series.hashed_grounds(document.as_of)
            if causes := changed_causes(document.grounds, grounds):
                _mark(document, causes)
            else:
                mark_current(document, grounds)
    for document in (each for each in current if each.is_stale):
        became_stale.send_robust(type(document), document=document)
    return [each for each in newest if each.is_stale]


def changed_causes(then: dict[str, str], now: dict[str, str]) -> set[str]:
    """A key that a later release added says nothing until a review has recorded it."""
    return {key.partition("/")[0] for key in then.keys() & now.keys() if then[key] != now[key]}


def mark_current(document: Issued, grounds: dict[str, str]) -> None:
    if document.is_stale or document.grounds != grounds:
        _update(document, grounds=grounds, stale_since=None, stale_causes=[])


def supersede(document: Issued) -> None:
    document.refresh_from_db(fields=["stale_since", "stale_causes"])
    _mark(document, _ENDINGS.intersection(document.stale_causes) | {Cause.SUPERSEDED})


def set_withdrawn(document: Issued, withdrawn: bool) -> None:
    """Review its series after reinstating it, as its grounds may have changed meanwhile."""
    if withdrawn != document.withdrawn:
        _update(document, withdrawn=withdrawn)
        _mark(document, _ENDINGS.intersection(document.stale_causes) ^ {Cause.WITHDRAWN})


def _mark(document: Issued, causes: Collection[str]) -> None:
    _update(
        document,
        stale_since=(document.stale_since or timezone.now()) if causes else None,
        stale_causes=[cause for cause in Cause.values if cause in causes],
    )


def _update(document: Issued, **values: object) -> None:
    """`save` refuses, since nothing else about an issued document may change."""
    type(document)._base_manager.filter(pk=document.pk).update(**values)
    for name, value in values.items():
        setattr(document, name, value)
