"""Takes in a monitored contract's days, from a collector or by polling.

A day is sent again and again as it grows, and each sending replaces the last. Once whole, it is
kept as evidence and never asked for again, so nothing counts twice.
"""

import hashlib
import json
import zlib
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from clustervet.progress import track
from procurement.contracts.collected import (
    PROMETHEUS_FILE,
    SCHEDULER_FILE,
    Collected,
    prometheus_file,
    scheduler_file,
)
from procurement.contracts.period import midnight
from procurement.models import CollectedDay, Contract, Monitor
from procurement.services.contract_lock import check_stands, lock_contract, lock_standing
from procurement.services.monitor_jobs import queue_check
from ratings.hardware.geometry import gpus_per_node
from ratings.kit.collect import send_days
from ratings.kit.prometheus import Prometheus
from ratings.kit.web import PROBLEMS
from ratings.records import Event, EvidenceFile, FileStatus, Window
from ratings.services.evidence import add_evidence

#: Prometheus keeps 15 days unless told otherwise, and seldom more than this.
_LOOK_BACK = timedelta(days=92)
_EMPTY_DAYS_REST = timedelta(hours=6)
_LATELY = timedelta(hours=1)
#: Prometheus may have forgotten the beginning of a day that waited longer to be made whole.
PATIENCE = timedelta(days=2)

_Cited = TypeVar("_Cited", Event, Window)


@dataclass(frozen=True)
class Records:
    """What was read from one day's files."""

    files: tuple[EvidenceFile, ...] = ()
    events: tuple[Event, ...] = ()
    windows: tuple[Window, ...] = ()


def plan_for(monitor: Monitor) -> dict[str, Any]:
    """The days to ask for, oldest first, and the nodes whose records are wanted."""
    contract, now = monitor.contract, timezone.now()
    check_stands(contract)
    rows = {row.day: row for row in monitor.days.defer("draft", "records")}
    first, last = _days_in_reach(contract)
    days = []
    for day in (first + timedelta(n) for n in range((last - first).days + 1)):
        start, end = _bounds(contract, day)
        row = rows.get(day)
        whole = row and row.start <= start and end <= row.until
        # Until something has come, the source may be the wrong one, and about to be put right.
        empty = row and row.until == row.start and end < row.received_at and monitor.data_until
        if not (whole or (row and empty and now < row.received_at + _EMPTY_DAYS_REST)):
            edges = {"start": int(start.timestamp()), "end": int(min(end, now).timestamp())}
            days.append({"day": day.isoformat(), **edges})
    return {"contract": contract.title, "days": days, "nodes": _expected_nodes(monitor)}


def _days_in_reach(contract: Contract) -> tuple[date, date]:
    today = contract.today()
    return max(contract.baseline.cost.starts_on, today - _LOOK_BACK), min(today, contract.last_day)


def _bounds(contract: Contract, day: date) -> tuple[datetime, datetime]:
    zone = ZoneInfo(contract.timezone)
    return midnight(day, zone), midnight(day + timedelta(1), zone)


def _expected_nodes(monitor: Monitor) -> list[str]:
    tranches = monitor.contract.tranches.filter(dropped=False)
    return sorted({*monitor.nodes, *(name for each in tranches for name in each.node_names)})


def note_problem(monitor: Monitor, problem: str) -> None:
    """The last good data stay as they are."""
    if problem not in PROBLEMS:
        raise InputError(msg("collect.problem", "is not one that is known"), place="problem")
    Monitor.unscoped.filter(pk=monitor.pk).update(problem=problem)
    monitor.problem = problem


def receive(monitor: Monitor, sent: Collected) -> None:
    contract, now = monitor.contract, timezone.now()
    first, last = _days_in_reach(contract)
    if not first - timedelta(1) <= sent.day <= last:
        raise InputError(msg("collect.day", "is not a day that was asked for"), place="day")
    start, end = _bounds(contract, sent.day)
    until = datetime.fromtimestamp(sent.until, UTC)
    if not start < until <= min(end, now):
        cause = msg("collect.until", "is outside the day, or still to come")
        raise InputError(cause, place="until")
    files = _files_of(monitor, sent, start, end)
    records = _read(files, sent.day, start, until)
    seen = {name for window in records.windows for name in window.names}
    with transaction.atomic():
        lock_standing(contract)
        monitor.refresh_from_db(fields=["data_until", "nodes"])
        row, _ = monitor.days.get_or_create(day=sent.day, defaults={"start": start, "until": start})
        # Polling has no scheduler's records, so it gives way to a collector that runs too.
        held = len(row.records.get("files", ())) if row.draft else 0
        poorer, richer = 0 < len(files) < held, 0 < held < len(files)
        if poorer and now - row.received_at < _LATELY:
            return
        if poorer or (row.draft and now - row.received_at > PATIENCE):
            keep_draft(row)
        row.received_at = now
        if files and (row.until < until or (richer and row.until == until) or row.start != start):
            row.start, row.until, row.records = start, until, schema.dump(records, brief=True)
            row.draft = zlib.compress(json.dumps(files).encode(), 1)
            monitor.data_until = max(until, monitor.data_until or until)
            monitor.nodes = sorted({*monitor.nodes, *seen})
        row.save()
        if row.draft and row.until == end:
            keep_draft(row)
        if now - until < _LATELY:
            monitor.problem = "" if seen else "empty"
        monitor.save(update_fields=["data_until", "nodes", "problem"])
        # Half-way through catching up, a node that has long been back would seem out or blind.
        if sent.day >= last and not monitor.address:
            queue_check(monitor)


