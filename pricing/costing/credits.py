"""What an SLA's schedule pays for a month's uptime."""

from pricing.terms import Sla


def credit_percent(sla: Sla, uptime_percent: float) -> float | None:
    """The credit of the lowest step that uptime is strictly below, within the cap.

    Steps do not add up. None means that the SLA states no schedule.
    """
    if sla.credit_steps is None:
        return None
    missed = [step for step in sla.credit_steps if uptime_percent < step.below_percent]
    if not missed:
        return 0.0
    step = min(missed, key=lambda step: (step.below_percent, step.credit_percent))
    cap = 100.0 if sla.credit_cap_percent is None else sla.credit_cap_percent
    return float(min(step.credit_percent, cap))
