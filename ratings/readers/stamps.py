"""The time and host that dmesg, syslog or the journal put before a kernel message."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from clustervet.i18n.messages import msg
from ratings.readers.logs import Log, iso_time

_CLOCK = r"(?P<clock>\d\d:\d\d:\d\d)(?:[.,]\d{1,9})?"
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d|(?P<utc> UTC))?"
)
_NAMED = re.compile(
    rf"(?P<month>[^\W\d_]{{3,9}}|\d\d?[월月])\.? {{1,2}}(?P<day>\d\d?) {_CLOCK}"
    r"(?: (?P<year>\d{4})\b)?"
)
HUMAN_MINUTE = re.compile(r"\[(?P<month>[A-Z][a-z]{2}) ?(?P<day>\d\d?) (?P<clock>\d\d:\d\d)\]")
_EPOCH = re.compile(r'^(\d{10})\.\d{6} |"__REALTIME_TIMESTAMP" ?: ?"(\d{10})')
_UPTIME = re.compile(r"\[ {0,6}(\d{1,9}\.\d{3,9})\]|^\d{1,3},\d{1,12},(\d{1,15}),")
_HOST = re.compile(r'[\d\]ZC] ([A-Za-z0-9][\w.-]{0,99}) kernel:|"_HOSTNAME" ?: ?"([\w.-]{1,100})"')
_ENGLISH = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {name: number for number, name in enumerate(_ENGLISH.split(), 1)}
_LOCALES = "cs da de es fi fr hr hu id it nb nl pl pt ro ru sv tr uk"
# Any leap year serves to order dates that have no year.
_SOME_YEAR = 2000

_NO_YEAR = msg(
    "kernel.no_year",
    "The dates have no year. Supply the year in which the log begins (year) to get incidents.",
)
_NO_BOOT = msg(
    "kernel.no_boot",
    "The stamps are seconds of uptime. Supply the time at which the node booted (booted_at), or "
    "the output of dmesg --time-format iso, to get incidents.",
)
_OTHER_BOOT = msg(
    "kernel.other_boot",
    "The uptime stamps are from more than one boot, and only the first gives incidents. Supply "
    "each boot as a file of its own.",
)
_NO_STAMP = msg(
    "kernel.no_stamp",
    "Some faults have no time that can be read, and give no incidents. Supply the output of "
    "journalctl _TRANSPORT=kernel -o short-iso.",
)


class Stamp(NamedTuple):
    """`seconds` orders the lines of one log even where the true time cannot be known."""

    seconds: float = 0.0
    moment: datetime | None = None
    has_year: bool = True
    uptime: bool = False


def host_of(prefix: str) -> str:
    found = _HOST.search(prefix)
    name = (found[1] or found[2]) if found else ""
    return "" if name in ("localhost", "localhost.localdomain") else name


def stamp_of(prefix: str) -> Stamp | None:
    moment, has_year = None, True
    if found := _EPOCH.search(prefix):
        moment = datetime.fromtimestamp(int(found[1] or found[2]), UTC)
    elif found := _ISO.search(prefix):
        moment = iso_time(found[0].replace(" UTC", "Z"))
    elif (found := _NAMED.search(prefix)) and (month := _month(found["month"])):
        has_year = found["year"] is not None
        day = f"{found['year'] or _SOME_YEAR}-{month:02}-{int(found['day']):02}"
        moment = iso_time(f"{day}T{found['clock']}")
    elif (found := HUMAN_MINUTE.search(prefix)) and (month := _month(found["month"])):
        has_year = False
        moment = iso_time(f"{_SOME_YEAR}-{month:02}-{int(found['day']):02}T{found['clock']}")
    if moment:
        return Stamp(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), moment, has_year)
    if found := _UPTIME.search(prefix):
        return Stamp(float(found[1]) if found[1] else int(found[2]) / 1e6, uptime=True)
    return None


class Clock:
    """Turns one log's stamps into UTC, in the order of its lines."""

    def __init__(self, log: Log, first: Stamp | None) -> None:
        self._log = log
        self._first_month = first.moment.month if first and first.moment else 1
        self._boot: tuple[str, float] | None = None
        self._rebooted = False

    def place(self, stamp: Stamp | None, node: str) -> datetime | None:
        if stamp is None:
            self._log.lacks(_NO_STAMP)
            return None
        if stamp.moment is None:
            return self._since_boot(stamp.seconds, node)
        if stamp.has_year:
            return self._log.in_utc(stamp.moment)
        year = self._year(stamp.moment)
        if year is None:
            self._log.lacks(_NO_YEAR)
            # Asks for the zone too, if that is also missing.
            self._log.in_utc(stamp.moment)
            return None
        return self._log.in_utc(iso_time(f"{year}{stamp.moment.isoformat()[4:]}"))

    def _year(self, moment: datetime) -> int | None:
        hints = self._log.hints
        if hints.watched:
            start, end = (edge.astimezone(hints.zone or UTC) for edge in hints.watched)
            inside = [
                year
                for year in range(start.year, end.year + 1)
                if start.timetuple()[:5] <= (year, *moment.timetuple()[1:5]) < end.timetuple()[:5]
            ]
            if len(inside) == 1 and (hints.year is None or 0 <= inside[0] - hints.year <= 1):
                return inside[0]
        # A small step back is rotated logs joined out of order, and a large one is New Year.
        return hints.year and hints.year + (self._first_month - moment.month > 3)

    def _since_boot(self, seconds: float, node: str) -> datetime | None:
        first_node, latest = self._boot or (node, seconds)
        self._rebooted |= node == first_node and seconds < latest - 60
        if self._log.hints.booted_at and (self._rebooted or node != first_node):
            self._log.lacks(_OTHER_BOOT)
            return None
        self._boot = first_node, seconds
        return self._log.after(self._log.hints.booted_at, seconds, _NO_BOOT)


def _month(name: str) -> int | None:
    if name[0].isdecimal():
        return int(name[:-1])
    return _MONTHS.get(name.lower()) or _local_months().get(name.lower())


@cache
def _local_months() -> dict[str, int]:
    """Without the names that are another month in another language."""
    from babel.dates import get_month_names

    meanings = defaultdict(set)
    for locale in _LOCALES.split():
        for number, name in get_month_names("abbreviated", locale=locale).items():
            for spelling in (name.lower().rstrip("."), name.lower()[:3]):
                meanings[spelling].add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}
