"""Every price that the eight lines need, in the need's currency, stated or else assumed."""

import math
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import TypedDict

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.assumptions import Assumptions
from pricing.costing.currency import dollar_rate, find_rate, missing_rate
from pricing.costing.results import Assumption, LineKind, Offer
from pricing.costing.schedule import Schedule
from pricing.terms import ExchangeRate, Need

TB_PER_UNIT = {"TB": 1.0, "TiB": 2**40 / 1e12, "GB": 1e-3, "GiB": 2**30 / 1e12}


@dataclass(frozen=True, kw_only=True)
class Tariff:
    """Amounts are before tax, and monthly unless they are one-off by nature."""

    exchange: float
    premium: float
    #: Only what the buyer cannot recover.
    tax: float
    minimum: float
    storage: float
    egress: float
    addresses: float
    exit_egress: float
    exit_fee: float
    control_plane: float
    #: (threshold, share) in rising order.
    support_bands: tuple[tuple[float, float], ...]
    setup_fee: float
    paid_trial: float
    setup_work: float
    debugging: float
    #: For each GPU-hour that the offer does not supply.
    cover: float
    assumed: tuple[Assumption, ...]
    rates: tuple[ExchangeRate, ...]


class _Network(TypedDict):
    egress: float
    addresses: float
    exit_egress: float
    exit_fee: float


def build_tariff(
    need: Need,
    offer: Offer,
    rates: tuple[ExchangeRate, ...],
    as_of: date,
    defaults: Assumptions,
    schedule: Schedule,
    *,
    needs_cover: bool,
    stated_only: bool = False,
) -> Tariff:
    """`stated_only` charges nothing for an unstated fee or tax, to measure what those add."""
    return _Builder(need, offer, rates, as_of, defaults, stated_only).build(schedule, needs_cover)


def effort_scale(gpus: int) -> float:
    """Assumed effort is stated for 1,024 GPUs."""
    return math.sqrt(gpus / 1024)


