"""What each later version of the calculations corrected, and which figures that may move.

`verify` excuses a difference in an older dossier only if a correction here both applies to that
dossier and names that figure. So name few figures, under as narrow a condition as is true.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from procurement.assessment.must_haves import INVOICES_UNSTATED
from procurement.assessment.snapshot import Snapshot, Verdict
from procurement.risks.checks.resale import ASK_OWNERS_FINANCES
from procurement.risks.results import Level, Severity
from ratings.hardware.geometry import is_nvl72
from ratings.hardware.identity import identify_incidents, identify_results
from ratings.scoring.cut_off import cut_in
from ratings.scoring.samples import SHORTFALLS

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Correction:
    #: The calculation version that made it.
    version: int
    text: str
    #: Dotted keys without list indices. Each stands for everything below it.
    figures: tuple[str, ...]
    #: Given the snapshot's JSON as it was issued, and the snapshot as it is computed today.
    applies: Callable[[Json, Snapshot], bool] = lambda _issued, _now: True

    def names(self, key: str) -> bool:
        plain = re.sub(r"\[\d+\]| \(entries\)", "", key)
        return any(f"{plain}.".startswith(f"{figure}.") for figure in self.figures)


def _pays_credits(_issued: Json, now: Snapshot) -> bool:
    sla = now.inputs.bid.sla
    return bool(sla.credit_steps) and sla.down_means not in (None, "connectivity")


def _only_credits_moved(issued: Json, now: Snapshot) -> bool:
    """The cost before credits is what it was, and the figures that follow from it are in step."""
    cost, totals, credited = issued["cost"], now.cost.totals, now.cost.sla_credits
    if not (
        _pays_credits(issued, now) and totals.total and totals.per_useful_gpu_hour and credited
    ):
        return False
    total, unit = totals.total.amount, totals.per_useful_gpu_hour.amount
    credited_then, total_then = _amount(cost["sla_credits"]), _amount(cost["totals"]["total"])
    unit_then = cost["totals"]["per_useful_gpu_hour"]
    return (
        credited_then != credited.amount
        and _near(total_then + credited_then, total + credited.amount)
        and _near(unit * total_then / total, _amount(unit_then))
        and issued["decision"]["cost_per_useful_gpu_hour"] == unit_then
    )


def _range_is_stated_alike(issued: Json, _now: Snapshot) -> bool:
    drawn = issued["cost"]["per_useful_gpu_hour_range"]
    return bool(drawn == issued["decision"]["cost_per_useful_gpu_hour_range"])


def _flagged_other_exclusions(issued: Json, now: Snapshot) -> bool:
    """The first version flagged an exclusion by two lists of words, which its snapshot holds."""
    words = issued["inputs"]["rules"]["sla"]

    def has(kind: str, text: str) -> bool:
        return any(word in text.casefold() for word in words[kind])

    return any(
        each.covers_hardware
        != (has("hardware_words", each.text) and not has("harmless_words", each.text))
        for each in now.risks.sla.exclusions
    )


def _has_unusual_racks(_issued: Json, now: Snapshot) -> bool:
    cluster = now.inputs.bid.cluster
    return is_nvl72(cluster) and cluster.gpus_per_node not in (None, 4)


def _found_no_room_in_racks(issued: Json, now: Snapshot) -> bool:
    notes = (issued["risks"]["sla"]["availability"] or {}).get("notes", ())
    return is_nvl72(now.inputs.bid.cluster) and any(
        note["code"] == "availability.job_too_large" for note in notes
    )


def _spells_a_node_two_ways(_issued: Json, now: Snapshot) -> bool:
    evidence = now.inputs.evidence
    identified = identify_incidents(evidence.incidents), identify_results(evidence.files)
    return identified != (evidence.incidents, evidence.files)


def _has_another_size_or_billing(_issued: Json, now: Snapshot) -> bool:
    need, cost = now.inputs.tender.need, now.cost
    # Above its minimum, a bid is no longer taken to bill for months after the need.
    flexible = now.inputs.bid.price.minimum_commitment_percent not in (None, 100)
    return (
        {cost.gpus, now.inputs.commitment.gpus} != {need.gpus}
        or bool(cost.totals.need.billed_before_delivery.amount)
        or (flexible and cost.starts_on > need.start)
    )


def _rests_on_weak_evidence(issued: Json, now: Snapshot) -> bool:
    failed = {each.criterion for each in now.rating.findings if each.status in SHORTFALLS}
    attempts = {
        each["criterion"] for each in issued["rating"]["findings"] if each["earlier_attempts"]
    }
    undated = any(file.tested_on_assumed for file in now.inputs.evidence.files)
    waivable = {each.id for each in now.inputs.method.criteria if each.veto_unless}
    return (
        any(each.cause == "copy" for each in now.rating.set_aside)
        or (undated and bool(failed & attempts))
        or any(veto.criterion in waivable for veto in now.rating.vetoes)
    )


def _waits_for_answers(area: str, now: Snapshot) -> bool:
    risk = now.risks.by_key[area]
    cautions = all(flag.severity is Severity.CAUTION for flag in risk.flags)
    return area in _WITH_CLAUSES and risk.level is Level.MEDIUM and cautions


def _was_low(area: str, key: str, issued: Json, now: Snapshot) -> bool:
    was = issued["risks"][area]
    low = was["level"] == "low" if key == "level" else was["summary"]["code"] == "risk.summary.low"
    return bool(low) and _waits_for_answers(area, now)


def _only_low_risks_moved(issued: Json, now: Snapshot) -> bool:
    return all(
        was["level"] == line.level or (was["level"] == "low" and _waits_for_answers(line.area, now))
        for was, line in zip(issued["decision"]["risks"], now.decision.risks, strict=True)
    )


def _waits_for_invoicing(issued: Json, now: Snapshot) -> bool:
    """Unstated invoices leave a limit open. That never lets a bid proceed."""
    limited = any(each.reason == INVOICES_UNSTATED for each in now.must_haves) or any(
        each.key == "prepayment-at-risk" and not each.confirmed
        for each in now.decision.deal_breakers
    )
    was, verdict = issued["decision"]["verdict"], now.decision.verdict
    in_step = was == verdict or (Verdict(was).proceeds and verdict is not Verdict.DO_NOT_PROCEED)
    return now.risks.financing.unsecured_may_be_more and limited and in_step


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


def _amount(money: Json) -> Decimal:
    return Decimal(money["amount"])


def _held_a_smaller_pool(issued: Json, now: Snapshot) -> bool:
    then, spares = issued["cost"]["goodput"]["spares"], now.cost.goodput.spares
    return bool(
        then["policy"] == "hold"
        and (then["paid_nodes"], "hold") != (spares.paid_nodes, spares.policy)
    )


def _near(value: Decimal, rounded: Decimal) -> bool:
    """Equal but for rounding in the last place of `rounded`."""
    return abs(value - rounded) <= Decimal(2).scaleb(int(rounded.as_tuple().exponent))


_CREDITS = "The credits forecast is what a statement would pay for the expected outages."
_CLAUSES = (
    "A bid is asked about invoicing, renewal, price changes, liability, force majeure, credits and "
    "maintenance, and no risk is low until it answers."
)
_INVOICES = "A bid that is silent on invoicing is not taken to bill nothing in advance."
_WITH_CLAUSES = "sla", "capacity", "financing"
_FINDINGS = tuple(
    f"decision.{key}" for key in ("verdict", "reasons", "risks", "worst_flags", "conditions")
)
_SLA_FINDINGS = (*(f"risks.sla.{key}" for key in ("flags", "level", "summary")), *_FINDINGS)
_RATING = ("rating", "must_haves", "questions", "risks.security", "decision.tier", *_FINDINGS)
_CASH = (
    *("committed_cash", "assumed_cash", "present_value", "peak_unsecured_prepayment"),
    *("cost_per_useful_gpu_hour", "cost_per_useful_gpu_hour_range"),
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
        version=2,
        text="Typical outages, unpaid hours and asks are priced as a statement would price them, "
        "in a month of 720 hours.",
        figures=("risks.sla.outages", "risks.sla.uncompensated", "asks"),
    ),
    Correction(
        version=2,
        text=_CREDITS,
        figures=(
            *(f"cost.totals.{key}" for key in ("modelled", "total", "present_cost")),
            *("cost.sla_credits", "cost.lines", "cost.waterfall"),
            *("cost.totals.per_useful_gpu_hour", "decision.cost_per_useful_gpu_hour"),
        ),
        applies=_only_credits_moved,
    ),
    Correction(
        version=2,
        text=_CREDITS,
        figures=(
            *("cost.by_job_size", "cost.sensitivity", "cost.if_promises_hold"),
            "cost.goodput.thin_record",
            *("cost.per_useful_gpu_hour_range", "decision.cost_per_useful_gpu_hour_range"),
        ),
        applies=lambda issued, now: (
            _pays_credits(issued, now) and _range_is_stated_alike(issued, now)
        ),
    ),
    Correction(
        version=2,
        text="An exclusion is flagged for the causes that it covers, and not for single words.",
        figures=_SLA_FINDINGS,
        applies=_flagged_other_exclusions,
    ),
    Correction(
        version=2,
        text="An NVL72 rack has as many nodes as hold its 72 GPUs.",
        figures=("risks.sla.availability", "risks.sla.levels", "acceptance", "rating"),
        applies=_has_unusual_racks,
    ),
    Correction(
        version=2,
        text="A job too large for whole NVL72 blocks is placed on any nodes that are up.",
        figures=(
            *(f"risks.sla.availability.{key}" for key in ("schedulable_percent", "notes")),
            "risks.sla.levels",
        ),
        applies=_found_no_room_in_racks,
    ),
    Correction(
        version=2,
        text="Where the SLA goes by racks, the record is measured by racks on any hardware.",
        figures=("risks.sla.availability", "risks.sla.levels"),
        applies=lambda _issued, now: now.inputs.bid.sla.scope == "rack",
    ),
    Correction(
        version=2,
        text="A node or rack is one, however the files spell its name.",
        figures=(
            *("rating", "reliability", "cost", "risks", "must_haves", "questions"),
            *("decision.tier", "decision.cost_per_useful_gpu_hour", *_SLA_FINDINGS),
            "decision.cost_per_useful_gpu_hour_range",
        ),
        applies=_spells_a_node_two_ways,
    ),
    Correction(
        version=2,
        text="The passes in a cut-off file do not stand for what is missing.",
        figures=(
            *("rating", "must_haves", "questions", "decision.tier", "decision.verdict"),
            *("decision.reasons", "decision.conditions"),
        ),
        applies=lambda _issued, now: any(map(cut_in, now.inputs.evidence.files)),
    ),
    Correction(
        version=2,
        text="What a bid leaves of the need is priced as cover, and is a condition of its award.",
        figures=(
            *("cost.warnings", "cost.assumptions", "cost.rates"),
            *(f"decision.{key}" for key in ("verdict", "reasons", "conditions")),
        ),
        applies=lambda _issued, now: bool(now.cost.fit),
    ),
    Correction(
        version=2,
        text="A bid is costed and checked for the GPUs that it offers, from when it bills them.",
        figures=(
            *("cost", "price_index", "must_haves", "questions", "acceptance"),
            *("risks.sla", "risks.capacity", "risks.financing", *_FINDINGS),
            *(f"decision.{key}" for key in _CASH),
        ),
        applies=_has_another_size_or_billing,
    ),
    Correction(
        version=2,
        text="The index is set against the average price, after step-ups and free months.",
        figures=(
            "price_index",
            *(f"risks.financing.{key}" for key in ("flags", "level", "summary")),
            *_FINDINGS,
        ),
        applies=lambda _issued, now: now.cost.paid_per_gpu_hour != now.cost.headline_per_gpu_hour,
    ),
    Correction(
        version=2,
        text="A bid carries the risk of its hardware's owner, and a shared word in two names does "
        "not make one company.",
        figures=(
            *(
                f"risks.{area}.{key}"
                for area in ("capacity", "financing")
                for key in ("flags", "unknowns", "level", "summary")
            ),
            "questions",
            *_FINDINGS,
        ),
        applies=lambda _issued, now: any(
            each.rule == ASK_OWNERS_FINANCES.id for each in now.risks.financing.unknowns
        ),
    ),
    Correction(
        version=2,
        text="Ranges allow for a failure rate that drifts, and for rack and fabric outages.",
        figures=(
            *("cost.per_useful_gpu_hour_range", "decision.cost_per_useful_gpu_hour_range"),
            "cost.sensitivity",
        ),
        applies=_range_is_stated_alike,
    ),
    Correction(
        version=2,
        text="The pool of spares allows for faults that come in bursts.",
        figures=("cost.goodput", "cost.by_job_size", "cost.if_promises_hold"),
    ),
    Correction(
        version=2,
        text="The pool of spares is larger, and so is its cost.",
        figures=(
            *(
                f"cost.totals.{key}"
                for key in ("modelled", "total", "present_cost", "overhead_percent")
            ),
            *("cost.sla_credits", "cost.lines", "cost.waterfall", "questions"),
            *("cost.totals.per_useful_gpu_hour", "decision.cost_per_useful_gpu_hour"),
        ),
        applies=_held_a_smaller_pool,
    ),
    Correction(
        version=2,
        text="A failure rate is called measured only where the evidence outweighs the default.",
        figures=("reliability.planning_mtbf_hours.basis",),
    ),
    Correction(
        version=2,
        text="Stragglers, speeds and outages of the fabric are no longer among the limits.",
        figures=("cost.limits",),
    ),
    Correction(
        version=2,
        text="Bandwidth across NVL72 racks is held to published runs, and a run within one rack "
        "says nothing of the fabric.",
        figures=(*_RATING, "acceptance"),
        applies=lambda _issued, now: is_nvl72(now.inputs.bid.cluster),
    ),
    Correction(
        version=2,
        text="Copies of one node's output count once, an undated pass replaces no dated failure, "
        "and only a test or an independent report lifts a veto.",
        figures=_RATING,
        applies=_rests_on_weak_evidence,
    ),
    Correction(
        version=2,
        text="A deal-breaker rules a bid out.",
        figures=("decision.verdict", "decision.reasons", "decision.conditions"),
        applies=lambda _issued, now: bool(now.decision.deal_breakers),
    ),
    Correction(
        version=2,
        text="A bid that may proceed has at most five conditions, in order of the money at stake.",
        figures=("decision.conditions",),
        applies=lambda _issued, now: len(now.decision.conditions) > 1,
    ),
    Correction(
        version=2,
        text="A prepayment that is not refundable, on GPUs that lenders may take, is a condition.",
        figures=("decision.verdict", "decision.conditions"),
        applies=lambda _issued, now: any(
            each.code == "condition.pledged" for each in now.decision.conditions
        ),
    ),
    Correction(
        version=3,
        text=_CLAUSES,
        figures=(
            *(f"risks.{area}.unknowns" for area in _WITH_CLAUSES),
            *("questions", "cost.assumptions"),
        ),
    ),
    *(
        Correction(
            version=3,
            text=_CLAUSES,
            figures=(f"risks.{area}.{key}",),
            applies=partial(_was_low, area, key),
        )
        for area in _WITH_CLAUSES
        for key in ("level", "summary")
    ),
    Correction(
        version=3, text=_CLAUSES, figures=("decision.risks.level",), applies=_only_low_risks_moved
    ),
    Correction(
        version=3,
        text="An order is not cut to fit a speed that is only published.",
        figures=("asks", "cost.warnings"),
        applies=lambda _issued, now: any(m.code == "cost.fit.speed_size" for m in now.cost.fit),
    ),
    Correction(
        version=3,
        text=_INVOICES,
        figures=("risks.financing.loss_note",),
        applies=lambda _issued, now: (
            now.risks.financing.loss_note.code == "risk.loss.invoices_unstated"
        ),
    ),
    Correction(
        version=3,
        text=_INVOICES,
        figures=("decision.peak_unsecured_prepayment",),
        applies=lambda issued, now: (
            now.decision.peak_unsecured_prepayment is None
            and not _amount(issued["decision"]["peak_unsecured_prepayment"])
        ),
    ),
    Correction(
        version=3,
        text="What rules a bid out comes before a deal-breaker that is only suspected.",
        figures=("decision.reasons",),
        applies=lambda _issued, now: (
            now.decision.verdict is Verdict.DO_NOT_PROCEED
            and not all(each.confirmed for each in now.decision.deal_breakers)
        ),
    ),
    Correction(
        version=3,
        text=_INVOICES,
        figures=(
            "must_haves",
            *(f"decision.{key}" for key in ("verdict", "reasons", "conditions")),
            *("decision.further_conditions", "decision.deal_breakers"),
        ),
        applies=_waits_for_invoicing,
    ),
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
