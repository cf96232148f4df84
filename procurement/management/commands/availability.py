"""`clustervet availability`: three measures of uptime from a table of incidents."""

from argparse import ArgumentParser, ArgumentTypeError
from datetime import date, datetime
from pathlib import Path
from typing import Any

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.flags import add_date_order_flag
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from clustervet.management.base import Command as BaseCommand
from procurement.risks.availability import Availability, Fleet, measure_availability
from ratings.records import Incident, Window


class Command(BaseCommand):
    help = "Calculate availability by GPU-hours, by the rack rule and by whether a job can run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, help="a table of incidents, as CSV or XLSX")
        add("--nodes", type=_count, required=True, help="nodes in the fleet")
        add("--from", dest="start", type=_moment, required=True, help="start, as in 2026-11-01")
        add("--to", dest="end", type=_moment, required=True, help="the first moment not counted")
        add("--gpus-per-node", type=_count, default=8, help="default: 8")
        add("--nodes-per-rack", type=_count, help="needed for the rack rule; 18 on NVL72")
        add(
            "--rack-down-nodes",
            type=_count,
            default=Fleet.rack_down_nodes,
            help="nodes that down a rack; default: %(default)s",
        )
        add("--job-gpus", type=_count, help="size of the job that must be schedulable")
        add("--block-gpus", type=_count, help="GPUs that must share a rack; default: one node's")
        add("--timezone", help="as in Asia/Seoul; --from and --to are otherwise in UTC")
        add_date_order_flag(parser)
        add("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        fleet = Fleet(**{name: options[name] for name in Fleet.__dataclass_fields__})
        _check_sizes(fleet)
        hints = _hints(options)
        assert hints.watched is not None
        path = options["file"]
        incidents, warnings = _read_incidents(path, hints)
        try:
            result = measure_availability(incidents, fleet, *hints.watched)
        except InputError as error:
            raise InputError(error.problems[0].cause, file=str(path)) from None
        notes = [str(note) for note in (*warnings, *result.notes)]
        if options["json"]:
            figures = {key: value for key, value in vars(result).items() if key != "notes"}
            self.write_json({**figures, "warnings": notes})
            return
        self.stdout.write(_report(result, fleet, *hints.watched))
        for note in notes:
            self.stderr.write(f"Warning: {note}")


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10**7:
        raise ArgumentTypeError(f"should be a whole number from 1 to 10,000,000, but is {text!r}")
    return int(text)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or not date(1990, 1, 1) <= moment.date() <= date(2100, 1, 1):
        raise ArgumentTypeError(f"should be a date such as 2026-11-01, but is {text!r}")
    return moment


def _check_sizes(fleet: Fleet) -> None:
    rack_gpus = min(fleet.nodes_per_rack or fleet.nodes, fleet.nodes) * fleet.gpus_per_node
    for flag, gpus, room in (
        ("--job-gpus", fleet.job_gpus, fleet.nodes * fleet.gpus_per_node),
        ("--block-gpus", fleet.block_gpus, rack_gpus),
    ):
        if gpus and gpus > room:
            cause = msg(
                "availability.too_large",
                "should be at most {room} with this fleet, but is {gpus}",
                room=room,
                gpus=gpus,
            )
            raise InputError(cause, place=flag)


def _hints(options: dict[str, Any]) -> Hints:
    given = {key: options[key] for key in ("nodes", "timezone", "date_order")}
    schema.load(Hints, given)
    try:
        return Hints(**given, watched_from=options["start"], watched_to=options["end"])
    except ValueError:
        raise InputError(msg("availability.to", "should be after --from"), place="--to") from None


def _read_incidents(path: Path, hints: Hints) -> tuple[list[Incident], list[Message]]:
    readings = read_file(path, hints, name=str(path))
    found = [record for reading in readings for record in reading.records]
    # A kernel log shows that a fault began, and never that it ended.
    records = [record for record in found if getattr(record, "shows_downtime", False)]
    # Any other file would hold no incidents, and so pass for a perfect month.
    if not any(isinstance(record, Incident | Window) for record in records):
        raise InputError(
            msg("availability.no_table", "this is not a table of incidents"), file=str(path)
        )
    warnings = [warning for reading in readings for warning in reading.warnings]
    return [record for record in records if isinstance(record, Incident)], warnings


def _report(result: Availability, fleet: Fleet, start: datetime, end: datetime) -> str:
    def percent(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.3f}%"

    rack_rule = f"a rack is down once {fleet.rack_down_nodes} of its nodes are"
    job = f"a {fleet.job_gpus or 0:,}-GPU job can be placed"
    rows = (
        (
            "GPU-hours",
            result.gpu_hours_percent,
            f"{result.down_node_hours:,.1f} of {result.watched_node_hours:,.0f} node-hours lost",
        ),
        (
            "Rack rule",
            result.rack_rule_percent,
            rack_rule if fleet.nodes_per_rack else "needs --nodes-per-rack",
        ),
        ("Schedulable", result.schedulable_percent, job if fleet.job_gpus else "needs --job-gpus"),
    )
    lines = [f"{name:<12}{percent(value):>9}   {meaning}" for name, value, meaning in rows]
    return "\n".join([f"From {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC", *lines])
