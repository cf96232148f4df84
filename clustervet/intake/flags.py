"""The command-line flags for what files do not say themselves."""

from argparse import ArgumentParser
from typing import Any

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.intake.cells import DATE_ORDERS
from clustervet.intake.hints import Hints

_HINTS = {
    "supplied_by": ("WHO", "who ran the test or obtained the file: buyer, analyst or provider"),
    "supports": ("IDS", "the answers that you have seen a document bear out, as in attestation"),
    "tested_on": ("DATE", "the day of the test"),
    "timezone": ("ZONE", "the zone of times that have no offset, such as Asia/Seoul"),
    "date_order": ("ORDER", "day-first, month-first or year-first, for dates such as 03/04/26"),
    "year": ("YEAR", "the year in which a log begins, where its dates have none"),
    "watched_nodes": ("NAMES", "which nodes a log watched, as in gpu-[01-32]"),
    "booted_at": ("TIME", "what a kernel log's uptime stamps count from"),
    "captured_at": ("TIME", "when Kubernetes events with ages such as 18m were listed"),
    "trace_starts_at": ("TIME", "day zero of a fault trace"),
    "node": ("NAME", "the node that the file came from"),
    "nodes": ("N", "how many nodes took part in the test, or were watched"),
    "watched_from": ("TIME", "the start of the period that a log watched"),
    "watched_to": ("TIME", "the first moment after that period"),
    "window_chosen_by": ("WHO", "who chose that period: buyer, analyst or provider"),
    "storage_tier": ("NAME", "the storage that was tested"),
}


def add_hint_flags(parser: ArgumentParser) -> None:
    hints = parser.add_argument_group("what the files do not say themselves")
    for name, (metavar, purpose) in _HINTS.items():
        hints.add_argument(_flag(name), metavar=metavar, help=purpose)
    hints.add_argument("--via-reseller", action="store_true", help="tested through a reseller")


def add_date_order_flag(parser: ArgumentParser) -> None:
    """For a command that takes few of the other hints."""
    metavar, purpose = _HINTS["date_order"]
    parser.add_argument("--date-order", choices=DATE_ORDERS, metavar=metavar, help=purpose)


def hints_from_flags(options: dict[str, Any]) -> Hints:
    given = {name: options[name] for name in _HINTS if options[name] is not None}
    if not given:
        # Building a validator would be a tenth of a small file's `inspect`.
        return Hints(via_reseller=options["via_reseller"])
    try:
        return schema.load(Hints, given | {"via_reseller": options["via_reseller"]})
    except InputError as error:
        problems = [
            Problem(problem.cause, place=problem.place and _flag(problem.place.split(".")[0]))
            for problem in error.problems
        ]
        raise InputError.of(problems) from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
