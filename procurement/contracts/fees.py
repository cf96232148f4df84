"""The GPU fee before tax, with each day at the price that was in force on it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import groupby

from clustervet.money import Money
from procurement.assessment.repricing import schedule_of
from procurement.contracts.period import Day, Period
from procurement.contracts.statement import Billed, StatementInputs
from ratings.hardware.geometry import gpus_per_node


@dataclass(frozen=True)
class _Price:
    """A month's fee and its hours are kept apart, so that an amount is divided only once."""

    gpu_month_fee: Decimal
    month_hours: int
    node_gpus: int

    def of(self, node_hours: float) -> Decimal:
        return self.gpu_month_fee * self.node_gpus * Decimal(str(node_hours)) / self.month_hours


class Fees:
    def __init__(self, inputs: StatementInputs, period: Period) -> None:
        self.currency = inputs.baseline.inputs.bid.price.currency
        self._days = period.serving
        self._prices: dict[date, _Price] = {}
        for _, run in groupby(self._days, key=lambda day: id(inputs.terms_on(day.on))):
            days = list(run)
            terms = inputs.terms_on(days[0].on).inputs
            schedule, node_gpus = schedule_of(terms), gpus_per_node(terms.bid.cluster)
            for day in days:
                month = bisect_right(schedule.bounds, day.on) - 1
                hours = 24 * (schedule.bounds[month + 1] - schedule.bounds[month]).days
                self._prices[day.on] = _Price(schedule.gpu_month_fees[month], hours, node_gpus)

    @property
    def whole(self) -> Money:
        return self._for_all_nodes(self._days)

    def for_node_hours(self, by_day: Mapping[date, float]) -> Decimal:
        amounts = (self._prices[day].of(hours) for day, hours in by_day.items() if hours)
        return sum(amounts, Decimal(0))

    def for_one_node(self, days: Iterable[Day]) -> Decimal:
        return self.for_node_hours({day.on: day.hours for day in days})

    def runs(self) -> tuple[Billed, ...]:
        """Each run of days with one price and one size."""
        billed = []
        for (price, nodes), run in groupby(self._days, lambda d: (self._prices[d.on], d.nodes)):
            days = list(run)
            billed.append(
                Billed(
                    first=days[0].on,
                    last=days[-1].on,
                    nodes=nodes,
                    per_gpu_hour=Money.rate(price.gpu_month_fee / price.month_hours, self.currency),
                    fee=self._for_all_nodes(days),
                )
            )
        return tuple(billed)

    def _for_all_nodes(self, days: Iterable[Day]) -> Money:
        amount = self.for_node_hours({day.on: day.nodes * day.hours for day in days})
        return Money.total(amount, self.currency)
