"""Checks all of a contract's invoices, and adds up what each month's claim should ask back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from procurement.invoices import metered, other_fees, set_offs
from procurement.invoices.allowance import Agreed, Allowance, are_bounds
from procurement.invoices.findings import (
    Check,
    CitedLine,
    Heading,
    InvoiceFinding,
    Overcharge,
    net_of,
)
from procurement.invoices.gpu_fee import GpuFee
from procurement.invoices.gpu_hours import NEAR, extras_in
from procurement.invoices.holds import with_holds
from procurement.invoices.kinds import names_gpus
from procurement.invoices.lines import InvoiceLine
from procurement.invoices.stretches import Charge, Stretch, stretches_of
from ratings.hardware.gpus import gpu_family

_ONCE = ("setup", "exit", "deposit", "prepayment")


@dataclass(frozen=True, kw_only=True)
class SentClaim:
    month: date
    sent_on: date
    amount: Decimal
    #: The ids of those that it disputes.
    invoices: frozenset[int]
    #: What the provider agreed to take off a later invoice, and when.
    granted: Money | None = None
    granted_on: date | None = None


def check_invoices(
    charges: Sequence[Charge], agreed: Agreed, heading: Heading, claims: Sequence[SentClaim] = ()
) -> Check:
    allowance, findings = Allowance(agreed), list[InvoiceFinding]()
    by_kind = defaultdict[str, list[Charge]](list)
    payments = _payments_of(claims, charges)
    for charge in (_doubted(_in_the_terms_months(each, allowance), allowance) for each in charges):
        line = charge.line
        if line.corrected and not (line.amount or line.quantity):
            continue
        if charge.cited in payments:
            by_kind["settlement"].append(charge)
        elif found := _not_compared(charge, allowance):
            findings.append(found)
        elif _is_set_off(line, allowance):
            by_kind["gpu"].append(replace(charge, line=replace(line, kind="prepayment")))
        else:
            by_kind["gpu" if line.kind == "credit" else line.kind].append(charge)
    findings += _on_gpus(by_kind["gpu"], by_kind["scheduler"], allowance)
    findings += _on_the_rest(by_kind, allowance)
    findings = list(with_holds(findings))
    findings.sort(key=lambda each: (each.month, each.allowed is None and each.key != "unconfirmed"))
    return Check(
        findings=tuple(findings),
        overcharges=tuple(_overcharges(findings, heading)),
        uncredited=_uncredited(charges, by_kind["settlement"], claims),
    )


def _payments_of(claims: Sequence[SentClaim], charges: Sequence[Charge]) -> set[CitedLine]:
    """A credit note that answers a claim is its payment, and must not also shrink the claim.

    One for more than was claimed takes the invoice back, and one beside new charges is theirs.
    """
    found = {each.cited for each in charges if each.line.kind == "service-credit"}
    notes = defaultdict[tuple[date, int], list[Charge]](list)
    for charge in sorted(charges, key=lambda each: each.dated):
        if charge.line.kind not in ("tax", "payment", "service-credit"):
            notes[charge.line.first.replace(day=1), charge.cited.invoice_id].append(charge)
    paid = defaultdict[date, Decimal](Decimal)
    for (month, invoice_id), own in notes.items():
        disputed = [each for each in claims if each.invoices and each.month == month]
        note = Stretch.of(*own)
        if (
            all(line.amount <= 0 for line in note.lines)
            and any(each.sent_on <= own[0].dated for each in disputed)
            and not any(invoice_id in each.invoices for each in disputed)
        ):
            beyond = paid[month] - note.amount - max(each.amount for each in disputed)
            if beyond <= 0 or note.is_rounding(beyond):
                paid[month] -= note.amount
                found.update(each.cited for each in own)
    return found


def _in_the_terms_months(charge: Charge, allowance: Allowance) -> Charge:
    """In a term from the 31st, 31 January to 28 February is a month, and not a month and a day."""
    line, start = charge.line, allowance.terms_on(charge.line.first).term.start
    if line.first < line.last and are_bounds(start, line.first, line.last):
        return replace(charge, line=replace(line, last=line.last - timedelta(days=1)))
    return charge


def _doubted(charge: Charge, allowance: Allowance) -> Charge:
    line, agreed = charge.line, allowance.agreed
    if charge.doubt or line.corrected or line.kind in ("tax", "payment", "other"):
        return charge
    if line.kind == "gpu":
        began = min(agreed.signed_on, allowance.terms_on(line.first).term.start)
        doubt = msg(
            "invoice.before_signing",
            "These days are before the contract was signed, so check their year.",
        )
        return replace(charge, doubt=doubt) if line.last < began else charge
    if names_gpus(f"{line.description} {line.unit}"):
        fee = allowance.fee(line.first, line.last)
        doubt = msg(
            "invoice.like_the_fee",
            "It names GPUs and is about as large as their fee. If it is that, correct its kind.",
        )
        return replace(charge, doubt=doubt) if fee / 2 <= line.amount <= fee * NEAR else charge
    return charge


def _is_set_off(line: InvoiceLine, allowance: Allowance) -> bool:
    """Where the contract has no deposit, that is the provider's word for the prepayment."""
    prepayment = allowance.terms_on(line.first).bid.prepayment
    prepaid = line.kind == "deposit" and not prepayment.deposit and bool(prepayment.credited)
    return line.amount < 0 and (line.kind == "prepayment" or prepaid)


