"""An order on terms alone, to decide whom to test. It awards nothing."""

from collections.abc import Mapping
from dataclasses import replace

from pricing.costing.results import Offer
from procurement.assessment.repricing import reprice
from procurement.assessment.snapshot import Snapshot, Verdict
from procurement.comparison import points as award
from procurement.comparison.snapshot import ProvisionalPlace
from procurement.risks.results import Level, Risk, level_of

_FROM_TERMS = "sla", "capacity", "financing"


def provisional_order(
    snapshots: Mapping[str, Snapshot], offers: Mapping[str, Offer]
) -> tuple[ProvisionalPlace, ...]:
    """Empty once no bid waits for evidence. Every bid is costed at the same failure rate."""
    verdicts = {name: each.decision.verdict for name, each in snapshots.items()}
    if Verdict.NOT_ENOUGH_EVIDENCE not in verdicts.values():
        return ()
    rule = next(iter(snapshots.values())).inputs.tender.award
    totals = {
        name: reprice(each.inputs, replace(offers[name], reliability=None))
        for name, each in snapshots.items()
        if verdicts[name].proceeds or verdicts[name] is Verdict.NOT_ENOUGH_EVIDENCE
    }
    costs = {n: c for n, each in totals.items() if (c := award.scored_cost(rule, each)) is not None}
    points = {
        name: round(award.cost_points(rule, cost, costs) + _for_terms(snapshots[name]), 2)
        for name, cost in costs.items()
    }
    return tuple(
        ProvisionalPlace(
            name=name,
            provider=offers[name].name,
            place=1 + sum(other > points[name] for other in points.values()),
            points=points[name],
            per_useful_gpu_hour=totals[name].need.per_reference_hour,
            to_test=verdicts[name] is Verdict.NOT_ENOUGH_EVIDENCE,
        )
        for name in sorted(points, key=lambda name: -points[name])
    )


def _for_terms(snapshot: Snapshot) -> float:
    weights, risks = snapshot.inputs.tender.award.weights, snapshot.risks.by_key
    return sum(
        float(getattr(weights, key)) * award.RISK_SHARE.get(_on_terms(risks[key]), 0)
        for key in _FROM_TERMS
    )


def _on_terms(risk: Risk) -> Level:
    """Leaves out what only a test could show or settle."""
    flags = [flag for flag in risk.flags if flag.terms]
    return level_of(flags, [each for each in risk.unknowns if each.terms])