class _Builder:
    def __init__(
        self,
        need: Need,
        offer: Offer,
        rates: tuple[ExchangeRate, ...],
        as_of: date,
        defaults: Assumptions,
        stated_only: bool,
    ) -> None:
        self.stated_only = stated_only
        self.need, self.offer, self.price = need, offer, offer.price
        self.rates, self.as_of, self.defaults = rates, as_of, defaults
        found = find_rate(offer.price.currency, need.currency, rates, as_of)
        if found is None:
            raise missing_rate(offer.price.currency, need.currency, as_of)
        self.exchange = found[0]
        self.used_rates = list(found[1])
        self.assumed: list[Assumption] = []

    def build(self, schedule: Schedule, needs_cover: bool) -> Tariff:
        price, usual, gpus = self.price, self.defaults.prices, schedule.gpus[-1]
        control_plane = usual.control_plane_per_gpu_month * gpus
        setup_work, debugging = self._engineering()
        return Tariff(
            exchange=self.exchange,
            premium=self._premium(),
            minimum=self._minimum(),
            storage=self._storage(),
            **self._network(gpus),
            control_plane=self._amount("control_plane_per_month", control_plane),
            support_bands=self._support_bands(),
            setup_fee=self._amount("setup_fee", usual.setup_fee_per_gpu * gpus),
            tax=0 if self.need.tax_recoverable else self._share("tax_percent", usual.tax_percent),
            paid_trial=float(price.paid_trial or 0) * self.exchange,
            setup_work=setup_work,
            debugging=debugging,
            cover=self._cover(schedule.average * self.exchange) if needs_cover else 0,
            assumed=tuple(self.assumed),
            rates=tuple(dict.fromkeys(self.used_rates)),
        )

    def _assume(self, key: str, text: Message, line: LineKind | None = None) -> None:
        assumption = Assumption(key=key, text=text, line=line)
        if assumption not in self.assumed:
            self.assumed.append(assumption)

    def _assume_price(self, key: str, **params: object) -> None:
        line, wording = _UNSTATED[key]
        self._assume(f"price.{key}", msg(wording.code, wording.template, **params), line)

    def _share(self, key: str, default_percent: float) -> float:
        stated: float | None = getattr(self.price, key)
        if stated is not None:
            return stated / 100
        self._assume_price(key, percent=default_percent)
        return 0 if self.stated_only else default_percent / 100

    def _minimum(self) -> float:
        if (percent := self.price.minimum_commitment_percent) is None:
            percent = 100
            self._assume_price("minimum_commitment_percent", percent=percent)
        return percent / 100

    def _amount(self, key: str, default_dollars: float) -> float:
        stated: Decimal | None = getattr(self.price, key)
        if stated is not None:
            return float(stated) * self.exchange
        amount = self._from_dollars(default_dollars)
        self._assume_price(key, amount=Money.total(amount, self.need.currency))
        return 0 if self.stated_only else amount

    def _from_dollars(self, dollars: float) -> float:
        currency = self.need.currency
        rate, used = dollar_rate(currency, self.rates, self.as_of, self.defaults)
        if used is not None:
            self.used_rates += used
            return dollars * rate
        text = msg(
            "cost.assumed.dollar",
            "No rate to the US dollar is recorded, so assumed amounts, and only those, are"
            " converted at a round {rate:,g} {currency} to the dollar.",
            rate=rate,
            currency=currency,
        )
        self._assume("exchange_rates", text)
        return dollars * rate

    def _cover(self, own: float) -> float:
        """An assumed price is never below the offer's own, or supplying less would pay."""
        if self.need.cover_per_gpu_hour is not None:
            return float(self.need.cover_per_gpu_hour)
        usual, index, currency = self.defaults.prices, self.offer.on_demand, self.need.currency
        if index:
            price = max(float(index.price.amount), own)
            text = msg(
                "cost.assumed.cover_index",
                "Cover is assumed to cost {price} per GPU-hour: the on-demand index for {month}, "
                "or the offer's own price if that is more.",
                price=Money.rate(price, currency),
                month=index.month,
            )
        else:
            least = self._from_dollars(usual.cover_per_gpu_hour)
            price = max(least, own * (1 + usual.cover_markup_percent / 100))
            text = msg(
                "cost.assumed.cover",
                "No on-demand index is known, so cover is assumed to cost {price} per GPU-hour: "
                "{percent:g}% over a one-year H100 index, or over the offer's own price if that "
                "is more.",
                price=Money.rate(price, currency),
                percent=usual.cover_markup_percent,
            )
        self._assume("need.cover_per_gpu_hour", text)
        return float(Money.rate(price, currency).amount)

    def _premium(self) -> float:
        unmanaged = self.offer.cluster.scheduler == "none"
        if unmanaged and self.price.orchestration_premium_percent is None:
            return 0
        usual = self.defaults.prices.orchestration_premium_percent
        return self._share("orchestration_premium_percent", usual)

    def _storage(self) -> float:
        per_tb = {
            tier.tier.strip().casefold(): float(tier.per_month)
            * self.exchange
            / (TB_PER_UNIT[tier.unit] * tier.usable_percent / 100)
            for tier in self.price.storage
        }
        total = 0.0
        for wanted in (tier for tier in self.need.storage if tier.usable_tb):
            price = per_tb.get(wanted.tier.strip().casefold())
            if price is None:
                usual = self._from_dollars(self.defaults.prices.storage_per_tb_month)
                price = 0 if self.stated_only else max([usual, *per_tb.values()])
                amount = Money.total(price, self.need.currency)
                self._assume_price("storage", tier=wanted.tier, amount=amount)
            total += wanted.usable_tb * price
        return total

    def _network(self, gpus: int) -> _Network:
        need, usual = self.need, self.defaults.prices
        exit_tb = need.exit_tb
        if exit_tb is None:
            exit_tb = sum(tier.usable_tb for tier in need.storage)
            if exit_tb:
                text = msg(
                    "cost.assumed.exit_tb",
                    "All {tb:,g} TB of storage is assumed to be copied out at the end.",
                    tb=exit_tb,
                )
                self._assume("need.exit_tb", text)
        per_tb = per_address = 0.0
        if need.egress_tb_per_month or exit_tb:
            per_tb = self._amount("egress_per_tb", usual.egress_per_tb)
        if need.public_addresses:
            per_address = self._amount("address_per_month", usual.address_per_month)
        return _Network(
            egress=need.egress_tb_per_month * per_tb,
            addresses=need.public_addresses * per_address,
            exit_egress=exit_tb * per_tb,
            exit_fee=self._amount("exit_fee", usual.exit_fee_per_gpu * gpus),
        )

    def _support_bands(self) -> tuple[tuple[float, float], ...]:
        if bands := self.price.support_bands:
            return tuple(sorted((float(b.above) * self.exchange, b.percent / 100) for b in bands))
        return ((0, self._share("support_percent", self.defaults.prices.support_percent)),)

    def _engineering(self) -> tuple[float, float]:
        need, usual = self.need, self.defaults.engineering
        scale = effort_scale(need.gpus)
        months, engineers = need.setup_engineer_months, need.debugging_engineers
        if need.engineer_cost_per_year is None:
            yearly = self._from_dollars(usual.cost_per_year)
            text = msg(
                "cost.assumed.engineer",
                "An engineer is assumed to cost {amount} a year.",
                amount=Money.total(yearly, need.currency),
            )
            self._assume("need.engineer_cost_per_year", text)
        else:
            yearly = float(need.engineer_cost_per_year)
        if months is None:
            months = max(round(usual.setup_months * scale, 2), 0.01)
            text = msg(
                "cost.assumed.setup",
                "Setting up is assumed to take {months:.2f} engineer-months.",
                months=months,
            )
            self._assume("need.setup_engineer_months", text)
        if engineers is None:
            engineers = max(round(usual.debugging_engineers * scale, 2), 0.01)
            text = msg(
                "cost.assumed.debugging",
                "Debugging is assumed to occupy {engineers:.2f} full-time engineers.",
                engineers=engineers,
            )
            self._assume("need.debugging_engineers", text)
        return months * yearly / 12, engineers * yearly / 12