def _not_compared(charge: Charge, allowance: Allowance) -> InvoiceFinding | None:
    line, stretch = charge.line, Stretch.of(charge)
    terms = allowance.terms_on(line.first)
    ours, theirs = gpu_family(terms.bid.cluster.gpu_model or ""), gpu_family(line.description)
    reason: Message
    if line.kind == "tax":
        reason = msg("invoice.tax", "Tax is not checked, and every comparison is before it.")
    elif line.kind == "payment":
        reason = msg("invoice.payment", "It records a payment, and is no charge.")
    elif line.currency != terms.currency:
        reason = msg(
            "invoice.other_currency",
            "It is in {theirs} and the contract in {ours}, so it is not compared.",
            theirs=line.currency,
            ours=terms.currency,
        )
    elif line.kind == "gpu" and ours and theirs and ours != theirs:
        reason = msg(
            "invoice.other_gpu",
            "It is for {theirs}, and the contract prices {ours}.",
            theirs=theirs,
            ours=ours,
        )
    elif line.kind == "other":
        reason = msg(
            "invoice.unrecognised",
            "It matches nothing that the contract prices. If it should, correct the line's kind.",
        )
    else:
        return None
    apart = line.kind in ("tax", "payment")
    return stretch.finding(line.kind, line.description or line.label, reason, apart=apart)


def _on_gpus(
    charges: Sequence[Charge], premiums: Sequence[Charge], allowance: Allowance
) -> Iterator[InvoiceFinding]:
    fees = [each for each in charges if each.line.kind == "gpu"]
    extras = {each for stretch in stretches_of(fees) for each in extras_in(stretch, allowance)}
    reason = msg(
        "invoice.extra",
        "It is billed beside the GPU fee, and the terms on record put no price on it. If the "
        "contract has no such charge, dispute it yourself.",
    )
    for each in (each for each in fees if each.cited in extras):
        yield Stretch.of(each).finding("other", each.line.description or each.line.label, reason)
    charges = [each for each in charges if each.cited not in extras]
    for stretch in stretches_of(each for each in charges if each.line.kind == "gpu"):
        yield from GpuFee(stretch, allowance, with_premium=not _meets(stretch, premiums)).findings()
    with_set_offs = list(stretches_of(charges))
    yield from set_offs.promised_credits(with_set_offs, allowance)
    yield from set_offs.prepayment(with_set_offs, allowance)


def _meets(stretch: Stretch, charges: Sequence[Charge]) -> bool:
    return any(c.line.first <= stretch.last and stretch.first <= c.line.last for c in charges)


def _on_the_rest(
    by_kind: dict[str, list[Charge]], allowance: Allowance
) -> Iterator[InvoiceFinding]:
    compared = [c for kind, own in by_kind.items() if kind != "settlement" for c in own]
    for stretch in stretches_of(by_kind["scheduler"]):
        yield other_fees.scheduler(stretch, allowance)
    for kind in ("storage", "egress", "addresses"):
        yield from metered.findings(by_kind[kind], allowance)
    for stretch in stretches_of(by_kind["control-plane"]):
        yield other_fees.control_plane(stretch, allowance)
    for stretch in stretches_of(by_kind["support"]):
        yield other_fees.support(stretch, allowance, compared)
    for kind in (kind for kind in _ONCE if by_kind[kind]):
        used = -sum((c.line.amount for c in by_kind["gpu"] if c.line.kind == kind), Decimal(0))
        yield from other_fees.once_only(by_kind[kind], allowance, used)
    reason = msg(
        "invoice.settlement", "It pays a claim, and offsets nothing here. Record it on that claim."
    )
    for charge in by_kind["settlement"]:
        yield Stretch.of(charge).finding("settlement", "Payment of a claim", reason, apart=True)


def _overcharges(findings: Sequence[InvoiceFinding], heading: Heading) -> Iterator[Overcharge]:
    by_month = defaultdict[date, list[InvoiceFinding]](list)
    for finding in (each for each in findings if each.counts):
        by_month[finding.month].append(finding)
    for month, counted in by_month.items():
        currency = counted[0].billed.currency
        own = [each for each in counted if each.billed.currency == currency]
        if (net := net_of(own)) > 0:
            total = Money.total(net, currency)
            yield Overcharge(heading=heading, month=month, total=total, findings=tuple(own))


def _uncredited(
    charges: Sequence[Charge], settlements: Sequence[Charge], claims: Sequence[SentClaim]
) -> Money | None:
    newest = max((each.dated for each in charges), default=date.min)
    granted = [c.granted for c in claims if c.granted and c.granted_on and c.granted_on <= newest]
    if not granted:
        return None
    currency = granted[0].currency
    shown = sum((c.line.amount for c in settlements if c.line.currency == currency), Decimal(0))
    left = shown + sum(each.amount for each in granted if each.currency == currency)
    return Money.total(left, currency) if left >= 1 else None
