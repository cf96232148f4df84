"""What version 4 of the calculations corrected."""

from procurement.assessment.corrections.correction import Correction, Json
from procurement.assessment.snapshot import Snapshot
from ratings.hardware.geometry import is_nvl72


def _caps_below_a_step(_issued: Json, now: Snapshot) -> bool:
    sla = now.inputs.bid.sla
    most = max((step.credit_percent for step in sla.credit_steps or ()), default=0)
    cap = sla.credit_cap_percent
    return sla.credit_base != "monthly-fee" and cap is not None and cap < most


def _region_moved(issued: Json, now: Snapshot) -> bool:
    was = [each["status"] for each in issued["must_haves"] if each["key"] == "region"]
    return was == ["failed"] and any(
        each.key == "region" and each.status != "failed" for each in now.must_haves
    )


_CONDITIONS = "decision.conditions", "decision.further_conditions"
#: What moves with the credits that are forecast.
_COSTED = (
    *(f"cost.totals.{key}" for key in ("modelled", "total", "present_cost", "need")),
    *("cost.totals.per_useful_gpu_hour", "cost.sla_credits", "cost.lines", "cost.waterfall"),
    *("cost.by_job_size", "cost.sensitivity", "cost.if_promises_hold", "cost.goodput.thin_record"),
    *("cost.per_useful_gpu_hour_range", "cost.to_meet_need_range", "cost.fit", "asks", "round"),
    *("decision.cost_per_useful_gpu_hour", "decision.cost_per_useful_gpu_hour_range"),
    "decision.to_meet_need",
)

CORRECTIONS = (
    Correction(
        version=4,
        text="A cap is on the month's credits together, and not on each node's.",
        figures=(*_COSTED, "risks.sla.outages", "risks.sla.uncompensated"),
        applies=_caps_below_a_step,
    ),
    Correction(
        version=4,
        text="A last rack that the nodes do not fill counts for those that it holds.",
        figures=tuple(
            f"risks.sla.{key}" for key in ("outages", "availability", "levels", "uncompensated")
        ),
        applies=lambda _issued, now: (
            now.inputs.bid.sla.scope == "rack" or is_nvl72(now.inputs.bid.cluster)
        ),
    ),
    Correction(
        version=4,
        text="Nodes that are paid for and not needed serve as spares.",
        figures=(
            *("cost.totals.need", "cost.if_promises_hold.need", "cost.to_meet_need_range"),
            *("cost.fit", "cost.warnings", "cost.sensitivity", "decision.to_meet_need"),
            *("asks", "round"),
        ),
        applies=lambda _issued, now: bool(now.cost.totals.need.surplus_gpu_hours),
    ),
    Correction(
        version=4,
        text="A published speed is a range beside the buyer's own run, and an order that it may "
        "leave short is a condition.",
        figures=("cost.fit", "cost.warnings", *_CONDITIONS, "decision.verdict"),
        applies=lambda _issued, now: bool(
            (speed := now.cost.totals.need.speed) and speed.is_published
        ),
    ),
    Correction(
        version=4,
        text="A region is judged by where it lies, and not by its spelling.",
        figures=("must_haves", "questions", "decision.verdict", "decision.reasons", *_CONDITIONS),
        applies=_region_moved,
    ),
    Correction(
        version=4,
        text="List prices for a term are not taken for the market.",
        figures=(
            *("price_index.summary", "decision.worst_flags"),
            *(f"risks.financing.{key}" for key in ("flags", "summary")),
        ),
        applies=lambda _issued, now: bool(
            now.price_index and now.price_index.point.is_asking_price
        ),
    ),
    Correction(
        version=4,
        text="The questions that would clear a deal-breaker are asked together.",
        figures=("decision.deal_breakers.remedies", *_CONDITIONS),
        applies=lambda _issued, now: not all(each.confirmed for each in now.decision.deal_breakers),
    ),
)
