"""Reads the European Central Bank's euro reference rates, for one day or their whole history."""

from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Context, Decimal

from babel.numbers import list_currencies

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Reader
from clustervet.intake.tables import Column, header_line, read_table
from pricing.terms import ExchangeRate

_ALWAYS = ("USD", "JPY", "CZK", "DKK", "GBP")
_TELLING = (Column("Date"), *(Column(code, blanks=True) for code in _ALWAYS))
#: The history goes back to 1999. An index is served for two years, and one month more.
_KEPT = timedelta(days=800)
_LIMITS = (Decimal("0.001"), Decimal(10**7))
#: The bank itself gives five or six digits.
_CROSS = Context(prec=7)


def _read(document: Document) -> Reading:
    others = sorted(list_currencies() - {"EUR", *_ALWAYS})
    table = read_table(document, (*_TELLING, *(Column(code, required=False) for code in others)))
    days = [day for day in table.dates("Date") if day]
    if not days:
        raise document.refusal(msg("ecb.no_rows", "the table has a header but no rates"))
    columns = {code: table.numbers(code) for code in (*_ALWAYS, *others) if table.has(code)}
    first = max(days) - _KEPT
    kept: dict[date, dict[str, Decimal]] = {}
    for row, day in enumerate(days):
        if day < first:
            continue
        rates = {code: rate for code, cells in columns.items() if (rate := cells[row]) is not None}
        for code, rate in rates.items():
            if not _LIMITS[0] <= rate <= _LIMITS[1]:
                cause = msg("ecb.rate", "{text} cannot be a rate for one euro", text=str(rate))
                raise table.refusal(row, code, cause)
        if kept.setdefault(day, rates) != rates:
            raise table.refusal(row, "Date", msg("ecb.twice", "this day has other rates above"))
    warnings = list(table.warnings)
    if min(days) < first:
        warnings.append(msg("ecb.old", "Rates from before {day} were left out.", day=first))
    summary = {
        "days": len(kept),
        "first_date": min(kept).isoformat(),
        "last_date": max(kept).isoformat(),
        "currencies": sorted({code for rates in kept.values() for code in rates}),
    }
    records = tuple(rate for day in sorted(kept) for rate in _rates(day, kept[day]))
    return Reading(format=READER.format, summary=summary, records=records, warnings=tuple(warnings))


READER = Reader(
    format="ecb-rates",
    produced_by="The ECB's `eurofxref.csv` or `eurofxref-hist.csv`",
    gives="Exchange rates by day",
    find=lambda document: header_line(document, _TELLING),
    read=_read,
    version=2,
    table=True,
)


def _rates(day: date, per_euro: dict[str, Decimal]) -> Iterator[ExchangeRate]:
    """Indices are in dollars, so each currency also gets its rate against the dollar."""
    for code, rate in per_euro.items():
        source = "European Central Bank"
        yield ExchangeRate(base="EUR", quote=code, rate=rate, dated=day, source=source)
        if code != "USD" and "USD" in per_euro:
            cross = _CROSS.divide(rate, per_euro["USD"])
            source += ", calculated through the euro"
            yield ExchangeRate(base="USD", quote=code, rate=cross, dated=day, source=source)
