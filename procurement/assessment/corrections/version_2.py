"""What version 2 of the calculations corrected."""

from decimal import Decimal

from procurement.assessment.corrections.correction import Correction, Json, amount_of
from procurement.assessment.snapshot import Snapshot
from procurement.risks.checks.resale import ASK_OWNERS_FINANCES
from ratings.hardware.geometry import is_nvl72
from ratings.hardware.identity import identify_incidents, identify_results
from ratings.scoring.cut_off import cut_in
from ratings.scoring.samples import SHORTFALLS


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
    credited_then, total_then = amount_of(cost["sla_credits"]), amount_of(cost["totals"]["total"])
    unit_then = cost["totals"]["per_useful_gpu_hour"]
    return (
        credited_then != credited.amount
        and _near(total_then + credited_then, total + credited.amount)
        and _near(unit * total_then / total, amount_of(unit_then))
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
_FINDINGS = tuple(
    f"decision.{key}" for key in ("verdict", "reasons", "risks", "worst_flags", "conditions")
)
_SLA_FINDINGS = (*(f"risks.sla.{key}" for key in ("flags", "level", "summary")), *_FINDINGS)
_RATING = ("rating", "must_haves", "questions", "risks.security", "decision.tier", *_FINDINGS)
_CASH = (
    *("committed_cash", "assumed_cash", "present_value", "peak_unsecured_prepayment"),
    *("cost_per_useful_gpu_hour", "cost_per_useful_gpu_hour_range"),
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
)
