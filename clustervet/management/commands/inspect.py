"""`clustervet inspect`: what the readers make of some files."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clustervet.errors import InputError, Problem
from clustervet.i18n.messages import msg
from clustervet.intake.batches import files_at, open_batch
from clustervet.intake.flags import add_hint_flags, hints_from_flags
from clustervet.intake.folders import decoded_name
from clustervet.intake.hints import Hints
from clustervet.intake.manifests import CONTACT_LOST
from clustervet.intake.reading import Reading
from clustervet.intake.registry import read_file
from clustervet.management.base import Command as BaseCommand
from clustervet.progress import track


@dataclass
class _Contents:
    """Of one argument: each reading with its file's name, and what else there is to say."""

    readings: list[tuple[str, Reading]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class Command(BaseCommand):
    help = "Show what ClusterVet reads from each file, folder or archive, storing nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", help="a file, folder or archive")
        parser.add_argument(
            "--json", action="store_true", help="print a line of JSON for each FILE"
        )
        add_hint_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        hints = hints_from_flags(options)
        refused = False
        for argument in track(options["files"], "Reading the files"):
            name = decoded_name(os.fsencode(argument)) if not argument.isprintable() else argument
            try:
                contents = _contents(Path(argument), name, hints)
            except InputError as error:
                refused = True
                if options["json"]:
                    self.write_json({"file": name, "error": str(error)})
                else:
                    self.stderr.write(str(error))
                continue
            if options["json"]:
                self.write_json(_line(name, contents))
                continue
            for file, reading in contents.readings:
                self.stdout.write("\n".join(_described(file, reading)))
            for remark in contents.remarks:
                self.stdout.write(f"Warning: {remark}")
        if refused:
            sys.exit(2)


def _contents(path: Path, name: str, hints: Hints) -> _Contents:
    contents = _Contents()
    problems: list[Problem] = []
    try:
        files, skipped = files_at([path]) if path.is_dir() else ([(name, path)], [])
    except OSError as error:
        cause = msg("folder.unreadable", "cannot be read: {reason}", reason=error.strerror)
        raise InputError(cause, file=name) from None
    with open_batch(files, hints) as batch:
        for file in track(batch.files, "Reading the files"):
            if file.fault:
                problems.append(Problem(file.fault, file.name))
                continue
            flags = file.flags or ()
            try:
                stops = file.cut_off or CONTACT_LOST in flags
                for each in read_file(file.path, file.hints, name=file.name, cut_off=stops):
                    reading = each.cut_off() if file.cut_off else each
                    contents.readings.append((file.name, reading.flagged(flags)))
            except InputError as error:
                problems += error.problems
    if not contents.readings:
        nothing = Problem(msg("intake.no_files", "there are no files to read"), name)
        raise InputError.of(problems or [nothing])
    contents.remarks = [str(remark) for remark in (*problems, *skipped, *batch.notes)]
    return contents


def _line(name: str, contents: _Contents) -> dict[str, Any]:
    parts = [{"file": file, **_part(reading)} for file, reading in contents.readings]
    line = parts[0] | {"file": name, "warnings": parts[0]["warnings"] + contents.remarks}
    return line | {"parts": parts} if len(parts) > 1 or parts[0]["file"] != name else line


def _part(reading: Reading) -> dict[str, Any]:
    return {
        "format": reading.format,
        "summary": reading.summary,
        "warnings": [str(warning) for warning in reading.warnings],
        "complete": reading.complete,
    }


def _described(name: str, reading: Reading) -> Iterator[str]:
    yield f"{name}: {reading.format}" + ("" if reading.complete else " (incomplete)")
    width = max(map(len, reading.summary), default=0)
    for key, value in reading.summary.items():
        yield f"  {key:<{width}}  {_shown(value)}"
    for warning in reading.warnings:
        yield f"  Warning: {warning}"


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.3f}".rstrip("0").rstrip(".")
    if isinstance(value, dict):
        value = [f"{key}: {_shown(item)}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value)) or "none"
    return str(value)
