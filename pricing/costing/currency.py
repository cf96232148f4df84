"""Brings an offer's amounts, and the assumed ones, into the need's currency."""

from datetime import date

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from pricing.costing.assumptions import Assumptions
from pricing.indices.exchange import conversion
from pricing.terms import ExchangeRate


def find_rate(
    source: str, target: str, rates: tuple[ExchangeRate, ...], as_of: date
) -> tuple[float, tuple[ExchangeRate, ...]] | None:
    """What a unit of `source` costs in `target`, and the rates used: direct, or else crossed."""
    if source == target:
        return 1.0, ()
    if direct := conversion(source, target, rates, as_of):
        return float(direct[0]), (direct[1],)
    for third in sorted({code for rate in rates for code in (rate.base, rate.quote)}):
        first = conversion(source, third, rates, as_of)
        second = conversion(third, target, rates, as_of)
        if first and second:
            return float(first[0] * second[0]), (first[1], second[1])
    return None


def with_fixed_rates(
    fixed: tuple[ExchangeRate, ...], recorded: tuple[ExchangeRate, ...]
) -> tuple[ExchangeRate, ...]:
    """A rate that the buyer fixes displaces any recorded one between the same currencies."""
    pairs = [{rate.base, rate.quote} for rate in fixed]
    return (*fixed, *(rate for rate in recorded if {rate.base, rate.quote} not in pairs))


def missing_rate(source: str, target: str, as_of: date) -> InputError:
    cause = msg(
        "cost.missing_rate",
        "no rate between {source} and {target} is dated {as_of} or earlier; add one",
        source=source,
        target=target,
        as_of=as_of,
    )
    return InputError(cause, place="exchange_rates")


def dollar_rate(
    currency: str, rates: tuple[ExchangeRate, ...], as_of: date, defaults: Assumptions
) -> tuple[float, tuple[ExchangeRate, ...] | None]:
    """For assumed amounts only. The rates used are None where a round figure stands in."""
    if found := find_rate("USD", currency, rates, as_of):
        return found
    if currency not in defaults.rough_units_per_dollar:
        raise missing_rate("USD", currency, as_of)
    return defaults.rough_units_per_dollar[currency], None
