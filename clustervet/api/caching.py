"""Tells every process whether the catalogue has changed, and keeps its pages until it does.

Triggers replace a cache version in the transaction of each write. Unlike Django's signals they
also see `update()`, bulk writes and SQL typed by hand, and every process reads the same version.
The version is read together with a count of the triggers, so a database that lacks one is slower,
but never out of date.

Each scope has a version of its own: the shared catalogue, the prices, and each organisation, by
its id. So one buyer's work leaves the pages of the others in place.
"""

import hashlib
import secrets
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.cache import caches
from django.db import connections, transaction
from django.db.models import Model
from django.http import HttpResponse
from django.utils import timezone, translation
from django.utils.cache import set_response_etag

from clustervet.api.models import CacheVersion

SHARED, PRICES = 0, -1
#: The scope of a row that may be private.
OWNER = f"coalesce({{row}}.owner_id, {SHARED})"
EVENTS = ("INSERT", "UPDATE", "DELETE")

_LARGEST_BYTES = 10**6
_VERSIONS = CacheVersion._meta.db_table
_ROWS = {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}
# Skipping locked rows means that writers never wait for each other here.
_POSTGRESQL_RENEWAL = f"""
CREATE OR REPLACE FUNCTION renew_cache_version(changed bigint) RETURNS void STRICT LANGUAGE plpgsql
AS $$ BEGIN
  DELETE FROM {_VERSIONS} WHERE number IN
    (SELECT number FROM {_VERSIONS} WHERE scope = changed FOR UPDATE SKIP LOCKED);
  INSERT INTO {_VERSIONS} (number, scope)
    VALUES (hashtextextended(gen_random_uuid()::text, 0), changed);
END $$"""
_COUNT_TRIGGERS = {
    "sqlite": "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' "
    "AND name GLOB 'mark_*' AND tbl_name IN ({tables})",
    "postgresql": "SELECT count(*) FROM pg_trigger WHERE tgname = 'mark_catalogue' "
    "AND tgenabled IN ('O', 'A') AND tgrelid::regclass::text IN ({tables})",
}


@dataclass(frozen=True)
class _Watch:
    scope: str
    columns: Sequence[str]
    events: Sequence[str]

    def scopes(self, event: str) -> list[str]:
        return list(dict.fromkeys(self.scope.format(row=row) for row in _ROWS[event]))

    def condition(self, event: str, differs: str) -> str:
        changes = (f'OLD."{name}" {differs} NEW."{name}"' for name in self.columns)
        return " OR ".join(changes) if self.columns and event == "UPDATE" else "TRUE"


_watched: dict[str, _Watch] = {}


def watch_tables(
    *models: type[Model],
    scope: int | str = SHARED,
    columns: Sequence[str] = (),
    events: Sequence[str] = EVENTS,
) -> None:
    """Name, while the apps load, every model that something cached is made from.

    `scope` may be SQL about `{row}`, which gives NULL for a row that nothing cached shows.
    With `columns`, an update counts only if it changes one of them.
    """
    _watched.update({model._meta.db_table: _Watch(str(scope), columns, events) for model in models})


def cache_version(*scopes: int) -> tuple[int, ...]:
    """A key that any write in these scopes ends, or with none given, in any.

    If it is empty, nothing may be cached. Read it before the data: what is made during a write is
    then filed under a key that is gone.
    """
    connection = connections["default"]
    if connection.vendor not in _COUNT_TRIGGERS:
        return ()
    tables = ", ".join(f"'{table}'" for table in sorted(_watched))
    found = _COUNT_TRIGGERS[connection.vendor].format(tables=tables)
    sqlite = connection.vendor == "sqlite"
    needed = sum(len(watch.events) if sqlite else 1 for watch in _watched.values())
    wanted = f"scope IN ({', '.join(f'{scope:d}' for scope in scopes)})" if scopes else "TRUE"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT number FROM {_VERSIONS} WHERE ({found}) = {needed} AND {wanted} ORDER BY 1"
        )
        return tuple(number for (number,) in cursor.fetchall())


def cached_page(request: Any, answer: Callable[[], Any]) -> HttpResponse:
    """`answer()` must give a rendered response, the same for all who may see the same records."""
    user: Any = request.user
    owner = user.procures_for if user.is_authenticated else None
    viewer = user.is_authenticated and (user.is_superuser, user.role, owner and owner.pk)
    if user.is_superuser:
        versions = cache_version()
    else:
        versions = cache_version(SHARED, owner.pk) if owner else cache_version(SHARED)
    moment = versions, timezone.localdate(), translation.get_language()
    asked = request.build_absolute_uri(), request.accepted_media_type
    key = hashlib.sha256(repr((moment, viewer, asked)).encode()).hexdigest()
    if kept := caches["api-pages"].get(key):
        return HttpResponse(zlib.decompress(kept[0]), headers=kept[1])
    response: HttpResponse = answer()
    set_response_etag(response)
    if versions and len(response.content) <= _LARGEST_BYTES:
        # Each organisation has its own copy of a page, and a tenth of the size makes room for them.
        packed = zlib.compress(response.content, level=1)
        caches["api-pages"].set(key, (packed, dict(response.headers)))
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
        if wanted:
            # `migrate` may have stopped short of today's table.
            columns = connection.introspection.get_table_description(cursor, _VERSIONS)
            wanted = any(column.name == "scope" for column in columns)
        for table in sorted(_watched.keys() & tables):
            for statement in statements(table, _watched[table], wanted):
                cursor.execute(statement)
        if _VERSIONS in tables:
            cursor.execute(f"DELETE FROM {_VERSIONS}")
        if wanted:
            cursor.execute(
                f"INSERT INTO {_VERSIONS} (number, scope) VALUES (%s, %s)",
                [secrets.randbits(63), SHARED],
            )


def _on_sqlite(table: str, watch: _Watch, wanted: bool) -> Iterator[str]:
    for event in EVENTS:
        name = f"mark_{table}_{event.lower()}"
        yield f"DROP TRIGGER IF EXISTS {name}"
        if wanted and event in watch.events:
            renewals = "".join(
                f"DELETE FROM {_VERSIONS} WHERE scope = {scope}; "
                f"INSERT INTO {_VERSIONS} (number, scope) "
                f"SELECT random(), {scope} WHERE {scope} IS NOT NULL; "
                for scope in watch.scopes(event)
            )
            yield (
                f"CREATE TRIGGER {name} AFTER {event} ON {table} "
                f"WHEN {watch.condition(event, 'IS NOT')} BEGIN {renewals}END"
            )


def _on_postgresql(table: str, watch: _Watch, wanted: bool) -> Iterator[str]:
    yield f"DROP TRIGGER IF EXISTS mark_catalogue ON {table}"
    if not wanted:
        return
    yield _POSTGRESQL_RENEWAL
    renewals = "".join(
        f"IF TG_OP = '{event}' AND ({watch.condition(event, 'IS DISTINCT FROM')}) THEN "
        + "".join(f"PERFORM renew_cache_version({scope}); " for scope in watch.scopes(event))
        + "END IF; "
        for event in watch.events
    )
    yield (
        f"CREATE OR REPLACE FUNCTION mark_{table}() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN {renewals}RETURN NULL; END $$"
    )
    by_row = watch.columns or "{row}" in watch.scope
    yield (
        f"CREATE TRIGGER mark_catalogue AFTER {' OR '.join(watch.events)} ON {table} "
        f"FOR EACH {'ROW' if by_row else 'STATEMENT'} EXECUTE FUNCTION mark_{table}()"
    )
