"""How long the provider took to notice each fault and to put it right, against its promises."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean

from clustervet.i18n.messages import Message, msg
from pricing.terms import Sla
from procurement.contracts.statement import Response
from ratings.readers.prometheus import STEP_NOTE
from ratings.records import EvidenceFile, Incident
from ratings.reliability.outages import Outage

_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Timing:
    outage: Outage
    #: None where the stage has not come, or is not on record.
    minutes: float | None
    late: bool


@dataclass(frozen=True)
class Promise:
    title: Message
    minutes: float | None
    timings: tuple[Timing, ...]

    @property
    def response(self) -> Response:
        times = [each.minutes for each in self.timings if each.minutes is not None]
        late = sum(each.late for each in self.timings)
        return Response(
            title=self.title,
            promised_minutes=self.minutes,
            faults_timed=len(times),
            mean_minutes=fmean(times) if times else None,
            worst_minutes=max(times, default=None),
            late=late if self.minutes is not None and (times or late) else None,
        )


def step_notes(files: Sequence[EvidenceFile]) -> dict[str, Message]:
    """What each file from monitoring says of its step, by its hash."""
    return {file.sha256: note for file in files for note in file.notes if note.code == STEP_NOTE}


def promises(
    faults: Sequence[Outage], sla: Sla, files: Sequence[EvidenceFile], end: datetime
) -> tuple[Promise, Promise]:
    """A node that is not back is late once it has been seen out for longer than the promise.

    A time that monitoring sampled is late only if it would be so with a whole step less.
    """
    steps = {
        file: float(str(note.params["seconds"])) / 60 for file, note in step_notes(files).items()
    }

    def exceeds(fault: Incident, at: datetime | None, promised: float | None) -> bool:
        minutes = _minutes(fault, at)
        if minutes is None or promised is None:
            return False
        doubt = max((steps.get(source.sha256, 0) for source in fault.sources), default=0)
        return minutes > promised and minutes - doubt >= promised

    def detection(outage: Outage) -> Timing:
        fault, promised = outage.incident, sla.detection_minutes
        missed = fault.detected_at is None and fault.detected_by in ("nobody", "customer")
        late = promised is not None and (missed or exceeds(fault, fault.detected_at, promised))
        return Timing(outage, _minutes(fault, fault.detected_at), late)

    replace_in = None if sla.replacement_hours is None else sla.replacement_hours * 60

    def replacement(outage: Outage) -> Timing:
        fault = outage.incident
        seen_out = min(outage.down_until, end) if fault.shows_downtime else None
        late = exceeds(fault, fault.recovered_at or seen_out, replace_in)
        return Timing(outage, _minutes(fault, fault.recovered_at), late)

    return (
        Promise(
            msg("statement.detection", "Time to detect a fault"),
            sla.detection_minutes,
            tuple(map(detection, faults)),
        ),
        Promise(
            msg("statement.replacement", "Time until a working node was back"),
            replace_in,
            tuple(map(replacement, faults)),
        ),
    )


def _minutes(fault: Incident, at: datetime | None) -> float | None:
    return (at - fault.occurred_at) / _MINUTE if at else None
