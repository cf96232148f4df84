"""Carries a whole installation, rows and files, in one ZIP that any database can restore.

Rows are restored into the tables of the version that wrote them and only then migrated, so a
backup opens in every later version.
"""

import hashlib
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models.functions import Lower

from clustervet import __version__
from clustervet.errors import InputError
from clustervet.files.durable import whole_file
from clustervet.files.models import StoredFile
from clustervet.files.storage import open_content, write_content
from clustervet.i18n.messages import Message, msg
from clustervet.operations.installation import counting_migrations, is_migrated, migrate
from clustervet.paths import SHIPPED_PRICES
from clustervet.progress import track

_FORMAT = 1
_MANIFEST = "manifest.json"
#: They mean nothing on another server.
_LEFT_OUT = {
    "sessions.Session",
    "clustervet.CacheVersion",
    "clustervet.Heartbeat",
    "clustervet.SentForm",
}
_IN_USE = ("clustervet_user", "clustervet_organisation")
_DAMAGED = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError)


@dataclass(frozen=True)
class Contents:
    rows: int
    files: int


def write_backup(path: Path) -> Contents:
    """It is safe while the site runs. The file appears only once it is whole."""
    if path.exists():
        raise InputError(msg("backup.exists", "this file exists already"), file=str(path))
    if not is_migrated():
        raise InputError(msg("backup.not_migrated", "run `clustervet migrate` before a backup"))
    with (
        whole_file(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with transaction.atomic():
            if connection.vendor == "postgresql":
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            kept = track(list(_models(apps)), "Copying the tables")
            tables = {label: _write_rows(archive, label, model) for label, model in kept}
            files = dict(StoredFile.objects.values_list("sha256", "content"))
        # Stored files never change, so they can be copied after the rows are released.
        for sha256, name in track(files.items(), "Copying the files"):
            with (
                open_content(name) as source,
                archive.open(f"files/{sha256}", "w", force_zip64=True) as member,
            ):
                shutil.copyfileobj(source, member)
        manifest = {
            "format": _FORMAT,
            "version": __version__,
            "migrations": MigrationExecutor(connection).loader.graph.leaf_nodes(),
            "tables": tables,
            "files": sorted(files),
        }
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
    return Contents(sum(table["rows"] for table in tables.values()), len(files))


def _models(registry: Any) -> Iterator[tuple[str, Any]]:
    for model in registry.get_models(include_auto_created=True):
        if not model._meta.proxy and model._meta.label not in _LEFT_OUT:
            yield model._meta.label, model


def _write_rows(archive: zipfile.ZipFile, label: str, model: Any) -> dict[str, Any]:
    columns = [field.attname for field in model._meta.concrete_fields]
    count = 0
    with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as member:
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator(2000):
            member.write(json.dumps(row, default=_as_text).encode() + b"\n")
            count += 1
    return {"columns": columns, "rows": count}


def _as_text(value: object) -> str:
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)


def restore_backup(path: Path) -> Contents:
    """Into an installation with no users and no files. The backup is checked whole first."""
    try:
        archive = zipfile.ZipFile(path)
        manifest = _checked(archive, path)
    except _DAMAGED as error:
        cause = msg("backup.damaged", "this is not a ClusterVet backup, or it is damaged")
        raise InputError(cause, file=str(path)) from error
    executor = MigrationExecutor(connection)
    targets = _targets(executor, manifest, path)
    with counting_migrations(executor.migration_plan(targets)) as executor.progress_callback:
        executor.migrate(targets)
    tables = dict(_models(executor.loader.project_state(targets).apps))
    carried = {label: model for label, model in tables.items() if label in manifest["tables"]}
    with archive, transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            for index in _indexes_on_lower(carried.values()):
                cursor.execute(f"DROP INDEX IF EXISTS {connection.ops.quote_name(index)}")
        # Migrating fills some tables, such as the shipped catalogue's.
        for model in carried.values():
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for label, model in track(carried.items(), "Restoring the tables"):
            _load_rows(archive, label, model, manifest["tables"][label]["columns"])
        for sha256 in track(manifest["files"], "Restoring the files"):
            with archive.open(f"files/{sha256}") as member:
                name = write_content(sha256, member)
            tables["clustervet.StoredFile"]._base_manager.filter(sha256=sha256).update(content=name)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(carried.values())):
            cursor.execute(statement)
    migrate()
    rows = sum(manifest["tables"][label]["rows"] for label in carried)
    return Contents(rows, len(manifest["files"]))


