"""Index values, and where one price stands among them."""

from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from clustervet.provenance import Source
from pricing.indices.exchange import conversion
from pricing.products import family_product
from pricing.quotes import PriceBasis, PriceKind
from pricing.staleness import is_stale
from pricing.terms import ExchangeRate
from ratings.hardware.gpus import gpu_family, gpu_variant

MINIMUM_PROVIDERS = 5
#: "Far" is this share beyond the nearer quartile.
_FAR = Decimal("0.25")


class Exclusion(StrEnum):
    """Why a quote has no part in its index."""

    NO_PRICE = "no-price"
    NO_RATE = "no-rate"
    STALE = "stale"
    IMPLAUSIBLE = "implausible"
    REPEATED = "repeated"


class PriceVerdict(StrEnum):
    FAR_BELOW = "far-below"
    BELOW = "below"
    WITHIN = "within"
    ABOVE = "above"
    FAR_ABOVE = "far-above"


@dataclass(frozen=True, kw_only=True)
class IndexPoint:
    """One month of one series. Prices are per GPU-hour, and None with too few providers."""

    gpu_model: str
    term_months: int
    #: As in "2026-07".
    month: str
    kind: PriceKind = PriceKind.FIRM
    #: This and the other counts are None for a published index, which does not say.
    providers: int | None = None
    index: Money | None = None
    p25: Money | None = None
    median: Money | None = None
    p75: Money | None = None
    quotes: int | None = None
    excluded: int | None = None
    rests_on: tuple[PriceBasis, ...] = ()
    #: The move since the month before, among the providers present in both.
    move_percent: float | None = None
    matched_providers: int | None = None
    invented: bool = False
    #: Empty for ClusterVet's own series.
    publisher: str = ""
    #: The publisher's source, or the data that ClusterVet's own series must credit.
    credit: str = ""
    sources: tuple[Source, ...] = ()

    @property
    def first_day(self) -> date:
        year, month = map(int, self.month.split("-"))
        return date(year, month, 1)

    @property
    def is_asking_price(self) -> bool:
        """On demand the list price is paid. For a term, a large buyer pays well under it."""
        return bool(self.term_months) and self.rests_on == (PriceBasis.LIST,)

    def age_on(self, as_of: date) -> int:
        """Since the end of its month."""
        first = self.first_day
        return max((as_of - first).days - monthrange(first.year, first.month)[1] + 1, 0)

    def is_stale(self, as_of: date) -> bool:
        return is_stale(self.first_day, as_of, whole_month=True)


@dataclass(frozen=True, kw_only=True)
class IndexPlace:
    """A price beside the best index there is for it."""

    #: In the index's currency, unless no exchange rate was known.
    price: Money
    point: IndexPoint
    #: False where `point` is for another term, which is a different product.
    same_product: bool
    verdict: PriceVerdict | None
    #: How far the price is above the index. None wherever there is no verdict.
    gap_percent: float | None
    #: A sentence that gives the verdict, or the reason for passing none.
    summary: Message
    #: What the index rests on, and whatever else a reader must know to weigh it.
    notes: tuple[Message, ...] = ()
    #: Other publishers' latest figures for the price's own GPU and term.
    published: tuple[IndexPoint, ...] = ()


def place_in_index(
    price: Money,
    gpu_model: str,
    term_months: int,
    points: Iterable[IndexPoint],
    as_of: date,
    *,
    rates: Iterable[ExchangeRate] = (),
) -> IndexPlace | None:
    """Judge a firm price per GPU-hour. None if its GPU has no index at any term."""
    points = tuple(points)
    latest = latest_points(points, gpu_model, as_of)
    if not latest:
        return None
    point = min(
        latest,
        key=lambda p: (
            p.term_months != term_months,
            p.is_stale(as_of),
            abs(p.term_months - term_months),
            bool(p.publisher),
            -p.term_months,
        ),
    )
    assert point.index is not None
    notes = [describe_basis(point)]
    # A dossier also draws on this GPU's other months and terms.
    owed = {p.credit for p in points if p.gpu_model == point.gpu_model and not p.publisher}
    notes += map(_describe_credit, sorted(owed - {"", point.credit}))
    notes += (
        msg(
            "index.family",
            "Prices that name only the family {gpu} stood at {index} in {month} for this term. "
            "They may be for another variant, so no verdict rests on them. {basis}",
            gpu=gpu_family(gpu_model),
            index=each.index,
            month=each.month,
            basis=describe_basis(each),
        )
        for each in latest_points(points, family_product(gpu_model), as_of)
        if each.term_months == term_months
    )
    if point.invented:
        notes.append(msg("index.invented", "This index is made of invented example prices."))
    if found := conversion(price.currency, point.index.currency, rates, as_of):
        factor, rate = found
        notes.append(
            msg(
                "index.converted",
                "The price of {price} is converted at the rate of {dated} ({source}).",
                price=price,
                dated=rate.dated,
                source=rate.source,
            )
        )
        price = Money.rate(price.amount * factor, point.index.currency)
    refusal = _why_no_verdict(price, term_months, point, as_of)
    verdict = None if refusal else _verdict(price, point)
    return IndexPlace(
        price=price,
        point=point,
        same_product=point.term_months == term_months,
        verdict=verdict,
        gap_percent=None
        if refusal
        else float(round(100 * price.amount / point.index.amount - 100, 2)),
        summary=refusal or _summary(price, point),
        notes=tuple(notes),
        published=tuple(
            p for p in latest if p.publisher and p.term_months == term_months and p is not point
        ),
    )


