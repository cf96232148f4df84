"""Offers for one need, side by side."""

from collections.abc import Sequence
from datetime import date

from pricing.costing.assumptions import Assumptions
from pricing.costing.results import CostComparison, Offer
from pricing.terms import ExchangeRate, Need


def compare(
    need: Need,
    offers: Sequence[Offer],
    *,
    rates: tuple[ExchangeRate, ...] = (),
    as_of: date,
    assumptions: Assumptions | None = None,
) -> CostComparison:
    raise NotImplementedError