def _checked(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > _FORMAT:
        raise InputError(_newer(manifest), file=str(path))
    for label, table in manifest["tables"].items():
        with archive.open(f"tables/{label}.jsonl") as member:
            if sum(1 for _ in member) != table["rows"]:
                raise ValueError(label)
    for sha256 in track(manifest["files"], "Checking the backup"):
        with archive.open(f"files/{sha256}") as member:
            if hashlib.file_digest(member, "sha256").hexdigest() != sha256:  # type: ignore[call-overload]
                raise ValueError(sha256)
    return manifest


def _newer(manifest: dict[str, Any]) -> Message:
    return msg(
        "backup.newer",
        "a newer ClusterVet ({version}) wrote this backup; upgrade first",
        version=manifest["version"],
    )


def _targets(executor: MigrationExecutor, manifest: dict[str, Any], path: Path) -> list[Any]:
    loader = executor.loader
    targets = [(app, name) for app, name in manifest["migrations"] if app in loader.migrated_apps]
    if any(target not in loader.graph.nodes for target in targets):
        raise InputError(_newer(manifest), file=str(path))
    absent = {app for app, _ in manifest["migrations"]} - loader.migrated_apps
    if any(
        table["rows"] and label.partition(".")[0] in absent
        for label, table in manifest["tables"].items()
    ):
        cause = msg(
            "backup.apps",
            "it holds records of {apps}; set the same single sign-on variables first",
            apps=sorted(absent),
        )
        raise InputError(cause, file=str(path))
    ahead = any(backwards for _, backwards in executor.migration_plan(targets))
    if ahead or _is_in_use():
        cause = msg(
            "backup.in_use",
            "the database {name} is in use; restore into a new home or an empty database",
            name=settings.DATABASES["default"]["NAME"],
        )
        raise InputError(cause)
    return targets


def _is_in_use() -> bool:
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table in set(_IN_USE).intersection(tables):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                return True
    if StoredFile._meta.db_table in tables:
        # A first start stores the shipped price files.
        shipped = [hashlib.sha256(p.read_bytes()).hexdigest() for p in SHIPPED_PRICES.iterdir()]
        return StoredFile.objects.exclude(sha256__in=shipped).exists()
    return False


def _indexes_on_lower(old_models: Iterable[Any]) -> Iterator[str]:
    """Old backups' tables have unique indexes on LOWER, which a later migration replaces.

    PostgreSQL's LOWER folds letters that SQLite's leaves alone, so it would refuse SQLite's rows.
    """
    for model in old_models:
        for constraint in model._meta.constraints:
            if Lower in map(type, getattr(constraint, "expressions", ())):
                yield constraint.name


def _load_rows(archive: zipfile.ZipFile, label: str, model: Any, columns: list[str]) -> None:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        # These are the migration's own copies of the fields, and the stored times must stand.
        field.auto_now = field.auto_now_add = False
    with archive.open(f"tables/{label}.jsonl") as member:
        while lines := list(islice(member, 1000)):
            model._base_manager.bulk_create(
                model(**{c: _value(fields[c], v) for c, v in zip(columns, row, strict=True)})
                for row in map(json.loads, lines)
            )


def _value(field: Any, stored: Any) -> Any:
    if stored is not None and isinstance(field, models.BinaryField):
        return bytes.fromhex(stored)
    return None if stored is None else field.to_python(stored)
