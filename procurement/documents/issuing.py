"""The one way in which a document is issued."""

from datetime import date

from django.db import transaction

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.files.storage import store_json
from clustervet.jobs.services import NotYetError
from clustervet.progress import step
from procurement.documents.series import Contents, Document, Series
from procurement.documents.staleness import mark_current, review, supersede


def issue(
    series: Series[Document, Contents], *, language: str = "en", user: User | None = None
) -> Document:
    """A new version, or the last one if it says the same. Either is current when committed.

    Raises `NotYetError`, which runs the job again, if anything moved in the meantime.
    """
    series.wait_for_files()
    as_of, grounds, versions = before = _state(series)
    previous = series.versions().filter(language=language).first()
    with step("Calculating"):
        contents = series.calculate(as_of, previous)
    # Read with today's fields, an old snapshot differs only where a new version would.
    if previous and not previous.withdrawn and schema.same(previous.contents, contents):
        document = previous
    else:
        version = max(versions, default=0) + 1
        document = series.render(contents, version=version, language=language, previous=previous)
        document.version, document.language, document.as_of = version, language, as_of
        document.snapshot, document.grounds = store_json(contents), grounds
        document.issued_by = user

    with transaction.atomic():
        series.lock()
        if _state(series) != before:
            raise NotYetError
        if document is previous:
            mark_current(document, grounds)
        else:
            if previous:
                supersede(previous)
            series.save(document, previous)
    # Evidence and ratings change without this lock, and their review may have come too early.
    review(series)
    document.refresh_from_db(fields=["stale_since", "stale_causes"])
    return document


def _state(series: Series[Document, Contents]) -> tuple[date, dict[str, str], dict[int, bool]]:
    series.subject.refresh_from_db()
    as_of, versions = series.as_of(), series.versions().values_list("version", "withdrawn")
    return as_of, series.hashed_grounds(as_of), dict(versions)
