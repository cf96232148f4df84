"""Every charge but the GPU fee. One that the contract does not price is unknown."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from clustervet.i18n.messages import msg
from pricing.costing.charges import support_on
from pricing.costing.tariff import TB_PER_UNIT
from pricing.terms import StoragePrice
from procurement.invoices.allowance import Allowance, Terms
from procurement.invoices.findings import InvoiceFinding
from procurement.invoices.gpu_hours import NEAR
from procurement.invoices.lines import KINDS, InvoiceLine, Kind
from procurement.invoices.stretches import Charge, Stretch

_ZERO = Decimal(0)
_SIZE = re.compile(r"(?i)(?<![a-z])[gt]i?b(?![a-z])")
_BRIEF = re.compile(r"(?i)hour|hr|day|sec|시간")
_MONTHLY = re.compile(r"(?i)mo|월")
_SUPPORTED: tuple[Kind, ...] = ("storage", "egress", "addresses", "control-plane", "exit")


def unpriced(stretch: Stretch) -> InvoiceFinding:
    kind = stretch.lines[0].kind
    reason = msg(
        "invoice.unpriced",
        "The terms on record put no price on this. If the contract does, correct them.",
    )
    return stretch.finding(kind, KINDS[kind], reason)


def metered(charge: Charge, allowance: Allowance) -> InvoiceFinding:
    """Storage, egress or addresses. The contract fixes their price, and not how much is used."""
    line, stretch = charge.line, Stretch.of(charge)
    price = allowance.terms_on(line.first).bid.price
    per, each = "TB", price.egress_per_tb
    if line.kind == "addresses":
        per, each = "address", price.address_per_month
    elif line.kind == "storage":
        tier = _tier_of(line, price.storage)
        per, each = (tier.unit, tier.per_month) if tier else ("", None)
    if each is None:
        return unpriced(stretch)
    units = _units(line, per, each, allowance) if each else line.units or _ZERO
    if line.amount < 0 and (units is None or line.amount > units * each):
        reason = msg("invoice.discount", "It lowers the price of what was billed.")
        return stretch.finding(line.kind, line.label, reason, allowed=_ZERO)
    if units is None:
        reason = msg(
            "invoice.no_quantity",
            "The contract's price is {rate} per {per}, but the line has no quantity in that unit.",
            rate=stretch.rate(each),
            per=per,
        )
        return stretch.finding(line.kind, line.label, reason)
    reason = msg(
        "invoice.metered",
        "The contract's price is {rate} per {per}{time}. The quantity is the provider's own.",
        rate=stretch.rate(each),
        per=per,
        time="" if line.kind == "egress" else " a month",
    )
    return stretch.finding(line.kind, line.label, reason, allowed=units * each)


def _tier_of(line: InvoiceLine, tiers: Sequence[StoragePrice]) -> StoragePrice | None:
    words = line.description.casefold()
    named = [t for t in tiers if re.search(rf"(?<!\w){re.escape(t.tier.casefold())}(?!\w)", words)]
    if named or len(tiers) != 1:
        return max(named, key=lambda tier: len(tier.tier), default=None)
    return tiers[0]


def _units(line: InvoiceLine, per: str, each: Decimal, allowance: Allowance) -> Decimal | None:
    """In the unit that the contract prices, times the months for which they were held."""
    if not line.units or _BRIEF.search(line.unit):
        return None
    units = line.units
    if line.kind != "egress":
        months = sum((day.share for day in allowance.days(line.first, line.last)), _ZERO)
        # A quantity in TB-months has the time in it already.
        units *= 1 if _MONTHLY.search(line.unit) else max(round(months), 1)
    sizes = {name.casefold(): Decimal(str(size)) for name, size in TB_PER_UNIT.items()}
    if per != "address" and (named := _SIZE.search(line.unit)):
        return units * sizes[named[0].casefold()] / sizes[per.casefold()]
    return units if each / NEAR <= line.amount / units <= each * NEAR else None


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
