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
_HARDWARE = re.compile(r"(?i)xid|gpu|hbm|ecc|memory|nvlink|hardware|pcie|cool|fan\b|\bnic\b|disk")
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


def _by_kind(incident: Incident, sla: Sla) -> Message | None:
    if incident.injected:
        return msg("exclusion.injected", "It was injected as a test.")
    if incident.kind is FaultKind.APPLICATION:
        return msg("exclusion.application", "It was an application's error; the node stayed up.")
    if not incident.shows_downtime:
        return msg("exclusion.untimed", "No record shows whether, or how long, the node was out.")
    if incident.kind is FaultKind.PLANNED:
        return _clause(next(filter(_MAINTENANCE.search, sla.exclusions or ()), None))
    return None


def _by_cause(incident: Incident, sla: Sla, hardware_words: Sequence[str]) -> Message | None:
    cause = incident.cause
    for text in sla.exclusions or ():
        about_hardware = any(word in text.casefold() for word in hardware_words)
        if text.casefold() in cause.casefold() or (about_hardware and _HARDWARE.search(cause)):
            return _clause(text)
    if incident.kind is not FaultKind.NODE:
        return None
    if sla.down_means == "connectivity" and not _UNREACHABLE.search(cause):
        return msg(
            "exclusion.reachable",
            "The SLA counts only lost connectivity, and the recorded cause does not show that.",
        )
    if (
        sla.down_means == "gpu-fault"
        and _FABRIC.search(cause)
        and not _INSIDE_THE_NODE.search(cause)
    ):
        return msg(
            "exclusion.fabric", "The SLA does not count faults of the network between nodes."
        )
    return None


def _clause(text: str | None) -> Message | None:
    return msg("exclusion.clause", "The SLA excludes “{text}”.", text=text) if text else None