def describe_term(term_months: int) -> Message:
    if term_months == 0:
        return msg("index.term.on_demand", "on demand")
    return msg("index.term.months", "{months}-month term", months=term_months)


def describe_verdict(verdict: PriceVerdict) -> Message:
    return {
        PriceVerdict.FAR_BELOW: msg("index.verdict.far_below", "Far below the market"),
        PriceVerdict.BELOW: msg("index.verdict.below", "Below the market"),
        PriceVerdict.WITHIN: msg("index.verdict.within", "Within the market"),
        PriceVerdict.ABOVE: msg("index.verdict.above", "Above the market"),
        PriceVerdict.FAR_ABOVE: msg("index.verdict.far_above", "Far above the market"),
    }[verdict]


def describe_exclusion(reason: Exclusion) -> Message:
    return {
        Exclusion.NO_PRICE: msg("index.excluded.no_price", "No price above zero"),
        Exclusion.NO_RATE: msg("index.excluded.no_rate", "No exchange rate to US dollars"),
        Exclusion.STALE: msg("index.excluded.stale", "Stale price"),
        Exclusion.IMPLAUSIBLE: msg("index.excluded.implausible", "Implausible price"),
        Exclusion.REPEATED: msg("index.excluded.repeated", "Repeats another quote"),
    }[reason]


def describe_basis(point: IndexPoint) -> Message:
    """What the index rests on, with any credit that has to be shown beside it."""
    if point.publisher:
        return msg(
            "index.basis.published",
            "This index is published by {publisher}. Source: {credit}",
            publisher=point.publisher,
            credit=point.credit,
        )
    if not point.credit:
        return _describe_bases(point)
    return msg(
        "index.basis.credited",
        "{basis} {credit}",
        basis=_describe_bases(point),
        credit=_describe_credit(point.credit),
    )


def _describe_credit(credit: str) -> Message:
    return msg("index.credit", "Calculated with price data from {credit}.", credit=credit)


def _describe_bases(point: IndexPoint) -> Message:
    names = {
        PriceBasis.TRANSACTION: msg("index.basis.transactions", "transactions"),
        PriceBasis.QUOTE: msg("index.basis.quotes", "quotes"),
        PriceBasis.LIST: msg("index.basis.list", "list prices"),
        PriceBasis.UNSTATED: msg("index.basis.unstated", "prices of unstated origin"),
    }
    bases = [names[basis] for basis in point.rests_on or (PriceBasis.UNSTATED,)]
    if PriceBasis.TRANSACTION in point.rests_on:
        return msg("index.basis.anchored", "The index rests on: {bases}.", bases=bases)
    return msg(
        "index.basis.unanchored",
        "The index rests on: {bases}. No known transaction anchors it.",
        bases=bases,
    )


def latest_points(points: Iterable[IndexPoint], gpu_model: str, as_of: date) -> list[IndexPoint]:
    gpu = gpu_variant(gpu_model)
    usable = [
        point
        for point in points
        if point.gpu_model == (gpu.id if gpu else gpu_model)
        and point.kind == PriceKind.FIRM
        and point.index is not None
        and point.first_day <= as_of
    ]
    usable.sort(key=lambda point: (point.month, point.publisher))
    return list({(point.publisher, point.term_months): point for point in usable}.values())


def _why_no_verdict(
    price: Money, term_months: int, point: IndexPoint, as_of: date
) -> Message | None:
    assert point.index is not None
    if point.term_months != term_months:
        return msg(
            "index.other_product",
            "There is no index for this product ({term}). The nearest ({other}) stood at {index} "
            "in {month}, but it is a different product, so no verdict is passed.",
            term=describe_term(term_months),
            other=describe_term(point.term_months),
            index=point.index,
            month=point.month,
        )
    if point.is_stale(as_of):
        return msg(
            "index.old",
            "The latest index, {index}, is for {month}. It is too old to support a verdict.",
            index=point.index,
            month=point.month,
        )
    if price.currency != point.index.currency:
        return msg(
            "index.no_rate",
            "The index is {index}. No exchange rate from {source} to {target} is known, "
            "so no verdict is passed.",
            index=point.index,
            source=price.currency,
            target=point.index.currency,
        )
    if point.p25 is None or point.p75 is None:
        return msg(
            "index.no_band",
            "The index for {month} is {index}. It comes with no range, so no verdict is passed.",
            index=point.index,
            month=point.month,
        )
    return None


def _verdict(price: Money, point: IndexPoint) -> PriceVerdict:
    assert point.p25 is not None
    assert point.p75 is not None
    low, high = point.p25.amount, point.p75.amount
    if price.amount < low:
        return PriceVerdict.FAR_BELOW if price.amount < low * (1 - _FAR) else PriceVerdict.BELOW
    if price.amount > high:
        return PriceVerdict.FAR_ABOVE if price.amount > high * (1 + _FAR) else PriceVerdict.ABOVE
    return PriceVerdict.WITHIN


def _summary(price: Money, point: IndexPoint) -> Message:
    if point.is_asking_price:
        return msg(
            "index.placed_among_lists",
            "The price is {price}, and in {month} the middle half of list prices for the same GPU "
            "and term was {low} to {high}. Large buyers pay less than list prices, so the market "
            "price is unknown.",
            price=price,
            month=point.month,
            low=point.p25,
            high=point.p75,
        )
    return msg(
        "index.placed",
        "{verdict}: the price is {price}, and in {month} the middle half of providers charged "
        "{low} to {high} for the same GPU and term.",
        verdict=describe_verdict(_verdict(price, point)),
        price=price,
        month=point.month,
        low=point.p25,
        high=point.p75,
    )
