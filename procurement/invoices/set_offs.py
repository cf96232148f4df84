"""The promised credits and the prepayment, which each invoice should take off in its turn."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from clustervet.i18n.messages import msg
from procurement.invoices.allowance import Allowance, Terms
from procurement.invoices.findings import InvoiceFinding
from procurement.invoices.stretches import Stretch, stretches_of

_ZERO = Decimal(0)


def promised_credits(
    stretches: Sequence[Stretch], allowance: Allowance
) -> Iterator[InvoiceFinding]:
    given = [each.only(lambda line: line.kind == "credit") for each in stretches]
    due = [
        min(_planned(each, allowance, lambda terms: terms.credits), _sum_of(each, "gpu"))
        for each in stretches
    ]
    for whole, own, amount in zip(stretches, given, _less_given_elsewhere(given, due), strict=True):
        if amount or own.charges:
            reason = msg(
                "invoice.credit",
                "The contract promises {due} of credit against these days, and {given} is given.",
                due=whole.total(amount),
                given=whole.total(-own.amount),
            )
            yield (own if own.charges else whole).finding(
                "credit", "Promised credit", reason, billed=own.amount, allowed=-amount
            )


def prepayment(stretches: Sequence[Stretch], allowance: Allowance) -> Iterator[InvoiceFinding]:
    given = [each.only(lambda line: line.kind == "prepayment") for each in stretches]
    due = [
        min(
            _planned(each, allowance, lambda terms: terms.set_off),
            _sum_of(each, "gpu", "credit"),
        )
        for each in stretches
    ]
    title = "Prepayment set off"
    for whole, own, amount in zip(stretches, given, _less_given_elsewhere(given, due), strict=True):
        terms = allowance.terms_on(whole.first)
        cited = own if own.charges else whole
        if terms.bid.prepayment.credited is None or not terms.prepayment:
            if own.charges or terms.prepayment:
                reason = msg(
                    "invoice.set_off_unstated",
                    "The terms on record do not say when a prepayment is set against the invoices.",
                )
                yield cited.finding("set_off", title, reason, billed=own.amount)
        elif amount or own.charges:
            reason = msg(
                "invoice.set_off",
                "The contract sets {due} of the prepayment against these days, and {given} is.",
                due=whole.total(amount),
                given=whole.total(-own.amount),
            )
            # Spending the buyer's own money sooner makes up for no overcharge.
            yield cited.finding(
                "set_off", title, reason, billed=own.amount, allowed=-amount, counts=False
            )


def _sum_of(stretch: Stretch, *kinds: str) -> Decimal:
    return max(stretch.only(lambda line: line.kind in kinds).amount, _ZERO)


def _planned(
    stretch: Stretch, allowance: Allowance, by_month: Callable[[Terms], dict[int, Decimal]]
) -> Decimal:
    """For the days whose GPUs are billed. A credit's own days may run on beyond them."""
    billed = stretches_of(stretch.only(lambda line: line.kind == "gpu").charges)
    days = [day for each in billed for day in allowance.days(each.first, each.last)]
    return sum((day.share * by_month(day.terms).get(day.month, _ZERO) for day in days), _ZERO)


def _less_given_elsewhere(given: Sequence[Stretch], due: Sequence[Decimal]) -> Iterator[Decimal]:
    """What one invoice gave early, or made up for later, another does not owe."""
    surpluses = [-each.amount - amount for each, amount in zip(given, due, strict=True)]
    spare = sum((each for each in surpluses if each > 0), _ZERO)
    for amount, surplus in zip(due, surpluses, strict=True):
        covered = min(spare, max(-surplus, _ZERO))
        spare -= covered
        yield amount - covered
