"""What the readers of logs share: placing times, the watched window, and saying what is missing."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.provenance import Source
from ratings.hardware.identity import count_nodes
from ratings.records import Event, EventKind, Incident, Measurement, Observed, Window
from ratings.reliability.events import join_events

_NO_ZONE = msg(
    "logs.no_zone",
    "The times name no zone. Supply the time zone (timezone) to get incidents from them.",
)
_ORIGIN_IN_UTC = msg(
    "logs.origin_in_utc",
    "The time that was supplied names no zone, and was taken as UTC. Supply the time zone "
    "(timezone) if that is wrong.",
)
_BAD_TIME = msg("logs.bad_time", "Records whose time could not be read give no incidents.")
_NO_WINDOW = msg(
    "logs.no_window",
    "This log gives no failure rate. Supply the number of nodes that it watched (nodes) and the "
    "period (watched_from and watched_to).",
)
_WINDOW_WITHHELD = msg(
    "logs.window_withheld",
    "This log gives no failure rate, because its records could not all be placed in time.",
)
_NOTHING_SHOWN = msg(
    "logs.nothing_shown",
    "No record with a known time lies in the period that is said to be watched.",
)
_MORE_NODES = msg("logs.more_nodes", "The log names more nodes than it is said to watch.")
_OUTSIDE = msg(
    "logs.outside_window",
    "Some incidents are outside the watched period, and do not count toward the failure rate.",
)


class Log:
    """One reading in the making."""

    def __init__(self, document: Document) -> None:
        self.hints = document.hints
        self.events: list[Event] = []
        #: Kept apart, so that they neither date the log nor count as something that it found.
        self.signs_of_life: list[Event] = []
        self.complete = True
        self._name = document.name
        self._warnings: dict[str, Message] = {}
        self._unplaced = False

    def warn(self, warning: Message) -> None:
        self._warnings.setdefault(warning.code, warning)

    def lacks(self, warning: Message) -> None:
        """A window over faults that were left out would make the fleet look better than it is."""
        self._unplaced = True
        self.warn(warning)

    def damaged(self, line: int) -> None:
        self.complete = False
        self.lacks(
            msg("logs.damaged", "The record at line {line} is cut off or damaged.", line=line)
        )

    def sources(self, *lines: int) -> tuple[Source, ...]:
        return tuple(Source(self._name, line=line) for line in lines)

    def add(self, kind: EventKind, at: datetime | None, *lines: int, **details: Any) -> None:
        if at is not None:
            self.events.append(Event(kind=kind, at=at, sources=self.sources(*lines), **details))

    def add_sign_of_life(self, at: datetime, line: int, **details: Any) -> None:
        sign = Event(kind=EventKind.ALIVE, at=at, sources=self.sources(line), **details)
        self.signs_of_life.append(sign)

    def in_utc(self, moment: datetime | None) -> datetime | None:
        """A time that the log printed."""
        if moment is None:
            self.lacks(_BAD_TIME)
        elif zone := moment.tzinfo or self.hints.zone:
            return moment.replace(tzinfo=zone).astimezone(UTC)
        else:
            self.lacks(_NO_ZONE)
        return None

    def after(self, origin: datetime | None, seconds: float, missing: Message) -> datetime | None:
        """A time that the log counts from an origin, which its supplier has to give."""
        if origin is None:
            self.lacks(missing)
            return None
        zone = origin.tzinfo or self.hints.zone
        if zone is None:
            self.warn(_ORIGIN_IN_UTC)
        if abs(seconds) > 1e9:
            return self.in_utc(None)
        return origin.replace(tzinfo=zone or UTC).astimezone(UTC) + timedelta(seconds=seconds)

    def within(
        self, shown: Iterable[datetime | None], quiet: timedelta = timedelta(days=1)
    ) -> tuple[datetime, datetime] | None:
        """The stated period, less any silence at either end that is longer than `quiet`."""
        if (stated := self.hints.watched) is None:
            return None
        times = [*filter(None, shown), *(e.at for e in (*self.events, *self.signs_of_life))]
        if not times or max(times) < stated[0] or min(times) >= stated[1]:
            self.lacks(_NOTHING_SHOWN)
            return stated
        start = stated[0] if min(times) - quiet <= stated[0] else min(times)
        end = stated[1] if max(times) + quiet >= stated[1] else max(times) + timedelta(seconds=1)
        if (start, end) != stated:
            self.warn(
                msg(
                    "logs.shorter",
                    "The log's records run only from {first} to {last}, so it does not vouch for "
                    "the rest of the period.",
                    first=start.date(),
                    last=end.date(),
                )
            )
        return start, end

    def reading(
        self,
        name: str,
        summary: dict[str, Any],
        measurements: Iterable[Measurement],
        *,
        shows_downtime: bool,
        period: tuple[datetime, datetime] | None,
        incidents: Sequence[Incident] = (),
        nodes_heard: int | None = None,
    ) -> Reading:
        # For callers of `read_file` and for lists. A cluster's figures start from the events.
        incidents = incidents or join_events(self.events, period[1] if period else None)
        windows = self._windows(period, incidents, shows_downtime, nodes_heard)
        ends = [event.at for event in self.events] + [each.occurred_at for each in incidents]
        latest = windows[0].end if windows else max(ends, default=None)
        observed = Observed(tested_on=latest.date() if latest else None)
        return Reading(
            format=name,
            summary=summary,
            records=(
                observed,
                *measurements,
                *windows,
                *self.events,
                *self.signs_of_life,
                *incidents,
            ),
            warnings=tuple(self._warnings.values()),
            complete=self.complete,
        )

    def _windows(
        self,
        period: tuple[datetime, datetime] | None,
        incidents: Sequence[Incident],
        shows_downtime: bool,
        nodes_heard: int | None,
    ) -> tuple[Window, ...]:
        nodes = self.hints.fleet_size
        if not period or not nodes:
            self.warn(_NO_WINDOW)
            return ()
        if self._unplaced:
            self.warn(_WINDOW_WITHHELD)
            return ()
        if count_nodes(incident.node for incident in incidents) > nodes:
            self.warn(_MORE_NODES)
        if any(not period[0] <= incident.occurred_at < period[1] for incident in incidents):
            self.warn(_OUTSIDE)
        names = self.hints.watched_names
        if nodes_heard and nodes_heard < nodes:
            self.warn(
                msg(
                    "logs.fewer_nodes",
                    "The log holds the records of {heard:,} of the {nodes:,} nodes, and vouches "
                    "for no others.",
                    heard=nodes_heard,
                    nodes=nodes,
                )
            )
            nodes, names = nodes_heard, ()
        window = Window(
            start=period[0],
            end=period[1],
            nodes=nodes,
            names=names,
            chosen_by=self.hints.window_chosen_by or "provider",
            shows_downtime=shows_downtime,
            sources=self.sources(1),
        )
        return (window,)


def iso_time(text: object) -> datetime | None:
    """A date with a time of day, in a year that a log could have."""
    if not isinstance(text, str) or len(text) < 16:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if 1990 <= moment.year <= 2100 else None


def plain(text: object, length: int = 200) -> str:
    """Text from a log, fit to store: JSON can spell a NUL or half a character."""
    if not isinstance(text, str):
        return ""
    return "".join(c if c.isprintable() else " " for c in text[:length]).strip()
