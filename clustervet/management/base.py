"""What every `clustervet` command shares: bad input exits with 2, never with a traceback."""

import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from django.core.management.base import BaseCommand, CommandError, OutputWrapper

from clustervet.errors import InputError
from clustervet.files.store_faults import BucketError
from clustervet.management.progress_bar import bar_cleared, progress_bar
from clustervet.progress import step


class _BesideBar(OutputWrapper):
    def write(self, *args: Any, **options: Any) -> None:  # type: ignore[override]
        with bar_cleared():
            super().write(*args, **options)


class Command(BaseCommand):
    # System checks load every URL and view, which would slow each start for nothing.
    requires_system_checks: list[str] = []
    shows_progress = True
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def __init__(self) -> None:
        super().__init__()
        self.stdout, self.stderr = _BesideBar(sys.stdout), _BesideBar(sys.stderr)
        self.stderr.style_func = self.style.ERROR

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            with progress_bar() if self.shows_progress else nullcontext(), step("Working"):
                return super().execute(*args, **options)
        except InputError as error:
            raise _Error(str(error), returncode=2) from error
        except BucketError as error:
            raise _Error(str(error), returncode=1) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise _Error(f"{error.filename}: {error.strerror}", returncode=2) from error

    def write_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value, ensure_ascii=False, allow_nan=False))

    def write_table(self, rows: Sequence[Sequence[str]]) -> None:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())


# Django prints the class's name before the message.
_Error = type("Error", (CommandError,), {})
