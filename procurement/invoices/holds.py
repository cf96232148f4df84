"""Holds an overcharge back while a line that may answer it has not been understood."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clustervet.i18n.messages import msg
from procurement.invoices.findings import InvoiceFinding, Outcome, net_of
from procurement.invoices.stretches import then

#: What an invoice should have taken off.
_SET_OFFS = ("credit", "set_off")


def with_holds(findings: Sequence[InvoiceFinding]) -> Iterator[InvoiceFinding]:
    """Netting such a line could hide an overcharge, and ignoring it could invent one."""
    deductions = [each for each in findings if each.billed.amount < 0 and each.key != "tax"]
    months = {each.month for each in deductions}
    balanced = {m for m in months if not net_of([each for each in findings if each.month == m])}
    for finding in findings:
        open_to_doubt = finding.outcome == Outcome.OVER and finding.month not in balanced
        answers = (each for each in deductions if open_to_doubt and _may_answer(each, finding))
        if answer := next(answers, None):
            more = msg(
                "invoice.held",
                "{place} takes off a sum that may put this right. Nothing is claimed until you "
                "correct its kind to say what it is for.",
                place=answer.places[0],
            )
            reason = then(finding.reason, more)
            yield replace(
                finding, allowed=None, outcome=Outcome.UNKNOWN, counts=False, reason=reason
            )
        else:
            yield finding


def _may_answer(deduction: InvoiceFinding, finding: InvoiceFinding) -> bool:
    apart = deduction.last < finding.first or finding.last < deduction.first
    if apart or deduction is finding or all(each.corrected for each in deduction.lines):
        return False
    if deduction.key in _SET_OFFS:
        # The buyer's own money excuses no price.
        fits = deduction.key == "credit" or finding.key == "credit"
        return fits and deduction.outcome == Outcome.UNDER
    misnamed = finding.key in _SET_OFFS and deduction.outcome == Outcome.APART
    return misnamed or deduction.outcome == Outcome.UNKNOWN
