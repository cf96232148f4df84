"""How a late build becomes thinner support, and which steps of that this bid shows."""

from clustervet.i18n.messages import Message, msg
from procurement.risks.case import Case
from procurement.risks.results import Band, Link, LinkState, Ratio
from procurement.risks.supply import count_supply

_Step = tuple[LinkState, Message]


def trace_chain(case: Case, ratios: dict[str, Ratio]) -> tuple[Link, ...]:
    """A link is shown when the bid's own figures expose the provider to it; it is no forecast."""
    steps = (
        ("late_build", msg("risk.chain.build", "Late build"), _build(case)),
        ("late_acceptance", msg("risk.chain.acceptance", "Late acceptance"), _acceptance(case)),
        ("late_revenue", msg("risk.chain.revenue", "Late revenue"), _revenue(case)),
        ("strained_repayments", msg("risk.chain.debt", "Strained repayments"), _debt(ratios)),
        ("thinner_support", msg("risk.chain.support", "Thinner spares and support"), _spares(case)),
    )
    return tuple(
        Link(key=key, label=label, state=state, note=note) for key, label, (state, note) in steps
    )


def _build(case: Case) -> _Step:
    on_site = count_supply(case).on_site
    if on_site is None:
        return LinkState.TO_CHECK, msg(
            "risk.chain.build.unknown", "The bid does not say how much is built."
        )
    if on_site >= case.gpus:
        return LinkState.NOT_SEEN, msg("risk.chain.build.done", "The GPUs needed are installed.")
    return LinkState.SHOWN, msg(
        "risk.chain.build.short",
        "Still to be installed: {missing:,} of the {needed:,} GPUs.",
        missing=case.gpus - on_site,
        needed=case.gpus,
    )


def _acceptance(case: Case) -> _Step:
    ready = count_supply(case).ready
    if ready is not None and ready >= case.gpus:
        return LinkState.NOT_SEEN, msg(
            "risk.chain.acceptance.done", "The GPUs needed have passed the provider's own tests."
        )
    if last := case.late_until:
        return LinkState.SHOWN, msg(
            "risk.chain.acceptance.late",
            "The last GPUs cannot be accepted before {day}, which is after the start date.",
            day=last,
        )
    return LinkState.TO_CHECK, msg(
        "risk.chain.acceptance.unknown", "Ask for the dated plan for testing each tranche."
    )


def _revenue(case: Case) -> _Step:
    ready, starts = count_supply(case).ready, case.bid.delivery.billing_starts
    if ready is not None and ready >= case.gpus:
        return LinkState.NOT_SEEN, msg(
            "risk.chain.revenue.ready", "This contract's fees do not wait for a build."
        )
    if ready is not None and starts in {"delivery", "acceptance"}:
        return LinkState.SHOWN, msg(
            "risk.chain.revenue.waits",
            "Each day's delay holds back {fee} of this contract's fees.",
            fee=case.fee((case.gpus - ready) * 24),
        )
    return LinkState.TO_CHECK, msg(
        "risk.chain.revenue.unknown", "Ask how much planned revenue depends on unbuilt capacity."
    )


def _debt(ratios: dict[str, Ratio]) -> _Step:
    watched = [ratios[key] for key in ("interest_cover", "liquidity_cover", "runway_months")]
    if strained := [ratio.label for ratio in watched if ratio.band in {Band.WEAK, Band.STRETCHED}]:
        return LinkState.SHOWN, msg(
            "risk.chain.debt.strained",
            "These ratios are already stretched or weak: “{ratios:”, “}”.",
            ratios=strained,
        )
    if any(ratio.band is Band.UNKNOWN for ratio in watched):
        return LinkState.TO_CHECK, msg(
            "risk.chain.debt.unknown", "Ask for the accounts and the dates of repayments."
        )
    return LinkState.NOT_SEEN, msg(
        "risk.chain.debt.sound", "Earnings and cash cover the repayments with room to spare."
    )


def _spares(case: Case) -> _Step:
    capacity = case.bid.capacity
    stated = [capacity.spare_parts_on_site, capacity.on_site_repair_authority]
    if not case.is_nvl72:
        stated.append(case.bid.sla.guaranteed_spares)
    if False in stated:
        return LinkState.SHOWN, msg(
            "risk.chain.support.thin", "The bid already lacks spares, parts or repairs on site."
        )
    if None in stated:
        return LinkState.TO_CHECK, msg(
            "risk.chain.support.unknown", "Ask which spares and staff the contract guarantees."
        )
    return LinkState.NOT_SEEN, msg(
        "risk.chain.support.stated", "The bid provides for spares and for repairs on site."
    )
