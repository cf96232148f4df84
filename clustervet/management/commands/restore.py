from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clustervet.management import base
from clustervet.operations.backups import restore_backup


class Command(base.Command):
    help = "Load a backup into a new installation, on SQLite or PostgreSQL, and migrate it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a ZIP that `backup` wrote")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        carried = restore_backup(file)
        self.stdout.write(
            f"Restored {carried.rows:,} rows and {carried.files:,} files from {file}."
        )
