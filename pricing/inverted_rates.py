"""Catches a typed exchange rate that is the wrong way round."""

from collections.abc import Sequence
from decimal import Decimal
from math import log

from clustervet.errors import Problem
from clustervet.files.toml import shipped_toml
from clustervet.i18n.messages import Message, msg
from clustervet.paths import FIXTURES
from pricing.terms import ExchangeRate

#: So many times off the round figure, a rate is a slip and no move of the market.
_FAR_OFF = 20
#: So many times off, it is one if its inverse is nearer. No such test holds close to parity.
_OFF = 1.45


def rate_faults(rates: Sequence[ExchangeRate], file: str = "") -> list[Problem]:
    return [
        Problem(cause, file, f"exchange_rates[{number}].rate")
        for number, each in enumerate(rates, 1)
        if (cause := why_implausible(each.base, each.quote, each.rate))
    ]


def why_implausible(base: str, quote: str, rate: Decimal) -> Message | None:
    table = shipped_toml(FIXTURES / "cost-assumptions.toml")
    units = {"USD": 1, **table["rough_units_per_dollar"]}
    if not ({base, quote} <= units.keys() and rate > 0):
        return None
    usual, typed = log(units[quote] / units[base]), float(rate.ln())
    off, inverse_off = abs(typed - usual), abs(typed + usual)
    if off < log(_FAR_OFF) and not (off > log(_OFF) and inverse_off < off / 2):
        return None
    return msg(
        "terms.inverted_rate",
        "1 {base} is nowhere near {rate:,g} {quote}; check which way round the rate is",
        base=base,
        rate=rate,
        quote=quote,
    )
