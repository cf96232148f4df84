"""The GPU lines of one stretch: their hours at the contract's price, and then their price."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from procurement.invoices.allowance import Allowance, BilledDay
from procurement.invoices.findings import InvoiceFinding
from procurement.invoices.gpu_hours import gpu_hours
from procurement.invoices.kinds import is_shortfall
from procurement.invoices.stretches import Charge, Stretch, then

_ZERO = Decimal(0)
_PRORATED = msg(
    "invoice.prorated", "That may be part of a month by another rule, so see the contract's."
)


class GpuFee:
    def __init__(self, stretch: Stretch, allowance: Allowance, *, with_premium: bool) -> None:
        """`with_premium` where no line of its own charges for the managed scheduler."""
        self._stretch, self._allowance = stretch, allowance
        self._days = days = allowance.days_as_billed(stretch.first, stretch.last, stretch.amount)
        self._terms = terms = days[0].terms
        self._premium = 1 + Decimal(str(terms.plan.tariff.premium)) * with_premium
        self._hours = sum((day.gpu_hours for day in days), _ZERO)
        self._hours_of = gpu_hours(stretch.lines, allowance)
        self._billed_hours = self._hours_on_lines()
        if self._billed_hours is not None and self._billed_hours > self._hours:
            extra = sum(day.gpus * day.extra_hours for day in days)
            self._hours = min(self._billed_hours, self._hours + extra)
        self._rate = self._premium * (
            _mean_rate(days, [day.gpu_hours for day in days])
            if any(day.gpus for day in days)
            else _mean_rate(days, [day.hours for day in days])
        )
        self._fee = self._hours * self._rate
        if self._billed_hours and 0 < self._billed_hours < self._hours and not self._is_flexible:
            # Some of the hours may be those after a free month or a step-up.
            self._rate = self._premium * _dearest_rate(days, self._billed_hours)

    @property
    def _is_priced(self) -> bool:
        currency = self._stretch.currency
        return all(day.rate is not None and day.terms.currency == currency for day in self._days)

    @property
    def _allowed(self) -> Decimal:
        """For the hours that were billed, as far as the contract has them."""
        if not self._hours:
            return _ZERO
        use = min((self._billed_hours or self._hours) / self._hours, Decimal(1))
        share = self._terms.share_due(use) if self._is_flexible else use
        return self._hours * self._rate * share

    @property
    def _is_flexible(self) -> bool:
        return self._terms.plan.tariff.minimum < 1

    def findings(self) -> Iterator[InvoiceFinding]:
        stretch, hours = self._stretch, self._billed_hours
        if not self._is_priced:
            reason = msg(
                "invoice.outside_term",
                "Some of these days are outside the term, so the contract does not price them. "
                "If it was renewed or extended, amend it.",
            )
            yield stretch.finding("gpu_fee", "GPU fee", reason)
            return
        if all(line.amount < 0 for line in stretch.lines):
            reason = msg("invoice.credit_alone", "It credits days with no GPU fee on record.")
            yield stretch.finding("gpu_fee", "GPU fee", reason, allowed=_ZERO)
            return
        if hours is None:
            yield self._whole_fee()
        else:
            yield from self._on_hours(hours)
            yield from (self._on_price(*part) for part in self._by_price(hours))
        yield from self._unconfirmed()

    def _whole_fee(self) -> InvoiceFinding:
        reason = msg(
            "invoice.whole_fee",
            "The contract gives {hours:,.0f} GPU-hours at {rate}. The invoice states no hours that "
            "can be compared, so only the amounts are.",
            hours=self._hours,
            rate=self._stretch.rate(self._rate),
        )
        may_rise = self._stretch.amount > self._allowed and self._may_rise
        if may_rise:
            return self._stretch.finding("gpu_fee", "GPU fee", _may_have_risen(reason))
        if self._may_be_prorated(self._stretch.amount):
            return self._stretch.finding("gpu_fee", "GPU fee", then(reason, _PRORATED))
        if self._is_flexible and self._stretch.amount <= self._allowed + 1:
            least, reason = self._least_hours * self._rate, then(reason, self._on_use)
            due = least if self._stretch.amount <= least + 1 else None
            return self._stretch.finding("gpu_fee", "GPU fee", reason, allowed=due, counts=False)
        return self._stretch.finding("gpu_fee", "GPU fee", reason, allowed=self._allowed)

    def _on_hours(self, billed: Decimal) -> Iterator[InvoiceFinding]:
        stretch, rate, days = self._stretch, self._rate, self._days
        waiting = sum((day.waiting_gpus * day.hours for day in days), _ZERO)
        early = max(min(billed - self._hours, waiting), _ZERO)
        if not stretch.is_rounding(early * rate):
            reason = msg(
                "invoice.not_accepted",
                "{early:,.0f} GPU-hours are billed for GPUs that had not been {stage}, or had been "
                "rejected. They are valued at {rate}.",
                early=early,
                stage=self._stage,
                rate=stretch.rate(rate),
            )
            title = f"GPUs not yet {self._stage}"
            # The tranche often has a line of its own, which is then the one to cite.
            own = stretch.only(lambda line: abs((self._hours_of[line] or 0) - early) < 1)
            cited = own if len(own.charges) == 1 else stretch
            yield cited.finding("not_accepted", title, reason, billed=early * rate, allowed=_ZERO)
            billed -= early
        reason = msg(
            "invoice.hours",
            "{billed:,.0f} GPU-hours are billed for the GPUs in service, and the contract gives "
            "{hours:,.0f}. Both are valued at {rate}.",
            billed=billed,
            hours=self._hours,
            rate=stretch.rate(rate),
        )
        allowed: Decimal | None = self._fee
        if billed > self._hours and self._may_be_burst:
            allowed = None
            reason = then(reason, msg("invoice.burst", "The rest may be burst use."))
        elif self._may_be_prorated(billed * rate):
            allowed, reason = None, then(reason, _PRORATED)
        elif self._is_flexible and billed <= self._hours:
            least = self._least_hours
            allowed = billed * rate if billed <= least else None
            reason = then(reason, self._on_use)
        elif not stretch.is_rounding(max(self._fee - billed * rate, _ZERO)):
            reason = then(reason, msg("invoice.unbilled", "The rest may yet be billed."))
        counts = self._is_spread_over(billed)
        yield stretch.finding(
            "hours", "Hours", reason, billed=billed * rate, allowed=allowed, counts=counts
        )

    def _is_spread_over(self, billed: Decimal) -> bool:
        """A monthly fee may be billed as fewer hours at a higher rate, but not as fewer nodes."""
        if self._terms.bid.price.per_gpu_hour is not None or 10 * billed < 9 * self._hours:
            return False
        node = sum((day.hours for day in self._days), _ZERO) * self._terms.node_gpus
        return abs((self._hours - billed).remainder_near(node)) >= 1

    def _may_be_prorated(self, amount: Decimal) -> bool:
        """Contracts seldom say whether a part month goes by its days, by 30 or by 730 hours."""
        price, months = self._terms.bid.price, sum((day.share for day in self._days), _ZERO)
        monthly = price.per_gpu_hour is None or price.hours_per_month
        excess = max(amount - self._fee, _ZERO)
        slight = not self._stretch.is_rounding(excess) and excess <= self._fee / 29
        return bool(monthly and slight and abs(months - round(months)) > Decimal("0.001"))

    @property
    def _least_hours(self) -> Decimal:
        return self._hours * Decimal(str(self._terms.plan.tariff.minimum))

    def _by_price(self, hours: Decimal) -> list[tuple[Stretch, Decimal]]:
        """The lines at each price, with their hours, where each can be judged alone."""
        stretch = self._stretch
        each = [(charge, self._hours_of[charge.line] or _ZERO) for charge in stretch.charges]
        steady = len({day.rate for day in self._days}) == 1 and not self._is_flexible
        if not (steady and all(own > 0 for _, own in each)):
            return [(stretch, hours)]
        parts = defaultdict[str, list[tuple[Charge, Decimal]]](list)
        for charge, own in each:
            parts[stretch.rate(charge.line.amount / own)].append((charge, own))
        return [
            (replace(stretch, charges=tuple(c for c, _ in part)), sum((h for _, h in part), _ZERO))
            for part in parts.values()
        ]

    def _on_price(self, stretch: Stretch, hours: Decimal) -> InvoiceFinding:
        rate = self._rate
        allowed = hours * rate
        if self._is_flexible and hours > 0:
            allowed = self._allowed + max(hours - self._hours, _ZERO) * rate
        paid = stretch.amount / hours if hours else _ZERO
        reason = msg(
            "invoice.price",
            "{hours:,.0f} GPU-hours are billed at {paid}, and the contract's price is {rate}.",
            hours=hours,
            paid=stretch.rate(paid),
            rate=stretch.rate(allowed / hours if hours else rate),
        )
        key, title = "price", "Price"
        if self._is_flexible and 0 < hours < self._least_hours:
            reason = msg(
                "invoice.minimum",
                "{hours:,.0f} GPU-hours were used, and the minimum is {least:,.0f} at {rate}.",
                hours=hours,
                least=self._least_hours,
                rate=stretch.rate(rate),
            )
            # The shortfall may yet be billed.
            return stretch.finding("minimum", "Minimum", reason, allowed=allowed, counts=False)
        if stretch.amount > allowed and not stretch.is_rounding(stretch.amount - allowed):
            if free := [day.on for day in self._days if not day.rate]:
                key, title = "free_month", "Free month"
                more = msg(
                    "invoice.free",
                    "The GPUs are free from {first} to {last}.",
                    first=free[0],
                    last=free[-1],
                )
                reason = then(reason, more)
            elif month := self._month_priced_at(paid):
                key, title = "step", "Price step"
                more = msg(
                    "invoice.step",
                    "That is the price from month {month} of the term, and this is month {now}.",
                    month=month,
                    now=self._days[0].month,
                )
                reason = then(reason, more)
            elif self._may_be_prorated(self._stretch.amount):
                return stretch.finding(key, title, then(reason, _PRORATED))
            elif self._may_rise:
                return stretch.finding(key, title, _may_have_risen(reason))
            elif self._may_be_burst:
                return stretch.finding(key, title, reason)
        return stretch.finding(key, title, reason, allowed=allowed)

    def _unconfirmed(self) -> Iterator[InvoiceFinding]:
        days, rate = self._days, self._rate
        doubtful = sum((day.unconfirmed_gpus * day.hours for day in days), _ZERO)
        billed = self._stretch.amount if self._billed_hours is None else self._billed_hours * rate
        amount = min(billed - (self._hours - doubtful) * rate, doubtful * rate)
        if amount > 0 and not self._stretch.is_rounding(amount):
            reason = msg(
                "invoice.unconfirmed",
                "This part is due only if tranche {tranches} had been {stage}, which is not on "
                "record. Record the delivery, and issue the acceptance report.",
                tranches=list(self._allowance.unconfirmed_tranches(days)),
                stage=self._stage,
            )
            title = f"GPUs not recorded as {self._stage}"
            yield self._stretch.finding("unconfirmed", title, reason, billed=amount)

    @property
    def _on_use(self) -> Message:
        return msg(
            "invoice.flexible",
            "Above {least:,.0f} you pay only for use, which your own records must confirm.",
            least=self._least_hours,
        )

    @property
    def _stage(self) -> str:
        return (
            "accepted" if self._terms.bid.delivery.billing_starts == "acceptance" else "delivered"
        )

    @property
    def _may_be_burst(self) -> bool:
        priced = self._terms.bid.price.burst_per_gpu_hour
        return bool(priced and (self._billed_hours or 0) > self._hours)

    @property
    def _may_rise(self) -> bool:
        changes = self._terms.bid.price_changes
        return bool(self._hours and self._rate and changes.allowed)

    def _month_priced_at(self, paid: Decimal) -> int | None:
        terms = self._terms
        months = range(1, terms.term.term_months + 1) if terms.bid.price.step_ups else ()
        near = (n for n in months if abs(terms.rate_in(n) * self._premium - paid) <= paid / 1000)
        return next(near, None)

    def _hours_on_lines(self) -> Decimal | None:
        """A credit with no quantity is a discount, which changes the price and not the hours."""
        counted = [line for line in self._stretch.lines if line.units or line.amount > 0]
        counted = [
            e for e in counted if not (is_shortfall(e.description) and not self._hours_of[e])
        ]
        hours = [self._hours_of[line] for line in counted]
        known = [each for line, each in zip(counted, hours, strict=True) if each or line.amount > 0]
        net = sum(filter(None, known), _ZERO)
        all_returned = net <= 0 and not self._stretch.is_rounding(self._stretch.amount)
        return None if None in known or not known or all_returned else net


def _mean_rate(days: Sequence[BilledDay], weights: Sequence[Decimal]) -> Decimal:
    fees = ((day.rate or 0) * weight for day, weight in zip(days, weights, strict=True))
    return sum(fees, _ZERO) / sum(weights)


def _dearest_rate(days: Sequence[BilledDay], hours: Decimal) -> Decimal:
    """The most that so many of the days' GPU-hours can cost, each."""
    left, fee = hours, _ZERO
    for day in sorted(days, key=lambda day: day.rate or 0, reverse=True):
        taken = min(left, day.gpu_hours)
        left, fee = left - taken, fee + taken * (day.rate or 0)
    return fee / (hours - left) if left < hours else _ZERO


def _may_have_risen(reason: Message) -> Message:
    more = msg(
        "invoice.may_rise",
        "The contract lets the provider change its prices. If it gave notice, amend the contract; "
        "if it did not, dispute this yourself.",
    )
    return then(reason, more)
