"""Reads a table of prices per GPU-hour, one quote a row."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

from babel.numbers import is_currency

from clustervet.files.exports import unguarded
from clustervet.i18n.messages import Message, msg
from clustervet.intake.cells import currency_in
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Reader
from clustervet.intake.tables import Column, Table, header_line, read_table
from clustervet.money import Money
from pricing.quotes import INDEX_CURRENCY, PriceBasis, PriceKind, Quote, voter
from ratings.hardware.gpus import gpu_variant

_T = TypeVar("_T")

_PRICE_HEADINGS = (
    *("price_per_gpu_hour", "per_gpu_hour", "price", "usd_hr", "usd_gpu_hr", "usd_gpu_hour"),
    *("usd_per_gpu_hr", "price_usd", "gpu_hour", "gpu_hr"),
    *(
        "가격",
        "단가",
        "시간당 가격",
        "시간당 단가",
        "시간당 요금",
        "GPU 시간당 가격",
        "GPU 시간당 단가",
    ),
    *(f"{code}_per_gpu_hour" for code in ("eur", "gbp", "jpy", "krw")),
)
_SELLER = ("공급사", "공급자", "공급업체", "제공업체", "업체", "업체명")
_MONTHS = ("기간", "약정", "약정 기간", "계약 기간", "약정 개월")
_TELLING = (
    Column("provider", ("vendor", "supplier", "cloud", "provider_name", *_SELLER)),
    Column("gpu", ("gpu_model", "gpu_type", "gpu_name", "accelerator", "GPU 모델", "GPU 종류")),
    Column("usd_per_gpu_hour", _PRICE_HEADINGS, blanks=True),
)
ID_COLUMN = "clustervet_id"
#: An export's last columns, which say what ClusterVet made of each row.
FOR_READING = ("matched_provider", "matched_gpu", "status", "file")
COLUMNS = (
    Column("date", ("dated", "day", "quote_date", "quoted_on", "날짜", "일자", "견적일")),
    *_TELLING,
    Column(
        "term_months", ("term", "contract_months", "contract_term", "commitment_months", *_MONTHS)
    ),
    Column("currency", ("ccy", "통화"), required=False),
    Column("kind", ("price_kind", "가격 종류", "요금제"), required=False),
    Column("basis", ("price_basis",), required=False),
    Column("region", ("location", "지역", "리전"), required=False),
    Column("source", ("source_url", "출처"), required=False),
    Column("checked_on", ("fetched_at", "last_seen", "확인일"), required=False),
    Column("invented", required=False),
    Column(ID_COLUMN, required=False),
    Column("withdrawn_reason", required=False),
)
_PRICE = "usd_per_gpu_hour"
_KINDS = {kind.value: kind for kind in PriceKind}
_KINDS |= dict.fromkeys(
    ("on-demand", "secure", "reserved", "committed", "온디맨드", "약정"), PriceKind.FIRM
)
_KINDS |= dict.fromkeys(("preemptible", "interruptible", "스팟"), PriceKind.SPOT)
_BASES = {basis.value: basis for basis in PriceBasis}
_BASES |= {"list price": PriceBasis.LIST, "deal": PriceBasis.TRANSACTION}
_BASES |= {"quoted": PriceBasis.QUOTE, "contract": PriceBasis.TRANSACTION}
_TERM = re.compile(r"'?(\d{1,3})(?:[.,]0+)?[ -]?(?:(y|yrs?|years?|년)|m|mos?|months?|개월)?")
_OTHER_UNIT = re.compile(
    r"node|instance|server|month|day|year|week|min|sec|cent|\d ?x|x ?\d"
    r"|노드|인스턴스|서버|대당|[월일년연주분초]|[천만] ?원|\d ?장"
)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_TERM = 180
_LONGEST_NAME = 200
_HIGHEST_PRICE = 10**9


def read_columns(document: Document) -> tuple[dict[str, list[Any]], tuple[Message, ...]]:
    """The table's checked values, under the names of a `Quote`'s fields, and any warnings."""
    table = read_table(document, COLUMNS)
    if not len(table):
        raise document.refusal(msg("quotes.no_rows", "the table has a header but no quotes"))
    _check_units(table, document)
    prices = table.numbers(_PRICE)
    columns: dict[str, list[Any]] = {
        "dated": table.dates("date"),
        "provider": _each(table, "provider", table.texts("provider"), _name),
        "gpu": _each(table, "gpu", table.texts("gpu"), _name),
        "term_months": _each(table, "term_months", table.texts("term_months"), _term),
        "price": _each(table, _PRICE, prices, _price),
        "currency": _currencies(table, prices),
        "kind": [kind or PriceKind.FIRM for kind in table.choices("kind", _KINDS)],
        "basis": [basis or PriceBasis.UNSTATED for basis in table.choices("basis", _BASES)],
        "region": _each(table, "region", table.texts("region"), _name),
        "source": _each(table, "source", table.paragraphs("source"), _lines),
        "checked_on": table.dates("checked_on"),
        "invented": list(map(bool, table.booleans("invented"))),
        ID_COLUMN: _each(table, ID_COLUMN, table.texts(ID_COLUMN), _reference),
        "withdrawn_reason": _each(
            table, "withdrawn_reason", table.paragraphs("withdrawn_reason"), _lines
        ),
        "line": table.lines,
    }
    warnings = list(table.warnings)
    expected = FOR_READING if table.has(ID_COLUMN) else ()
    if ignored := tuple(heading for heading in table.ignored_headings if heading not in expected):
        warnings.append(msg("quotes.ignored", "Columns not used: {columns}.", columns=ignored))
    return columns, tuple(warnings)


def _read(document: Document) -> Reading:
    columns, warnings = read_columns(document)
    amounts = zip(columns["price"], columns.pop("currency"), strict=True)
    columns["price"] = [None if amount is None else Money(amount, code) for amount, code in amounts]
    rows = zip(*columns.values(), strict=True)
    quotes = tuple(Quote(**dict(zip(columns, row, strict=True))) for row in rows)
    gpus = {name: gpu_variant(name) for name in set(columns["gpu"])}
    summary = {
        "quotes": len(quotes),
        "priced_gpu_rows": sum(1 for quote in quotes if quote.price and quote.price.amount > 0),
        "providers": len(set(map(voter, columns["provider"]))),
        "gpus": sorted({gpu.id for gpu in gpus.values() if gpu}),
        "unknown_gpus": sorted(name for name, gpu in gpus.items() if gpu is None),
        "first_date": min(columns["dated"]).isoformat(),
        "last_date": max(columns["dated"]).isoformat(),
    }
    return Reading(format=READER.format, summary=summary, records=quotes, warnings=warnings)


READER = Reader(
    format="quote-table",
    produced_by="A CSV or XLSX [table of quotes](prices.md)",
    gives="Each provider's price per GPU-hour",
    find=lambda document: header_line(document, _TELLING),
    read=_read,
    version=2,
    table=True,
)


class _BadCellError(Exception):
    pass


def _each(table: Table, column: str, values: list[Any], clean: Callable[[Any], _T]) -> list[_T]:
    cleaned = {}
    for value in dict.fromkeys(values):
        try:
            cleaned[value] = clean(value)
        except _BadCellError as error:
            raise table.refusal(values.index(value), column, error.args[0]) from None
    return list(map(cleaned.__getitem__, values))


def _check_units(table: Table, document: Document) -> None:
    """The table reader ignores a unit in brackets, and here a unit changes the meaning."""
    price, term = table.heading(_PRICE), table.heading("term_months")
    if _OTHER_UNIT.search(price.casefold()):
        raise document.refusal(
            msg("quotes.unit", "the column “{column}” should be per GPU and hour", column=price)
        )
    if re.search(r"year|yr|day|week|hour|[년연일주]|시간", term.casefold()):
        raise document.refusal(
            msg("quotes.term_unit", "the column “{column}” should be in months", column=term)
        )


def _printable(text: str) -> str:
    words = _COLOUR_CODE.sub("", unguarded(text)).split()
    return "".join(filter(str.isprintable, " ".join(words)))


def _lines(text: str) -> str:
    return "\n".join(map(_printable, text.split("\n")))


def _name(text: str) -> str:
    text = _printable(unicodedata.normalize("NFKC", text))
    if len(text) > _LONGEST_NAME:
        raise _BadCellError(
            msg("quotes.long", "this is longer than {limit} characters", limit=_LONGEST_NAME)
        )
    return text


def _reference(text: str) -> str:
    if text and not re.fullmatch(r"Q[0-9a-f]{16}-[0-9]{1,9}", text):
        raise _BadCellError(
            msg(
                "quotes.bad_id",
                "“{text}” is not an id from an export; leave the cell empty for a new quote",
                text=text[:60],
            )
        )
    return text


def _term(text: str) -> int:
    text = text.casefold()
    if re.fullmatch(r"on[ _-]?demand|온디맨드|무약정", text):
        return 0
    found = _TERM.fullmatch(text)
    months = int(found[1]) * (12 if found[2] else 1) if found else None
    if months is None or months > _LONGEST_TERM:
        raise _BadCellError(
            msg(
                "quotes.term",
                "“{text}” is not a number of months from 0 (on demand) to {limit}",
                text=text[:60],
                limit=_LONGEST_TERM,
            )
        )
    return months


def _price(amount: Decimal | None) -> Decimal | None:
    if amount is None:
        return None
    if not 0 <= amount < _HIGHEST_PRICE - 1:
        raise _BadCellError(
            msg("quotes.price", "{text} cannot be a price per GPU-hour", text=str(amount))
        )
    # As many places as are stored, so that a file gives one index wherever it is read.
    return round(amount, 6)


def _currencies(table: Table, prices: list[Decimal | None]) -> list[str]:
    headed = currency_in(table.heading(_PRICE))

    def settle(cell: tuple[str, str | None, bool]) -> str:
        written, signed, priced = cell
        code = written.upper() if is_currency(written.upper()) else currency_in(written)
        if written and code is None:
            raise _BadCellError(
                msg("quotes.currency", "“{text}” is not a currency such as USD", text=written[:60])
            )
        stated = sorted({code or "", signed or "", headed or ""} - {""})
        if len(stated) > 1:
            raise _BadCellError(
                msg(
                    "quotes.two_currencies",
                    "the row and the heading name several currencies ({codes}); for mixed "
                    "currencies, head the column price and add a currency column",
                    codes=stated,
                )
            )
        if priced and not stated:
            raise _BadCellError(
                msg("quotes.no_currency", "this price has no currency; add a currency column")
            )
        return stated[0] if stated else INDEX_CURRENCY

    priced = (price is not None for price in prices)
    cells = list(zip(table.texts("currency"), table.currencies(_PRICE), priced, strict=True))
    return _each(table, "currency" if table.has("currency") else _PRICE, cells, settle)