_UNSTATED = {
    "orchestration_premium_percent": (
        LineKind.GPU,
        msg(
            "cost.assumed.premium",
            "No charge for managed scheduling is stated; {percent:g}% of the GPU fee is assumed.",
        ),
    ),
    "minimum_commitment_percent": (
        None,
        msg(
            "cost.assumed.minimum",
            "No minimum commitment is stated; {percent:g}% of the hours are assumed to be billed.",
        ),
    ),
    "tax_percent": (None, msg("cost.assumed.tax", "No tax is stated; {percent:g}% is assumed.")),
    "storage": (
        LineKind.STORAGE,
        msg(
            "cost.assumed.storage",
            "The storage tier “{tier}” has no price; {amount} a month per usable TB is assumed.",
        ),
    ),
    "egress_per_tb": (
        LineKind.NETWORK,
        msg("cost.assumed.egress", "No egress price is stated; {amount} per TB is assumed."),
    ),
    "address_per_month": (
        LineKind.NETWORK,
        msg(
            "cost.assumed.address",
            "No price for a public address is stated; {amount} a month is assumed.",
        ),
    ),
    "exit_fee": (
        LineKind.NETWORK,
        msg("cost.assumed.exit_fee", "No exit fee is stated; {amount} is assumed."),
    ),
    "control_plane_per_month": (
        LineKind.CONTROL_PLANE,
        msg(
            "cost.assumed.control_plane",
            "No price for login and CPU nodes is stated; {amount} a month is assumed.",
        ),
    ),
    "support_percent": (
        LineKind.SUPPORT,
        msg(
            "cost.assumed.support",
            "No support fee is stated; {percent:g}% of the monthly bill is assumed.",
        ),
    ),
    "setup_fee": (
        LineKind.SUPPORT,
        msg("cost.assumed.setup_fee", "No setup fee is stated; {amount} is assumed."),
    ),
}
