"""Which price stands for a cluster, and what a reader must know about it."""

from collections.abc import Iterator
from datetime import date

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis
from pricing.indices.series import describe_term
from pricing.quotes import PriceBasis, voter
from pricing.shortlist.records import Candidate, KnownPrice, ShortlistPrice
from pricing.staleness import is_stale

_KINDS = {
    PriceBasis.TRANSACTION: msg("shortlist.price.transaction", "Transaction price"),
    PriceBasis.QUOTE: msg("shortlist.price.quote", "Quote"),
    PriceBasis.LIST: msg("shortlist.price.list", "List price"),
    PriceBasis.UNSTATED: msg("shortlist.price.unstated", "Provider's price"),
}


def prices_by_term(candidate: Candidate) -> dict[int, KnownPrice]:
    """Of one day's quotes, the middle one: among those for its region, if there are any."""
    known, region = candidate.quotes or candidate.indices, voter(candidate.spec.region or "")
    chosen = {}
    for term in sorted({price.term_months for price in known}):
        prices = [price for price in known if price.term_months == term]
        local = [price for price in prices if region and voter(price.region) == region] or prices
        chosen[term] = sorted(local, key=lambda price: price.usd.amount)[len(local) // 2]
    return chosen


def labelled(price: KnownPrice) -> ShortlistPrice:
    term = describe_term(price.term_months)
    if price.basis is None:
        label = msg(
            "shortlist.price.index",
            "Assumed: the index for {month}, {term}",
            month=f"{price.dated:%Y-%m}",
            term=term,
        )
    else:
        label = msg(
            "shortlist.price.own",
            "{kind} of {day}, {term}",
            kind=_KINDS[price.basis],
            day=price.dated,
            term=term,
        )
    return ShortlistPrice(
        per_gpu_hour=price.usd,
        basis=Basis.ASSUMED if price.basis is None else Basis.CLAIMED,
        term_months=price.term_months,
        dated=price.dated,
        label=label,
        credit=price.credit or None,
    )


def price_cautions(
    price: KnownPrice, region: str | None, term_months: int, as_of: date
) -> Iterator[Message]:
    if price.basis is None:
        yield msg(
            "shortlist.price.assumed",
            "The provider has no quote for this GPU, so the index stands in. Ask for a price.",
        )
    if price.term_months != term_months:
        yield msg(
            "shortlist.price.other_term",
            "No price is known for your term. This one is for the nearest ({term}).",
            term=describe_term(price.term_months),
        )
    if price.region and region and voter(price.region) != voter(region):
        yield msg("shortlist.price.other_region", "The price is for {region}.", region=price.region)
    if is_stale(price.dated, as_of, whole_month=price.basis is None):
        days = (as_of - price.dated).days
        yield msg("shortlist.price.old", "The price is {days:,} days old.", days=days)
    if price.converted_from:
        yield msg(
            "shortlist.price.converted",
            "The price was given as {price}, and is converted at the rate for its day.",
            price=price.converted_from,
        )
