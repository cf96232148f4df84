"""A monitored contract's running month, as the API gives it."""

from dataclasses import dataclass
from datetime import datetime

from clustervet.i18n.messages import Message
from clustervet.money import Money
from procurement.models import Contract
from procurement.services.live import live_month_or_cause, problem_of, silent_since
from procurement.services.monitors import monitor_of


@dataclass(frozen=True, kw_only=True)
class NodeOut:
    node: str
    since: datetime
    cause: str


@dataclass(frozen=True, kw_only=True)
class MonthSoFar:
    """Null means unknown."""

    #: The end of the last good data, which every figure is as of.
    as_of: datetime | None = None
    #: More should have come by now.
    stale: bool = False
    problem: Message | None = None
    availability_percent: float | None = None
    at_most_percent: float | None = None
    watched_percent: float | None = None
    #: The month's credit if nothing more goes wrong. Null until one is proved.
    credit_at_least: Money | None = None
    nodes_out: tuple[NodeOut, ...] | None = None
    nodes_unwatched: int | None = None


def month_so_far(contract: Contract) -> MonthSoFar:
    if (monitor := monitor_of(contract)) is None:
        return MonthSoFar()
    live, cause = live_month_or_cause(monitor)
    stale, problem = silent_since(monitor) is not None, cause or problem_of(monitor)
    if live is None:
        return MonthSoFar(stale=stale, problem=problem)
    out, charges = (each.entry.incident for each in live.out_now), live.at_best.charges
    return MonthSoFar(
        as_of=live.as_of,
        stale=stale,
        problem=problem,
        availability_percent=live.so_far.contract_percent,
        at_most_percent=live.so_far.at_most_percent,
        watched_percent=live.so_far.watched_percent,
        credit_at_least=charges.credit if charges and live.at_best.shortfalls else None,
        nodes_out=tuple(NodeOut(node=e.node, since=e.occurred_at, cause=e.cause) for e in out),
        nodes_unwatched=live.blind.count,
    )
