"""The SEC's companyfacts JSON: every figure that one company has filed, with its repeats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Reader
from clustervet.provenance import Source
from procurement.readers import tags
from procurement.terms.filing import Filing
from procurement.terms.finances import FinancialPeriod

_ANNUAL_FORMS = {"10-K", "20-F", "40-F"}
_YEAR_DAYS = range(350, 381)
_NAME = re.compile(r'"entityName"\s*:')
_FACTS = re.compile(r'"facts"\s*:\s*\{')

_Items = dict[str, Decimal | None]


@dataclass(frozen=True)
class _Fact:
    tag: str
    currency: str
    start: date | None
    end: date
    value: Decimal
    filed: date
    annual_report: bool

    @property
    def spans_a_year(self) -> bool:
        return self.start is not None and (self.end - self.start).days in _YEAR_DAYS


def read_filing(document: Document, as_of: date = date.max, *, sha256: str = "") -> Filing:
    """The latest fiscal year filed by `as_of`, and the twelve months to any later quarter."""
    company = _company(document)
    facts = sorted((f for f in _facts(company) if f.end <= f.filed <= as_of), key=lambda f: f.filed)
    filing = Filing(
        entity=" ".join(company["entityName"].replace("\0", "").split())[:200],
        source=Source(document.name, sha256),
    )
    years = [fact for fact in facts if fact.annual_report and fact.spans_a_year]
    if not years:
        return filing
    end = max(fact.end for fact in years)
    # A company can change its currency, or translate a few figures for convenience.
    currency = Counter(f.currency for f in years if f.end == end).most_common(1)[0][0]
    facts = [fact for fact in facts if fact.currency == currency]
    reported = [fact for fact in facts if fact.annual_report and fact.end == end]
    flows = {fact.tag: fact.value for fact in reported if fact.spans_a_year}
    year = _statement(end, flows, reported, audited=True)
    later = _rolled_forward(year, flows, facts)
    statements = (year, later) if later else (year,)
    filed = max(fact.filed for fact in facts if fact.end == statements[-1].period_end)
    source = replace(filing.source, dated=filed)
    return replace(filing, currency=currency, statements=statements, source=source)


def _company(document: Document) -> dict[str, Any]:
    companies = [
        value
        for _, value in document.json_values
        if isinstance(value, dict)
        and isinstance(value.get("entityName"), str)
        and isinstance(value.get("facts"), dict)
    ]
    if len(companies) == 1:
        return companies[0]
    raise document.refusal(
        msg("companyfacts.several", "it holds several companies' facts; give each its own file")
        if companies
        else msg("companyfacts.damaged", "the JSON is cut off or damaged; download it again")
    )


def _facts(company: dict[str, Any]) -> Iterator[_Fact]:
    """`fy`, `fp` and `frame` describe the filing rather than the figure, so none is used."""
    for taxonomy in ("us-gaap", "ifrs-full"):
        for tag, concept in company["facts"].get(taxonomy, {}).items():
            units = concept["units"] if tag in tags.ALL else {}
            for unit in filter(re.compile("[A-Z]{3}").fullmatch, units):
                for fact in units[unit]:
                    form = str(fact.get("form")).removesuffix("/A")
                    if form not in {*_ANNUAL_FORMS, "10-Q"} or fact.get("val") is None:
                        continue
                    yield _Fact(
                        tag=tag,
                        currency=unit,
                        start=date.fromisoformat(fact["start"]) if fact.get("start") else None,
                        end=date.fromisoformat(fact["end"]),
                        value=Decimal(str(fact["val"])),
                        filed=date.fromisoformat(fact["filed"]),
                        annual_report=form in _ANNUAL_FORMS,
                    )


def _rolled_forward(
    year: FinancialPeriod, flows: dict[str, Decimal], facts: list[_Fact]
) -> FinancialPeriod | None:
    """The year, plus this year to date, less the same months a year before.

    Tags stop, so a quarter that lacks a figure which the year has is passed over.
    """
    opening = year.period_end + timedelta(days=1)
    to_date = [f for f in facts if f.start and abs((f.start - opening).days) <= 7]
    for end in sorted({fact.end for fact in to_date}, reverse=True):
        days = (end - opening).days
        now = {fact.tag: fact.value for fact in to_date if fact.end == end}
        before = {
            fact.tag: fact.value
            for fact in facts
            if fact.start
            and (end - fact.end).days in _YEAR_DAYS
            and abs((fact.end - fact.start).days - days) <= 10
        }
        rolled = {t: flows[t] + now[t] - before[t] for t in flows if t in now and t in before}
        statement = _statement(end, rolled, [f for f in facts if f.end == end], audited=False)
        if all(getattr(statement, name) is not None for name in _stated(year)):
            return statement
    return None


def _stated(statement: FinancialPeriod) -> list[str]:
    return [name for name, value in vars(statement).items() if value is not None]


def _statement(
    end: date, flows: dict[str, Decimal], facts: list[_Fact], *, audited: bool
) -> FinancialPeriod:
    """`facts` are in order of filing, so the last repeat of a figure stands."""
    balances = {fact.tag: fact.value for fact in facts if fact.start is None}
    items = _first(tags.FLOWS, flows) | _first(tags.BALANCES, balances)
    for item in tags.TOTALS:
        # Revenue with sales tax in it is larger, and no more whole.
        wholes = [t for t in tags.FLOWS[item] if "IncludingAssessedTax" not in t]
        items[item] = _largest(wholes, flows) or items[item]
    items["debt"] = _debt(balances)
    ebit, depreciation = items["ebit"], items.pop("depreciation")
    items["ebitda"] = None if ebit is None or depreciation is None else ebit + depreciation
    items["working_capital"] = _less(items.pop("current_assets"), items.pop("current_liabilities"))
    if items["liabilities"] is None:
        items["liabilities"] = _less(items["assets"], items["equity"])
    table = {"period_end": end, "months": 12, "audited": audited}
    try:
        return schema.load(FinancialPeriod, table | items)
    except InputError as error:
        # A figure filed with the wrong sign is unknown; it does not spoil the others.
        wrong = dict.fromkeys(problem.place for problem in error.problems)
        return schema.load(FinancialPeriod, table | items | wrong)


def _first(tags: dict[str, Any], values: dict[str, Decimal]) -> _Items:
    return {item: next((values[t] for t in tags[item] if t in values), None) for item in tags}


def _largest(names: Iterable[str], values: dict[str, Decimal]) -> Decimal | None:
    return max((values[name] for name in names if name in values), default=None)


def _debt(balances: dict[str, Decimal]) -> Decimal | None:
    """The largest total that the tags make. What is due within a year is not the debt alone."""
    short, portion, current = (
        _largest(names, balances) or Decimal(0)
        for names in (tags.SHORT_TERM_DEBT, tags.CURRENT_PORTION, tags.CURRENT_DEBT)
    )
    beside = {
        tags.ALL_DEBT: Decimal(0),
        tags.LONG_TERM_DEBT: short,
        tags.NONCURRENT_DEBT: max(current, portion + short),
    }
    totals = (
        main + rest
        for names, rest in beside.items()
        if (main := _largest(names, balances)) is not None
    )
    return max(totals, default=None)


def _less(whole: Decimal | None, part: Decimal | None) -> Decimal | None:
    return None if whole is None or part is None else whole - part


def _find(document: Document) -> int | None:
    line = document.find(_NAME)
    return line if line and document.find(_FACTS) else None


def _read(document: Document) -> Reading:
    from procurement.risks.ratios import credit_ratios
    from procurement.risks.rules import shipped_rules

    filing = read_filing(document)
    if not filing.statements:
        raise document.refusal(
            msg("companyfacts.no_year", "it holds no fiscal year from a form 10-K, 20-F or 40-F")
        )
    year = filing.statements[0]
    ratios = {ratio.key: ratio.value for ratio in credit_ratios(year, shipped_rules().financing)}
    leverage, net_debt = ratios["leverage"], _less(year.debt, year.cash)
    if net_debt is not None and net_debt <= 0 and year.ebitda and year.ebitda > 0:
        # The dossier says this in words.
        leverage = float(net_debt / year.ebitda)
    amounts = {name: getattr(year, name) for name in ("revenue", "ebitda", "debt", "cash")}
    figures = {
        "ebitda_interest_cover": ratios["interest_cover"],
        "net_debt_to_ebitda": leverage,
        "altman_z2": ratios["altman_z2"],
    }
    summary = {
        "entity": filing.entity,
        "currency": filing.currency,
        "period_end": year.period_end.isoformat(),
        **{name: round(amount) for name, amount in amounts.items() if amount is not None},
        **{name: round(value, 3) for name, value in figures.items() if value is not None},
    }
    return Reading(format=READER.format, summary=summary, records=(filing,))


READER = Reader(
    format="sec-companyfacts",
    produced_by=(
        "`https://data.sec.gov/api/xbrl/companyfacts/CIK##########.json`, with the ten-digit "
        "number of the signer or guarantor"
    ),
    gives="The latest accounts, in US-GAAP or IFRS, for the [financing risk](filings.md)",
    find=_find,
    read=_read,
    version=2,
)
