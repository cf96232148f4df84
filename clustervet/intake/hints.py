"""What the person who supplied a file knows and the file does not say."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from clustervet.intake.cells import DateOrder
from clustervet.intake.hostlists import typed_hosts
from clustervet.provenance import Supplier
from clustervet.schema import Day, Name, PositiveCount, Typed

__all__ = ["Hints"]


@cache
def zone_names() -> tuple[str, ...]:
    """Kept, since listing them opens every zone's file."""
    return tuple(sorted(available_timezones()))


def _known_zone(name: str) -> str:
    if name not in zone_names():
        raise ValueError("should be a time zone such as UTC or Asia/Seoul")
    return name


def _host_list(text: str) -> str:
    typed_hosts(text)
    return text


def _listed(value: object) -> object:
    names = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return ", ".join(value) if names and isinstance(value, list) else value


def _origin(value: object) -> object:
    """Left to the schema, a bare 20260601 would be read as seconds since 1970."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    if not isinstance(value, datetime) or not 1990 <= value.year <= 2100:
        raise ValueError("should be a time such as 2026-12-01T09:30:00")
    return value


def _edge(value: object) -> object:
    _origin(value)
    return value


_Origin = Annotated[datetime, BeforeValidator(_origin)]
_Edge = Annotated[date | datetime, BeforeValidator(_edge)]


@dataclass(frozen=True, kw_only=True)
class Hints(Typed):
    """From the upload form, from flags or from `evidence.toml`."""

    #: Who ran the test or obtained the document. Unstated, a bid's file is the provider's.
    supplied_by: Supplier | None = None
    #: The ids of the answers that its supplier has seen a document bear out, with commas between.
    supports: Annotated[str, BeforeValidator(_listed), Field(max_length=5000)] | None = None
    tested_on: Day | None = None
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    date_order: DateOrder | None = None
    node: Name | None = None
    #: The nodes that took part in a test, or that a log watched.
    nodes: PositiveCount | None = None
    #: Which nodes a log watched, as in `gpu-[01-32]`. It gives their number too.
    watched_nodes: Annotated[str, AfterValidator(_host_list)] | None = None
    watched_from: _Edge | None = None
    #: The first moment not watched: 2026-12-01 for a log of November.
    watched_to: _Edge | None = None
    window_chosen_by: Supplier | None = None
    #: The year in which a log begins, where its dates have none.
    year: Annotated[int, Field(ge=1990, le=2100)] | None = None
    #: What uptime stamps count from.
    booted_at: _Origin | None = None
    #: When a log was taken. Relative ages, such as "18m", count back from it.
    captured_at: _Origin | None = None
    #: Day zero of a fault trace.
    trace_starts_at: _Origin | None = None
    storage_tier: Name | None = None
    via_reseller: bool = False

    def __post_init__(self) -> None:
        if (self.watched_from is None) != (self.watched_to is None):
            raise ValueError("watched_from and watched_to should be given together")
        if self.watched and self.watched[0] >= self.watched[1]:
            raise ValueError("watched_to should be after watched_from")
        if self.nodes and (named := len(self.watched_names)) and named != self.nodes:
            raise ValueError(f"nodes is {self.nodes}, but watched_nodes names {named}")

    @property
    def watched_names(self) -> tuple[str, ...]:
        return typed_hosts(self.watched_nodes or "")

    @property
    def fleet_size(self) -> int | None:
        return self.nodes or len(self.watched_names) or None

    @property
    def zone(self) -> tzinfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    @property
    def watched(self) -> tuple[datetime, datetime] | None:
        if self.watched_from is None or self.watched_to is None:
            return None
        return self._in_utc(self.watched_from), self._in_utc(self.watched_to)

    def _in_utc(self, when: date) -> datetime:
        moment = when if isinstance(when, datetime) else datetime.combine(when, time())
        return moment.replace(tzinfo=moment.tzinfo or self.zone or UTC).astimezone(UTC)
