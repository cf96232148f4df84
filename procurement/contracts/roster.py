"""Which named nodes were in service on a day. A tranche may know all, some or none of its names."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from procurement.contracts.statement import InService
from ratings.hardware.identity import count_nodes, may_be_one, name_parts
from ratings.reliability.watched import Watched


class Roster:
    def __init__(self, in_service: Sequence[InService]) -> None:
        self._tranches = in_service
        self._unnamed = [max(each.nodes - count_nodes(each.names), 0) for each in in_service]
        self._listed: defaultdict[tuple[str, ...], list[tuple[str, int]]] = defaultdict(list)
        for at, tranche in enumerate(in_service):
            for name in tranche.names:
                self._listed[name_parts(name)[:1]].append((name, at))
        self._covered: dict[tuple[frozenset[str], tuple[int, ...]], int] = {}

    def lists(self, node: str) -> bool:
        return bool(self._holders(node))

    def serves(self, node: str, day: date) -> bool:
        """A name that no tranche lists may be any node in service whose name is not known."""
        serving = self._serving(day)
        if holders := self._holders(node):
            return not holders.isdisjoint(serving)
        return any(self._unnamed[at] or not node for at in serving)

    def watched(self, span: Watched, day: date) -> int:
        """How many of the day's nodes the logs covered."""
        key = span.names, self._serving(day)
        if key not in self._covered:
            self._covered[key] = self._count(*key)
        return max(span.unnamed, self._covered[key])

    def _count(self, names: frozenset[str], serving: tuple[int, ...]) -> int:
        by_tranche: defaultdict[int | None, list[str]] = defaultdict(list)
        for name in names:
            holders = self._holders(name)
            if not holders or (holders := holders.intersection(serving)):
                by_tranche[min(holders, default=None)].append(name)
        unlisted = count_nodes(by_tranche.pop(None, ()))
        listed = (
            min(count_nodes(n), self._tranches[at or 0].nodes) for at, n in by_tranche.items()
        )
        return sum(listed) + min(unlisted, sum(self._unnamed[at] for at in serving))

    def _serving(self, day: date) -> tuple[int, ...]:
        return tuple(at for at, each in enumerate(self._tranches) if each.covers(day))

    def _holders(self, node: str) -> set[int]:
        alike = self._listed.get(name_parts(node)[:1], ())
        return {at for name, at in alike if may_be_one(name, node)}
