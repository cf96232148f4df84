"""Monitoring may show more nodes than are rented: spares, replaced ones, or another tenant's."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from clustervet.i18n.messages import Message, msg
from procurement.contracts.period import Period
from procurement.contracts.responses import step_notes
from procurement.contracts.statement import StatementInputs
from ratings.hardware.identity import NodeNames
from ratings.reliability.outages import Outage
from ratings.reliability.watched import Watched, watched_spans


class Surplus:
    def __init__(self, inputs: StatementInputs, period: Period) -> None:
        files = step_notes(inputs.logs.files)
        self._windows = [
            w for w in inputs.logs.windows if any(s.sha256 in files for s in w.sources)
        ]
        self._inputs, self._period = inputs, period
        self._serving: dict[object, frozenset[str]] = {}

    def spare(self, outages: Sequence[Outage]) -> list[Outage]:
        """Once as many other nodes work as are rented, an outage is open, and no longer claimed.

        The node may have been replaced, or never have been the contract's. Only a person knows.
        """
        period = self._period
        lasting = [
            each
            for each in outages
            if each.incident.occurred_at < period.end and period.start < each.down_until
        ]
        if not (lasting and self._windows):
            return list(outages)
        since = min(each.incident.occurred_at for each in lasting)
        spans = self._spans(since)
        shown = {name for each in self._windows for name in each.names}
        names = NodeNames(shown | {each.incident.node for each in outages})
        watched = {names.hosts(name)[0] for name in shown}
        out = defaultdict(list)
        for each in outages:
            if since < each.down_until:
                out[names.hosts(each.incident.node)[0]].append(each)
        hosts: dict[frozenset[str], set[tuple[str, ...]]] = {}

        def spared_at(outage: Outage) -> datetime | None:
            began, own = outage.incident.occurred_at, names.hosts(outage.incident.node)[0]
            first = bisect_right(spans, began, key=lambda span: span.end)
            for span in spans[first:] if own in watched else ():
                at = max(span.start, began)
                if at >= outage.down_until:
                    break
                serving, rented = self._in_service(span, at)
                if serving not in hosts:
                    hosts[serving] = {names.hosts(name)[0] for name in serving}
                others = hosts[serving]
                if not 0 < rented <= len(others) - (own in others):
                    continue
                down = [each for host in others - {own} for each in out.get(host, ())]
                ends = (each.down_until for each in down if at < each.down_until < span.end)
                for moment in sorted({at, *ends}):
                    lost = {
                        each.incident.node
                        for each in down
                        if each.incident.occurred_at <= moment < each.down_until
                    }
                    if len(others - {own}) - len(lost) >= rented and moment < outage.down_until:
                        return moment
            return None

        moments = {id(each): spared_at(each) for each in lasting}
        return [_open_from(each, moments.get(id(each))) for each in outages]

    def doubt(self) -> Message | None:
        """Where names are not on record, a node that is not rented can hide one that is dark."""
        lists = self._period.roster.lists
        for span in self._spans(self._period.start):
            serving, rented = self._in_service(span, max(span.start, self._period.start))
            if 0 < rented < len(serving) and not all(map(lists, serving)):
                return msg(
                    "statement.surplus",
                    "Monitoring shows {shown} nodes where {rented} are in service. Name the "
                    "contract's own on each tranche's page, or their outages cannot be told from "
                    "the others'.",
                    shown=len(serving),
                    rented=rented,
                )
        return None

    def _spans(self, since: datetime) -> list[Watched]:
        end = self._period.end
        return watched_spans([w for w in self._windows if w.start < end and since < w.end])

    def _in_service(self, span: Watched, at: datetime) -> tuple[frozenset[str], int]:
        """The watched names that may be the contract's on that day, and how many nodes it has."""
        day = at.astimezone(ZoneInfo(self._inputs.timezone)).date()
        tranches = tuple(each for each in self._inputs.in_service if each.covers(day))
        key = span.names, tuple(map(id, tranches))
        if key not in self._serving:
            serves = self._period.roster.serves
            self._serving[key] = frozenset(name for name in span.names if serves(name, day))
        return self._serving[key], sum(each.nodes for each in tranches)


def _open_from(outage: Outage, moment: datetime | None) -> Outage:
    if moment is None:
        return outage
    return replace(
        outage,
        incident=replace(outage.incident, recovered_at=None),
        down_until=moment,
        open_until=outage.open_until or outage.down_until,
        sign=None,
    )
