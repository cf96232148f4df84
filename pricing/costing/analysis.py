"""The entry points of the cost model for one offer."""

from datetime import date

from pricing.costing.assumptions import Assumptions
from pricing.costing.results import CostAnalysis, Offer, Totals
from pricing.terms import ExchangeRate, Need


def analyse(
    need: Need,
    offer: Offer,
    *,
    rates: tuple[ExchangeRate, ...] = (),
    as_of: date,
    assumptions: Assumptions | None = None,
) -> CostAnalysis:
    raise NotImplementedError


def total_cost(
    need: Need,
    offer: Offer,
    *,
    rates: tuple[ExchangeRate, ...] = (),
    as_of: date,
    assumptions: Assumptions | None = None,
    promises_hold: bool = False,
) -> Totals:
    raise NotImplementedError
