"""Records a provider's invoices, and corrects, withdraws and reinstates them."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from datetime import date
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason, reinstate, withdraw
from clustervet.errors import ClashError, InputError
from clustervet.files.storage import check_size, store
from clustervet.i18n.messages import Message, msg
from clustervet.intake.archives import unpack
from clustervet.intake.cells import DateOrder
from clustervet.intake.document import Document
from clustervet.intake.headers import spelling_key
from clustervet.intake.hints import Hints
from clustervet.money import Money
from procurement.documents.reviews import request_billing_review
from procurement.invoices import cautions
from procurement.invoices.files import Given
from procurement.invoices.kinds import kind_of
from procurement.invoices.lines import MOST_LINES, TOO_MANY_LINES, InvoiceLine
from procurement.invoices.periods import up_to_last_day
from procurement.invoices.reading import read_invoices
from procurement.models import Contract, Invoice
from procurement.services.contract_lock import check_stands, lock_standing
from procurement.services.days import check_has_come
from procurement.services.invoice_checks import fresh_check, recheck_invoices

_LONGEST_NUMBER = 100


def typed_line(**values: Any) -> InvoiceLine:
    """With no `kind`, its words decide. With no `amount`, its quantity and unit price do."""
    given = {key: value for key, value in values.items() if value not in (None, "")}
    if "amount" not in given and {"quantity", "unit_price", "currency"} <= given.keys():
        for key in ("quantity", "unit_price"):
            schema.check(schema.SignedAmount, given[key], place=key)
        given["amount"] = Money.total(
            given["quantity"] * given["unit_price"], given["currency"]
        ).amount
    if "amount" not in given:
        raise InputError(msg("invoice.no_amount", "Give the amount."), place="amount")
    words = given.get("description", ""), given.get("unit", "")
    line = schema.load(InvoiceLine, {"kind": kind_of(*words, given["amount"])} | given)
    return replace(line, last=up_to_last_day(line.first, line.last)[1])


@transaction.atomic
def enter_invoice(
    contract: Contract,
    *,
    number: str,
    issued_on: date | None = None,
    lines: Sequence[InvoiceLine],
    anyway: bool = False,
    user: User | None = None,
) -> tuple[Invoice, bool]:
    """The invoice, and whether it is new. `anyway` records one that looks like another."""
    lock_standing(contract)
    invoice = Invoice(contract=contract, number=number, issued_on=issued_on, created_by=user)
    _add_doubts(invoice, cautions.on_typed(lines))
    recorded = _record(invoice, lines, anyway=anyway)
    _weigh(contract, [recorded], anyway=anyway)
    _follow(contract, user)
    return recorded


def upload_invoices(
    contract: Contract,
    name: str,
    content: IO[bytes],
    *,
    number: str = "",
    issued_on: date | None = None,
    first: date | None = None,
    last: date | None = None,
    currency: str = "",
    date_order: DateOrder | None = None,
    anyway: bool = False,
    user: User | None = None,
) -> list[tuple[Invoice, bool]]:
    """Each invoice in the file, and whether it is new. All are recorded, or none is."""
    check_stands(contract)
    check_size(name, content, place="file")
    currency = currency.strip().upper() or contract.latest_terms.inputs.bid.price.currency
    schema.check(schema.Currency, currency, place="currency")
    if first and last and last < first:
        raise InputError(msg("invoice.last_first", "is before the first day"), place="last")
    given = Given(currency=currency, number=number, issued_on=issued_on, first=first, last=last)
    name = name.replace("\0", "")[-255:]
    with TemporaryDirectory(prefix="clustervet-") as scratch:
        path = _one_table(name, content, Path(scratch))
        hints = Hints(timezone="UTC", date_order=date_order or None)
        read = read_invoices(Document(path, hints, name=name), given)
    with transaction.atomic():
        lock_standing(contract)
        file, recorded = store(content), list[tuple[Invoice, bool]]()
        for each in read:
            invoice = Invoice(
                contract=contract,
                number=each.number,
                issued_on=each.issued_on,
                format=each.format,
                file=file,
                file_name=name,
                created_by=user,
            )
            _add_doubts(invoice, each.doubts)
            # Invoices that come in one file are plainly different ones.
            beside = [other for other, _ in recorded]
            recorded.append(_record(invoice, each.lines, anyway=anyway, beside=beside))
        _weigh(contract, recorded, anyway=anyway)
        _follow(contract, user)
    return recorded


def _one_table(name: str, content: IO[bytes], scratch: Path) -> Path:
    """An export often comes compressed."""
    content.seek(0)
    with (path := scratch / "upload").open("wb") as copy:
        shutil.copyfileobj(content, copy)
    (scratch / "unpacked").mkdir()
    members, _ = unpack(path, name, scratch / "unpacked")
    if len(members) != 1:
        cause = msg("invoice.archive", "an archive should hold one table; upload each on its own")
        raise InputError(cause, file=name)
    if members[0].fault or members[0].cut_off:
        cause = members[0].fault or msg("invoice.archive_cut", "the archive is cut off")
        raise InputError(cause, file=name)
    return members[0].path


def _record(
    invoice: Invoice, lines: Sequence[InvoiceLine], *, anyway: bool, beside: Sequence[Invoice] = ()
) -> tuple[Invoice, bool]:
    _fill(invoice, invoice.number, invoice.issued_on, lines)
    if same := _namesake(invoice):
        if _said(same) == _said(invoice) or (invoice.file_id and same.file_id == invoice.file_id):
            return same, False
        raise ClashError(_number_taken(same), place="number")
    others = [each for each in _others(invoice) if each not in beside]
    if not anyway and (twin := next((e for e in others if _looks_like(e, invoice)), None)):
        cause = msg(
            "invoice.twin",
            "Invoice {name} charges the same for the same days. If this is that one again, it is "
            "on record already. If the provider sent both, confirm that it is another.",
            name=twin.number,
        )
        raise ClashError(cause, place="anyway")
    invoice.save()
    log_activity(invoice.created_by, "uploaded" if invoice.file else "created", invoice)
    return invoice, True


def _add_doubts(invoice: Invoice, doubts: Iterable[Message]) -> None:
    invoice.stored_doubts = [*invoice.stored_doubts, *map(schema.dump, doubts)]


def _weigh(contract: Contract, recorded: Sequence[tuple[Invoice, bool]], *, anyway: bool) -> None:
    """Whoever confirmed a repeat has been told that the same days are billed twice."""
    check = fresh_check(contract, as_read=True)
    for invoice in (invoice for invoice, new in recorded if new):
        findings = check.on_invoice(invoice.pk)
        alone = [f for f in findings if all(c.invoice_id == invoice.pk for c in f.lines)]
        if doubts := list(cautions.on_size(alone if anyway else findings)):
            _add_doubts(invoice, doubts)
            invoice.save()


def _fill(
    invoice: Invoice, number: str, issued_on: date | None, lines: Sequence[InvoiceLine]
) -> None:
    number = " ".join(number.replace("\0", "").split())
    if not spelling_key(number) or len(number) > _LONGEST_NUMBER:
        cause = msg(
            "invoice.number",
            "An invoice's number needs a letter or a digit, and has at most {limit} characters.",
            limit=_LONGEST_NUMBER,
        )
        raise InputError(cause, place="number")
    if issued_on and (invoice.pk is None or issued_on != invoice.issued_on):
        check_has_come(issued_on, place="issued_on")
    if not lines:
        raise InputError(msg("invoice.empty", "An invoice needs a line."), place="lines")
    if len(lines) > MOST_LINES:
        raise InputError(TOO_MANY_LINES, file=invoice.file_name)
    invoice.number, invoice.issued_on = number, issued_on
    invoice.stored_lines = [schema.dump(line, brief=True) for line in lines]


def _others(invoice: Invoice) -> list[Invoice]:
    return list(invoice.contract.invoices.filter(withdrawn_at=None).exclude(pk=invoice.pk))


def _namesake(invoice: Invoice) -> Invoice | None:
    """INV-007 and inv 007 are one number."""
    key = spelling_key(invoice.number)
    return next((each for each in _others(invoice) if spelling_key(each.number) == key), None)


def _number_taken(invoice: Invoice) -> Message:
    return msg(
        "invoice.number_taken",
        "Invoice {name} is on record with other lines. Correct that one, or withdraw it first.",
        name=invoice.number,
    )


def _said(invoice: Invoice) -> list[tuple[date, date, str, Decimal]]:
    """However its lines are worded and ordered."""
    return sorted((e.first, e.last, e.currency, e.money.amount) for e in invoice.lines)


def _looks_like(one: Invoice, other: Invoice) -> bool:
    """One typed in and then uploaded under another number would read as billed twice."""

    def alike(counts: Callable[[InvoiceLine], bool]) -> bool:
        ours, theirs = (list(filter(counts, each.lines)) for each in (one, other))
        total = round(sum(line.amount for line in ours))
        overlap = any(a.first <= b.last and b.first <= a.last for a in ours for b in theirs)
        return bool(total) and total == round(sum(line.amount for line in theirs)) and overlap

    return alike(lambda line: line.kind == "gpu") or alike(
        lambda line: line.kind not in ("tax", "payment")
    )


def _follow(contract: Contract, user: User | None) -> None:
    recheck_invoices(contract, user)
    request_billing_review(contract, briefs_only=True)


def _locked(invoice: Invoice) -> Invoice:
    lock_standing(contract := invoice.contract)
    return contract.invoices.get(pk=invoice.pk)


@transaction.atomic
def correct_invoice(
    invoice: Invoice, *, compared: bool = False, reason: str, user: User | None, **changes: Any
) -> None:
    """`changes` may give `number` and `issued_on`. `compared` clears its doubts."""
    reason, invoice = check_reason(reason), _locked(invoice)
    before: dict[str, Any] = {"number": invoice.number, "issued_on": invoice.issued_on}
    _fill(invoice, lines=invoice.lines, **(before | changes))
    if not invoice.is_withdrawn and (same := _namesake(invoice)):
        raise ClashError(_number_taken(same), place="number")
    said = _changes(before, {key: getattr(invoice, key) for key in before})
    if compared and invoice.stored_doubts:
        invoice.stored_doubts = []
        said.append("Compared with the original.")
    _save(invoice, said, reason, user)


@transaction.atomic
def correct_line(
    invoice: Invoice, place: int, *, reason: str, user: User | None, **changes: Any
) -> None:
    """`place` counts from 1, and one past the last adds a line. What is not given stays."""
    reason, invoice = check_reason(reason), _locked(invoice)
    lines = list(invoice.lines)
    if not 0 < place <= len(lines) + 1:
        raise InputError(msg("invoice.no_line", "There is no such line."), place="line")
    before = _typed(lines[place - 1]) if place <= len(lines) else {}
    line = typed_line(**(before | changes))
    if before and (before | changes) == before:
        return
    if before:
        _check_amount_follows(lines[place - 1], line)
    rows = lines[place - 1].rows if before else None
    lines[place - 1 : place] = [replace(line, rows=rows, corrected=True)]
    _fill(invoice, invoice.number, invoice.issued_on, lines)
    said = _changes(before, _typed(line))
    _save(invoice, said and [f"Line {place}.", *said], reason, user)


def _check_amount_follows(before: InvoiceLine, line: InvoiceLine) -> None:
    """A form comes with the old amount filled in, and only the amount is checked."""

    def product(each: InvoiceLine) -> Money | None:
        if each.quantity and each.unit_price:
            return Money.total(each.quantity * each.unit_price, each.currency)
        return None

    if product(before) == line.money and product(line) not in (None, line.money):
        cause = msg(
            "invoice.stale_amount",
            "This is no longer the quantity times the price. Correct it too, or leave it empty.",
        )
        raise InputError(cause, place="amount")


def _typed(line: InvoiceLine) -> dict[str, Any]:
    names = (each.name for each in fields(line) if each.name not in ("rows", "corrected"))
    return {name: getattr(line, name) for name in names}


def _changes(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    def shown(value: object) -> object:
        return "none" if value in (None, "") else value

    return [
        f"{key.replace('_', ' ').capitalize()}: from {shown(before.get(key))} to {shown(value)}."
        for key, value in now.items()
        if shown(before.get(key)) != shown(value)
    ]


def _save(invoice: Invoice, changes: list[str], reason: str, user: User | None) -> None:
    if changes:
        invoice.save()
        log_activity(user, "corrected", invoice, " ".join([*changes, reason]))
        _follow(invoice.contract, user)


@transaction.atomic
def withdraw_invoice(invoice: Invoice, *, reason: str, user: User | None) -> None:
    """It stops counting, and its number is free. Its file is kept."""
    if withdraw(invoice := _locked(invoice), reason=reason, user=user):
        _follow(invoice.contract, user)


@transaction.atomic
def reinstate_invoice(invoice: Invoice, *, reason: str, user: User | None) -> None:
    invoice = _locked(invoice)
    if same := _namesake(invoice):
        cause = msg(
            "invoice.replaced",
            "Another invoice {name} stands. Withdraw it first.",
            name=same.number,
        )
        raise ClashError(cause)
    if reinstate(invoice, reason=reason, user=user):
        _follow(invoice.contract, user)
