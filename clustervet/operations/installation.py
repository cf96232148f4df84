"""Brings an installation's database up to date before a command uses it."""

from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.commands import migrate as django_migrate
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.dispatch import Signal

from clustervet.collector import collector_paused
from clustervet.progress import step

#: Sent once the tables are current, for apps that load shipped records.
migrated = Signal()


def migrate() -> None:
    with step("Preparing the database"):
        if _create_tables():
            with collector_paused():
                emit_post_migrate_signal(0, False, connection.alias)
        elif plan := _pending():
            command: Any = django_migrate.Command()
            with counting_migrations(plan) as command.migration_progress_callback:
                call_command(command, verbosity=0, skip_checks=True)
        migrated.send(None)


def _create_tables() -> bool:
    """An empty SQLite file gets today's tables at once, in a tenth of the migrations' time."""
    if connection.vendor != "sqlite" or connection.introspection.table_names():
        return False
    executor = MigrationExecutor(connection)
    on_disk = executor.loader.disk_migrations
    replaced = (key for migration in on_disk.values() for key in migration.replaces)
    record: Any = executor.recorder.Migration
    with connection.schema_editor() as editor:
        # Another first start may have taken the lock before this one.
        if connection.introspection.table_names():
            return False
        for model in [*apps.get_models(), record]:
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        executor.recorder.migration_qs.bulk_create(
            record(app=app, name=name) for app, name in sorted({*on_disk, *replaced})
        )
    return True


@contextmanager
def counting_migrations(plan: Sized) -> Iterator[Callable[..., None]]:
    """A callback for Django's executor, which shows how far it is."""
    with step("Updating the database", len(plan)) as applying:

        def count(action: str, *_: object) -> None:
            applying.done += action == "apply_success"

        yield count


def is_migrated() -> bool:
    return not _pending()


def _pending() -> list[tuple[Migration, bool]]:
    executor = MigrationExecutor(connection)
    return executor.migration_plan(executor.loader.graph.leaf_nodes())
