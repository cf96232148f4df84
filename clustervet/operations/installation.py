"""Brings an installation's database up to date before a command uses it."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.dispatch import Signal

#: Sent once the tables are current, for apps that load shipped records.
migrated = Signal()


def migrate() -> None:
    if settings.CLUSTERVET_SCRATCH or not is_migrated():
        call_command(
            "migrate", run_syncdb=settings.CLUSTERVET_SCRATCH, verbosity=0, skip_checks=True
        )
    migrated.send(None)


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