def _files_of(monitor: Monitor, sent: Collected, start: datetime, end: datetime) -> dict[str, str]:
    """None at all for a day of which nothing is known, so that it is asked for again."""
    nodes, node_gpus = _expected_nodes(monitor), _node_gpus(monitor.contract, sent.day)
    files, records = {}, scheduler_file(sent, start)
    # With no GPU listed or on record, a scheduler's login nodes would pass for the fleet.
    if any(each.result for each in (sent.answers if nodes else sent.answers[:1])):
        text = prometheus_file(sent, start, gpus_per_node=node_gpus, nodes=nodes)
        files[f"{PROMETHEUS_FILE}{sent.day}.json"] = text
    # A Prometheus that has a later day is the right one, and was down or has forgotten this one.
    lost = monitor.data_until and end < monitor.data_until
    if records and (files or (lost and (sent.kubernetes or "\n" in sent.slurm.strip()))):
        files[f"{SCHEDULER_FILE}{sent.day}.{'txt' if sent.slurm else 'json'}"] = records
    return files


def _node_gpus(contract: Contract, day: date) -> int:
    return gpus_per_node(contract.terms_on(day).inputs.bid.cluster)


def _hints(name: str, start: datetime, until: datetime) -> Hints:
    """The scheduler's file gives no number of nodes, so it makes no blind hour a watched one."""
    hints = Hints(supplied_by="buyer", window_chosen_by="buyer", timezone="UTC")
    # A stated period would hold a Kubernetes node out to its end, if its return was missed.
    return replace(hints, watched_from=start, watched_to=until) if ".txt" in name else hints


def _read(files: dict[str, str], day: date, start: datetime, until: datetime) -> Records:
    found = Records()
    with TemporaryDirectory() as folder:
        for name, text in files.items():
            content, path = _encoded(text), Path(folder, "file")
            path.write_bytes(content)
            readings = read_file(path, _hints(name, start, until), name=name)
            file = EvidenceFile(
                name=name,
                sha256=hashlib.sha256(content).hexdigest(),
                status=FileStatus.READ,
                tested_on=day,
                formats=tuple(each.format for each in readings),
                notes=tuple(note for each in readings for note in each.warnings),
            )
            records = [record for each in readings for record in each.records]
            found = Records(
                (*found.files, file),
                (*found.events, *(_cited(r, file) for r in records if isinstance(r, Event))),
                (*found.windows, *(_cited(r, file) for r in records if isinstance(r, Window))),
            )
    return found


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _cited(record: _Cited, file: EvidenceFile) -> _Cited:
    return replace(record, sources=tuple(file.source(each.line) for each in record.sources))


def keep_draft(row: CollectedDay) -> None:
    """Make evidence of the day as it stands. The contract's lock is held."""
    contract = row.monitor.contract
    for name, text in json.loads(zlib.decompress(row.draft)).items():
        receipt = add_evidence(
            contract.fleet,
            _encoded(text),
            name=name,
            hints=replace(_hints(name, row.start, row.until), tested_on=row.day),
            owner=contract.owner,
            again="moved",
        )
        row.evidence_ids = sorted({*row.evidence_ids, receipt.evidence.pk})
    row.draft = b""
    row.save()


@transaction.atomic
def keep_abandoned_days(monitor: Monitor) -> None:
    """A collector that stopped in the middle of a day still saw its first hours."""
    lock_contract(monitor.contract)
    for row in monitor.days.filter(received_at__lt=timezone.now() - PATIENCE).exclude(draft=b""):
        keep_draft(row)


def poll(monitor: Monitor) -> None:
    credentials = Path(monitor.credentials_file) if monitor.credentials_file else None
    source = Prometheus(monitor.address, credentials, monitor.match, monitor.step_seconds)

    def send(day: dict[str, Any], found: dict[str, Any]) -> None:
        receive(monitor, schema.load(Collected, {"day": day["day"], **found}))

    try:
        problem = send_days(source, track(plan_for(monitor)["days"], "Asking Prometheus"), send)
    except InputError:
        problem = "other"
    if problem:
        note_problem(monitor, problem)
