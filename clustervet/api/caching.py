"""Tells every process whether the catalogue has changed, and keeps its pages until it does.

Triggers replace the cache version in the transaction of each write. Unlike Django's signals they
also see `update()`, bulk writes and SQL typed by hand, and every process reads the same version.
The version is read together with a count of the triggers, so a database that lacks one is slower,
but never out of date.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from typing import Any

from django.core.cache import caches
from django.db import connections, transaction
from django.db.models import Model
from django.http import HttpResponse
from django.utils import timezone, translation
from django.utils.cache import set_response_etag

from clustervet.api.models import CacheVersion

_LARGEST_BYTES = 10**6
_VERSIONS = CacheVersion._meta.db_table
_EVENTS = ("INSERT", "UPDATE", "DELETE")
# Skipping locked rows means that writers never wait for each other here.
_POSTGRESQL_FUNCTION = f"""
CREATE OR REPLACE FUNCTION mark_catalogue() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM {_VERSIONS} WHERE number IN (SELECT number FROM {_VERSIONS} FOR UPDATE SKIP LOCKED);
  INSERT INTO {_VERSIONS} VALUES (hashtextextended(gen_random_uuid()::text, 0));
  RETURN NULL;
END $$"""
_COUNT_TRIGGERS = {
    "sqlite": "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' "
    "AND name GLOB 'mark_*' AND tbl_name IN ({tables})",
    "postgresql": "SELECT count(*) FROM pg_trigger WHERE tgname = 'mark_catalogue' "
    "AND tgenabled IN ('O', 'A') AND tgrelid::regclass::text IN ({tables})",
}

_watched: set[str] = set()


def watch_tables(*models: type[Model]) -> None:
    """Name, while the apps load, every model that something cached is made from."""
    _watched.update(model._meta.db_table for model in models)


def cache_version() -> tuple[int, ...]:
    """A key that any write to a watched table ends. If it is empty, nothing may be cached.

    Read it before the data: what is made during a write is then filed under a key that is gone.
    """
    connection = connections["default"]
    if connection.vendor not in _COUNT_TRIGGERS:
        return ()
    tables = ", ".join(f"'{table}'" for table in sorted(_watched))
    found = _COUNT_TRIGGERS[connection.vendor].format(tables=tables)
    needed = len(_watched) * (len(_EVENTS) if connection.vendor == "sqlite" else 1)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT number FROM {_VERSIONS} WHERE ({found}) = {needed} ORDER BY number")
        return tuple(number for (number,) in cursor.fetchall())


def cached_page(request: Any, answer: Callable[[], Any]) -> HttpResponse:
    """`answer()` must give a rendered response, the same for all who may see the same records."""
    versions = cache_version()
    user: Any = request.user
    viewer = user.is_authenticated and (user.is_superuser, user.role, user.organisation_id)
    moment = versions, timezone.localdate(), translation.get_language()
    asked = request.build_absolute_uri(), request.accepted_media_type
    key = hashlib.sha256(repr((moment, viewer, asked)).encode()).hexdigest()
    if kept := caches["api-pages"].get(key):
        return HttpResponse(kept[0], headers=kept[1])
    response: HttpResponse = answer()
    set_response_etag(response)
    if versions and len(response.content) <= _LARGEST_BYTES:
        caches["api-pages"].set(key, (response.content, dict(response.headers)))
    return response


def remove_triggers(using: str, **_: object) -> None:
    """Before migrating, which may rebuild a table. With no version, nothing is cached."""
    _set_triggers(using, wanted=False)


def install_triggers(using: str, **_: object) -> None:
    _set_triggers(using, wanted=True)


def mend_triggers(**_: object) -> None:
    """For tables that were made without `migrate`, as a restore makes them."""
    if not cache_version():
        install_triggers("default")


def _set_triggers(using: str, *, wanted: bool) -> None:
    connection = connections[using]
    tables = set(connection.introspection.table_names())
    statements = {"sqlite": _on_sqlite, "postgresql": _on_postgresql}.get(connection.vendor)
    if statements is None:
        return
    wanted = wanted and {_VERSIONS, *_watched} <= tables
    with transaction.atomic(using), connection.cursor() as cursor:
        for table in sorted(_watched & tables):
            for statement in statements(table, wanted):
                cursor.execute(statement)
        if _VERSIONS in tables:
            cursor.execute(f"DELETE FROM {_VERSIONS}")
        if wanted:
            cursor.execute(f"INSERT INTO {_VERSIONS} VALUES (%s)", [secrets.randbits(63)])


def _on_sqlite(table: str, wanted: bool) -> Iterator[str]:
    for event in _EVENTS:
        name = f"mark_{table}_{event.lower()}"
        yield f"DROP TRIGGER IF EXISTS {name}"
        if wanted:
            yield (
                f"CREATE TRIGGER {name} AFTER {event} ON {table} BEGIN "
                f"DELETE FROM {_VERSIONS}; INSERT INTO {_VERSIONS} VALUES (random()); END"
            )


def _on_postgresql(table: str, wanted: bool) -> Iterator[str]:
    yield f"DROP TRIGGER IF EXISTS mark_catalogue ON {table}"
    if wanted:
        yield _POSTGRESQL_FUNCTION
        yield (
            f"CREATE TRIGGER mark_catalogue AFTER {' OR '.join(_EVENTS)} ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION mark_catalogue()"
        )
