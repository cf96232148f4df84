"""What version 3 of the calculations corrected."""

from functools import partial

from procurement.assessment.corrections.correction import Correction, Json, amount_of
from procurement.assessment.must_haves import INVOICES_UNSTATED
from procurement.assessment.snapshot import Snapshot, Verdict
from procurement.risks.results import Level, Severity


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


_CLAUSES = (
    "A bid is asked about invoicing, renewal, price changes, liability, force majeure, credits and "
    "maintenance, and no risk is low until it answers."
)
_INVOICES = "A bid that is silent on invoicing is not taken to bill nothing in advance."
_WITH_CLAUSES = "sla", "capacity", "financing"

CORRECTIONS = (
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
            and not amount_of(issued["decision"]["peak_unsecured_prepayment"])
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
)
