"""What share of each month's GPU fee is billed, and the credits that are set against it."""

from dataclasses import dataclass, replace

import numpy as np

from pricing.costing.coverage import Coverage
from pricing.costing.formulas import Values
from pricing.costing.schedule import Schedule
from pricing.costing.uptime import HOURS_PER_MONTH
from pricing.terms import Price


@dataclass(frozen=True, kw_only=True)
class Bill:
    """One month. Months that bill alike are equal, so that each is worked out once."""

    #: At full use, in the offer's currency.
    fee: float
    gpu_hours: float
    #: Of the GPUs billed, those that are in service, and those that the need calls for.
    delivered_share: float
    needed_share: float
    minimum: float
    #: The price of an hour above the minimum, as a multiple of one within it.
    burst: float
    is_first: bool
    is_last: bool
    in_term: bool
    credit: float = 0

    def before_credit(self, use: Values) -> Values:
        return self.fee * (self.minimum + self.above_minimum(use) * self.burst)

    def above_minimum(self, use: Values) -> Values:
        return np.maximum(use * self.needed_share - self.minimum, 0)

    def owed(self, use: Values, price_factor: Values = 1.0) -> Values:
        return np.maximum(self.before_credit(use) * price_factor - self.credit, 0)

    def share_for_need(self, use: Values) -> Values:
        """Of what is owed. The rest pays for GPUs that are not needed, or not yet there."""
        if not self.minimum:
            return 1.0
        paid = self.minimum + self.above_minimum(use)
        return self.needed_share * np.maximum(use, self.minimum) / paid

    def useful_hours(self, use: Values) -> Values:
        """Hours that are paid for count as usable, whether or not the need calls for them."""
        wanted = self.needed_share / self.delivered_share if self.delivered_share else 0
        return self.gpu_hours * np.minimum(use, np.maximum(use * wanted, self.minimum))


def bills_of(
    price: Price, schedule: Schedule, coverage: Coverage, minimum: float, use: float
) -> tuple[Bill, ...]:
    """One for each of the schedule's invoices, with credits spent as fast as that use allows."""
    within = float(schedule.headline) * (1 - schedule.discount_percent / 100)
    burst = float(price.burst_per_gpu_hour) / within if price.burst_per_gpu_hour else 1
    share = time_share(price)
    # An offer wholly outside the need would otherwise bill nothing, for no hours.
    minimum = minimum if coverage.met.any() else max(minimum, use, 0.01)
    bills = [
        Bill(
            fee=each.fee,
            gpu_hours=each.gpu_hours,
            delivered_share=each.delivered_share,
            needed_share=round(
                coverage.met_gpu_days(each.first, each.end) / share / (each.billed_gpu_days or 1),
                14,
            )
            * bool(each.delivered_gpu_days),
            minimum=minimum,
            burst=burst,
            is_first=each.number == 1,
            is_last=each is schedule.invoices[-1],
            in_term=each.number > 0,
        )
        for each in schedule.invoices
    ]
    last = schedule.commitment.term_months
    # The one that lapses first is spent first.
    for credit in sorted(price.credits, key=lambda each: each.until_month or last):
        left = float(credit.amount)
        for at, invoice in enumerate(schedule.invoices):
            if credit.from_month <= invoice.number <= (credit.until_month or last):
                spent = min(left, float(bills[at].owed(use)))
                bills[at], left = replace(bills[at], credit=bills[at].credit + spent), left - spent
    return tuple(bills)


def time_share(price: Price) -> float:
    """A fixed month of 720 hours or more is the whole month. A shorter one is part of it."""
    return min((price.hours_per_month or HOURS_PER_MONTH) / HOURS_PER_MONTH, 1)
