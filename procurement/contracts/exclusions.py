"""Which incidents count as downtime under a contract's SLA, and why the others do not."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from clustervet.messages import Message, msg
from pricing.terms import Sla
from procurement.risks.availability import downtimes
from ratings.records import FaultKind, Incident

_UNREACHABLE = re.compile(
    r"(?i)not responding|unreachable|unresponsive|not ?ready|connectivity|offline|power|reboot"
    r"|kernel panic|node down|network outage"
)
_FABRIC = re.compile(r"(?i)infiniband|\bib\b|roce|fabric|link (?:flap|down)|\bswitch|cable|\bhca")
_INSIDE_THE_NODE = re.compile(r"(?i)nvlink|nvswitch|xid|gpu")
_HARDWARE = re.compile(
    r"(?i)\b(?:xid|gpu|hbm|ecc|memory|nvlink|hardware|pcie|cool|fan\b|nic\b|disk)[a-z]*"
)
#: An exclusion that names one part covers that part's faults, and not all hardware's.
_PARTS = {
    "infiniband": _FABRIC,
    "fabric": _FABRIC,
    "nvlink": re.compile(r"(?i)nvlink|nvswitch"),
    "xid": re.compile(r"(?i)\bxid"),
    "gpu": re.compile(r"(?i)\b(?:xid|gpu|hbm|ecc|nvlink)"),
}
#: Such an exclusion turns on who was at fault, or on which error, and a part's name shows neither.
_NARROWED = re.compile(r"(?i)customer|tenant|buyer|client|\buser|misuse|고객|xids?\W*\d")
_MAINTENANCE = re.compile(
    r"(?i)^(?!.*un(?:planned|scheduled)).*(?:maintenance|planned|scheduled|점검)"
)
_ALWAYS = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


def exclusions(
    incidents: Sequence[Incident], sla: Sla, hardware_words: Sequence[str]
) -> Iterator[Message | None]:
    """For each incident, the reason that it does not count, or None if it does."""
    reasons = [_by_kind(each, sla) or _by_cause(each, sla, hardware_words) for each in incidents]
    counted = [each for each, reason in zip(incidents, reasons, strict=True) if reason is None]
    # An outage is judged whole: neither the month's end nor a second report cuts it short.
    long_enough = [
        stretch
        for stretch in downtimes(counted, *_ALWAYS)
        if stretch.hours * 60 >= (sla.shortest_outage_minutes or 0)
    ]
    for incident, reason in zip(incidents, reasons, strict=True):
        too_short = reason is None and sla.shortest_outage_minutes
        if too_short and not any(
            each.node == incident.node and each.start <= incident.occurred_at <= each.end
            for each in long_enough
        ):
            yield msg(
                "exclusion.short",
                "It was shorter than the {minutes:g} min from which the SLA counts.",
                minutes=sla.shortest_outage_minutes,
            )
        else:
            yield reason


def is_fault(incident: Incident) -> bool:
    """A table with no column for the kind may still give maintenance as the cause."""
    planned = _MAINTENANCE.search(incident.cause)
    return incident.kind is FaultKind.NODE and not incident.injected and not planned


def rests_on_words(reason: Message | None) -> bool:
    codes = ("clause", "planned", "reachable", "fabric")
    return reason is not None and reason.code.removeprefix("exclusion.") in codes


def _by_kind(incident: Incident, sla: Sla) -> Message | None:
    if incident.injected:
        return msg("exclusion.injected", "It was injected as a test.")
    if incident.kind is FaultKind.APPLICATION:
        return msg("exclusion.application", "It was an application's error; the node stayed up.")
    if not incident.shows_downtime:
        return msg("exclusion.untimed", "No record shows whether, or how long, the node was out.")
    text = next(filter(_MAINTENANCE.search, sla.exclusions or ()), None)
    if text and incident.kind is FaultKind.PLANNED:
        return msg(
            "exclusion.planned",
            "It is recorded as planned work, which was matched to the SLA's exclusion “{text}”.",
            text=text,
        )
    return None


def _by_cause(incident: Incident, sla: Sla, hardware_words: Sequence[str]) -> Message | None:
    cause = incident.cause
    for text in sla.exclusions or ():
        if words := _matching_words(text, cause, hardware_words):
            return msg(
                "exclusion.clause",
                "“{words}” in its cause was matched to the SLA's exclusion “{text}”.",
                words=words,
                text=text,
            )
    if incident.kind is not FaultKind.NODE:
        return None
    if sla.down_means == "connectivity" and not _UNREACHABLE.search(cause):
        return msg(
            "exclusion.reachable",
            "The SLA counts only lost connectivity, and the cause has no word for that, such as "
            "“unreachable”, “not responding” or “power”.",
        )
    fabric = _FABRIC.search(cause)
    if sla.down_means == "gpu-fault" and fabric and not _INSIDE_THE_NODE.search(cause):
        return msg(
            "exclusion.fabric",
            "“{words}” in its cause was taken for a fault of the network between nodes, which the "
            "SLA does not count.",
            words=fabric[0],
        )
    return None


def _matching_words(exclusion: str, cause: str, hardware_words: Sequence[str]) -> str | None:
    # Whole words, or "scheduled maintenance" would be found in "unscheduled maintenance".
    patterns = [re.compile(rf"(?ai)(?<![\w-]){re.escape(exclusion)}(?!\w)")]
    if not _NARROWED.search(exclusion) and not _MAINTENANCE.search(exclusion):
        named = [word for word in hardware_words if word in exclusion.casefold()]
        patterns += [_PARTS[word] for word in named if word in _PARTS] or [_HARDWARE] * bool(named)
    return next((found[0] for each in patterns if (found := each.search(cause))), None)
