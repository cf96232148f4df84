"""`clustervet inspect`: what the readers make of some files."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clustervet import schema
from clustervet.commands import Command as BaseCommand
from clustervet.errors import InputError, Problem
from clustervet.intake.hints import Hints
from clustervet.intake.reading import Reading
from clustervet.intake.registry import read_file

_HINTS = {
    "tested_on": ("DATE", "the day of the test"),
    "timezone": ("ZONE", "the zone of times that have no offset, such as Asia/Seoul"),
    "date_order": ("ORDER", "day-first or month-first, for dates such as 03/04/2026"),
    "node": ("NAME", "the node that the file came from"),
    "nodes": ("N", "how many nodes took part in the test, or were watched"),
    "watched_from": ("TIME", "the start of the period that a log watched"),
    "watched_to": ("TIME", "the first moment after that period"),
    "window_chosen_by": ("WHO", "who chose that period: buyer, analyst or provider"),
    "storage_tier": ("NAME", "the storage that was tested"),
}


class Command(BaseCommand):
    help = "Show what ClusterVet reads from each file, storing nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument(
            "--json", action="store_true", help="print a line of JSON for each file"
        )
        hints = parser.add_argument_group("what the files do not say themselves")
        for name, (metavar, purpose) in _HINTS.items():
            hints.add_argument(_flag(name), metavar=metavar, help=purpose)

    def handle(self, *args: Any, **options: Any) -> None:
        hints = _hints(options)
        refused = False
        for name in options["files"]:
            try:
                readings = read_file(Path(name), hints, name=name)
            except InputError as error:
                refused = True
                if options["json"]:
                    self.write_json({"file": name, "error": str(error)})
                else:
                    self.stderr.write(str(error))
                continue
            if options["json"]:
                parts = [_part(reading) for reading in readings]
                several = {"parts": parts} if len(parts) > 1 else {}
                self.write_json({"file": name, **parts[0], **several})
            else:
                for reading in readings:
                    self.stdout.write("\n".join(_described(name, reading)))
        if refused:
            sys.exit(2)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _hints(options: dict[str, Any]) -> Hints:
    given = {name: options[name] for name in _HINTS if options[name] is not None}
    try:
        return schema.load(Hints, given)
    except InputError as error:
        problems = [
            Problem(problem.cause, place=problem.place and _flag(problem.place.split(".")[0]))
            for problem in error.problems
        ]
        raise InputError.of(problems) from None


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
