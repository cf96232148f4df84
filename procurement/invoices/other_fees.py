"""Monthly and one-time charges. One that the contract does not price is unknown."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from clustervet.i18n.messages import msg
from pricing.costing.charges import support_on
from procurement.invoices.allowance import Allowance, Terms
from procurement.invoices.findings import InvoiceFinding
from procurement.invoices.lines import KINDS, Kind
from procurement.invoices.stretches import Charge, Stretch

_ZERO = Decimal(0)
_SUPPORTED: tuple[Kind, ...] = ("storage", "egress", "addresses", "control-plane", "exit")


def unpriced(stretch: Stretch) -> InvoiceFinding:
    kind = stretch.lines[0].kind
    reason = msg(
        "invoice.unpriced",
        "The terms on record put no price on this. If the contract does, correct them.",
    )
    return stretch.finding(kind, KINDS[kind], reason)


def control_plane(stretch: Stretch, allowance: Allowance) -> InvoiceFinding:
    days = allowance.days(stretch.first, stretch.last)
    fees = [day.terms.bid.price.control_plane_per_month for day in days]
    if None in fees:
        return unpriced(stretch)
    reason = msg(
        "invoice.monthly",
        "The contract's price is {rate} a month.",
        rate=stretch.rate(fees[0] or _ZERO),
    )
    allowed = _months(stretch, allowance) * sum(filter(None, fees), _ZERO) / len(fees)
    return stretch.finding(
        "control-plane", KINDS["control-plane"], reason, allowed=allowed, counts=False
    )


def _months(stretch: Stretch, allowance: Allowance) -> Decimal:
    """A period of 30 days is billed as a month, whatever the calendar says."""
    months = sum((day.share for day in allowance.days(stretch.first, stretch.last)), _ZERO)
    return Decimal(round(months)) if round(months) and abs(months - round(months)) < 0.1 else months


def scheduler(stretch: Stretch, allowance: Allowance) -> InvoiceFinding:
    percent = allowance.terms_on(stretch.first).bid.price.orchestration_premium_percent
    fee = _gpu_fee(stretch, allowance)
    if percent is None or fee is None:
        return unpriced(stretch)
    reason = msg(
        "invoice.premium",
        "The contract adds {percent:g}% to a GPU fee of {fee}.",
        percent=percent,
        fee=stretch.total(fee),
    )
    allowed = fee * Decimal(str(percent)) / 100
    return stretch.finding("scheduler", KINDS["scheduler"], reason, allowed=allowed, counts=False)


def support(stretch: Stretch, allowance: Allowance, charges: Sequence[Charge]) -> InvoiceFinding:
    """On the GPU fee that the contract allows, and the other services as they were billed."""
    terms, fee = allowance.terms_on(stretch.first), _gpu_fee(stretch, allowance)
    price = terms.bid.price
    if fee is None or (price.support_percent is None and not price.support_bands):
        return unpriced(stretch)
    bill = fee * (1 + Decimal(str(terms.plan.tariff.premium)))
    for line in (each.line for each in charges if each.line.kind in _SUPPORTED):
        shared = (min(line.last, stretch.last) - max(line.first, stretch.first)).days + 1
        bill += line.amount * max(shared, 0) / ((line.last - line.first).days + 1)
    months = _months(stretch, allowance)
    allowed = months * Decimal(str(float(support_on(terms.plan.tariff, float(bill / months)))))
    reason = msg(
        "invoice.support",
        "The contract charges {rates} for support, and the bill is {bill}.",
        rates=[f"{100 * share:g}%" for _, share in terms.plan.tariff.support_bands],
        bill=stretch.total(bill),
    )
    return stretch.finding("support", KINDS["support"], reason, allowed=allowed, counts=False)


def _gpu_fee(stretch: Stretch, allowance: Allowance) -> Decimal | None:
    """At full use, which is the most that it can be."""
    days = allowance.days(stretch.first, stretch.last)
    if any(day.rate is None for day in days):
        return None
    return sum((day.fee * day.terms.share_due(Decimal(1)) for day in days), _ZERO)


def once_only(
    charges: Sequence[Charge], allowance: Allowance, used: Decimal
) -> Iterator[InvoiceFinding]:
    """Lines of one kind, of which the contract allows one sum however it is split.

    What was `used`, by being set against later charges, is not owed back.
    """
    kind, before = charges[0].line.kind, _ZERO
    whole = sum(each.line.amount for each in charges)
    for charge in sorted(charges, key=lambda each: (each.line.amount < 0, each.dated)):
        stretch, terms = Stretch.of(charge), allowance.terms_on(charge.line.first)
        if (due := _one_sum(kind, terms)) is None:
            yield unpriced(stretch)
            continue
        if charge.line.amount < 0:
            reason = msg("invoice.returned", "It is taken off what was billed for this before.")
            yield stretch.finding(kind, KINDS[kind], reason, apart=True)
            continue
        returned = sum(each.line.amount for each in charges if each.line.amount > 0) - whole
        allowed = min(charge.line.amount, max(max(due, used) + returned - before, _ZERO))
        reason = msg(
            "invoice.once",
            "The contract has {due} in all, and earlier lines billed {before}.",
            due=stretch.total(due),
            before=stretch.total(before),
        )
        before += charge.line.amount
        # A share of the contract may have been agreed on its value with tax.
        taxed = due * (1 + Decimal(str(terms.bid.price.tax_percent or 0)) / 100)
        doubtful = (
            kind == "prepayment" and not terms.bid.prepayment.amount and due < before <= taxed
        )
        doubtful = doubtful and not stretch.is_rounding(before - due)
        yield stretch.finding(kind, KINDS[kind], reason, allowed=None if doubtful else allowed)


def _one_sum(kind: Kind, terms: Terms) -> Decimal | None:
    if kind == "prepayment":
        return terms.prepayment
    price = terms.bid.price
    return {"setup": price.setup_fee, "exit": price.exit_fee}.get(
        kind, terms.bid.prepayment.deposit
    )
