from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from clustervet.management import base
from clustervet.operations.backups import write_backup


class Command(base.Command):
    help = "Write the database and every stored file to one ZIP. The site may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="the ZIP to write")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        carried = write_backup(file)
        self.stdout.write(f"Wrote {carried.rows:,} rows and {carried.files:,} files to {file}.")
