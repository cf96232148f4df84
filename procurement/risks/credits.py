"""What an SLA pays for a month's uptime."""

from collections.abc import Iterable

from pricing.terms import CreditStep


def credit_percent(
    uptime_percent: float, steps: Iterable[CreditStep], cap_percent: float | None = None
) -> float:
    """The credit of the lowest threshold that uptime is strictly below. Steps do not add up."""
    missed = [step for step in steps if uptime_percent < step.below_percent]
    credit = min(missed, key=lambda step: step.below_percent).credit_percent if missed else 0.0
    return credit if cap_percent is None else min(credit, cap_percent)
