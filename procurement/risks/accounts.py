"""Chooses the accounts that the financing risk rests on: filed ones before typed ones."""

import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from clustervet.provenance import Source
from clustervet.terms.tree import all_terms
from pricing.costing.months import DAYS_PER_YEAR
from procurement.risks.case import Case
from procurement.risks.declaration import Rule
from procurement.risks.findings import Findings
from procurement.terms.bid import BidTerms
from procurement.terms.filing import Filing
from procurement.terms.finances import FinancialPeriod

ACCOUNTS = "finances.statements"
MONTH_DAYS = DAYS_PER_YEAR / 12
#: Typed accounts are often rounded.
_TOLERANCE = Decimal("0.02")
#: A year of 52 weeks ends a few days off the month's end that people type.
_SAME_PERIOD_DAYS = 7
_DIFFERENCES_SHOWN = 3
_FLOWS = {"revenue", "ebit", "ebitda", "interest", "operating_cash_flow", "capex"}
_LEGAL_FORMS = {
    "incorporated": "inc",
    "corporation": "corp",
    "limited": "ltd",
    "company": "co",
    "&": "and",
}


@dataclass(frozen=True)
class Accounts:
    statement: FinancialPeriod | None = None
    #: What a flag cites: the bid's term, the filing, or both where the bid fills its gaps.
    terms: tuple[str, ...] = (ACCOUNTS,)
    filed: tuple[Source, ...] = ()
    #: Whether they can be set against the bid's debt repayments.
    in_bid_currency: bool = True
    note: Message | None = None


def choose_accounts(case: Case, found: Findings) -> Accounts:
    """The latest period counts. A filing counts only if it is the signer's or the guarantor's."""
    typed = [each for each in case.bid.finances.statements if each.period_end <= case.as_of]
    filing = _own_filing(case, found)
    candidates = []
    if filing:
        for filed in filing.statements:
            rivals = [
                t for t in typed if abs(t.period_end - filed.period_end).days <= _SAME_PERIOD_DAYS
            ]
            typed = [each for each in typed if each not in rivals]
            candidates.append(_reconciled(case, found, filing, filed, rivals))
    note = None
    if filing:
        note = msg(
            "risk.accounts.typed_later",
            "The accounts used are the bid's own. They are later than any in {file}, so no "
            "filing confirms them.",
            file=filing.source.name,
        )
    candidates += [(each, Accounts(each, note=note)) for each in typed]
    if not candidates:
        return Accounts()
    return max(candidates, key=lambda each: (each[0].period_end, each[0].months_covered))[1]


def are_the_newest(case: Case, accounts: FinancialPeriod) -> bool:
    newest = case.bid.finances.newest_accounts_to
    return newest is not None and (newest - accounts.period_end).days <= _SAME_PERIOD_DAYS


def has_foreign_filing(case: Case) -> bool:
    return any(_party(case, filing) is None for filing in case.filings)


def _legal_name(name: str) -> str:
    """The legal form is kept: "X, Inc." and "X LLC" are often a parent and its subsidiary."""
    # The SEC's register can add the state of incorporation, as in "X CORP /DE/".
    name = re.sub(r"\s*[/\\][a-z]{2,3}[/\\]?$", "", unicodedata.normalize("NFKC", name).casefold())
    words = re.findall(r"\w+|&", name.replace(".", ""))
    return "".join(_LEGAL_FORMS.get(word, word) for word in words if word != "the")


def _party(case: Case, filing: Filing) -> int | None:
    """0 for the signer, and 1 for the guarantor, whose credit is the one that counts."""
    names = [_legal_name(name or "") for name in (case.bid.parties.signing_entity, case.guarantor)]
    entity = _legal_name(filing.entity)
    return names.index(entity) if entity and entity in names else None


FOREIGN_FILING = Rule(
    "financing.foreign_filing",
    "The filed accounts are another company's",
    concern="A filing is neither the signer's nor the guarantor's",
    why="A parent's or a partner's strength does not protect the buyer unless it is bound by the "
    "contract.",
    ask="Have that company guarantee the contract, or supply the signer's own accounts.",
)


def _own_filing(case: Case, found: Findings) -> Filing | None:
    own = []
    for filing in case.filings:
        if (party := _party(case, filing)) is None:
            fact = msg(
                "risk.financing.foreign_filing.fact",
                "The filing is that of {entity}, which the bid names as neither the signer nor "
                "the guarantor. Its figures were not used.",
                entity=filing.entity,
            )
            found.flag(FOREIGN_FILING, fact, evidence=(filing.source,))
        elif filing.statements:
            own.append(((party, filing.statements[-1].period_end, filing.source.dated), filing))
    return max(own, key=lambda each: each[0])[1] if own else None


ACCOUNTS_DISAGREE = Rule(
    "financing.accounts_disagree",
    "The bid's accounts differ from the filed ones",
    concern="Typed accounts differ from filed ones for the same period",
    why="The bid's other figures, which no filing can confirm, may be as far out.",
    ask="Reconcile the bid's figures with the filing.",
)


def _disagreement(filed: FinancialPeriod, differences: dict[str, tuple[Money, Money]]) -> Message:
    """The widest gaps in figures, and the rest by name."""
    gap = {name: abs(typed.amount - real.amount) for name, (typed, real) in differences.items()}
    labels = {n: _label(n) for n in sorted(gap, key=lambda n: -gap[n])}
    sentences = [
        msg(
            "risk.financing.accounts_disagree.item",
            "{item} is {claimed} in the bid and {filed} in the filing.",
            item=labels[name],
            claimed=differences[name][0],
            filed=differences[name][1],
        )
        for name in list(labels)[:_DIFFERENCES_SHOWN]
    ]
    if rest := list(labels.values())[_DIFFERENCES_SHOWN:]:
        sentences.append(
            msg("risk.financing.accounts_disagree.more", "Also different: {items:; }.", items=rest)
        )
    return msg(
        "risk.financing.accounts_disagree.fact",
        "For the period to {day}, the filed figures were used. {differences: }",
        day=filed.period_end,
        differences=sentences,
    )


def _reconciled(
    case: Case,
    found: Findings,
    filing: Filing,
    filed: FinancialPeriod,
    typed: list[FinancialPeriod],
) -> tuple[FinancialPeriod, Accounts]:
    currency = case.bid.finances.currency or case.bid.price.currency
    comparable = filing.currency == currency
    gaps: dict[str, Decimal] = {}
    differences: dict[str, tuple[Money, Money]] = {}
    for statement in typed if comparable else ():
        for name, claimed in vars(statement).items():
            if not isinstance(claimed, Decimal) or (
                name in _FLOWS and statement.months_covered != 12
            ):
                continue
            if (actual := getattr(filed, name)) is None:
                gaps[name] = claimed
            elif abs(claimed - actual) > abs(actual) * _TOLERANCE:
                differences[name] = Money.total(claimed, currency), Money.total(actual, currency)
    if differences:
        fact = _disagreement(filed, differences)
        found.flag(ACCOUNTS_DISAGREE, fact, ACCOUNTS, evidence=(filing.source,))
    sentences = [
        msg(
            "risk.accounts.filed",
            "The accounts used are those that {entity} filed with the SEC, read from {file}.",
            entity=filing.entity,
            file=filing.source.name,
        )
    ]
    if not filed.audited:
        sentences.append(
            msg("risk.accounts.rolled", "They bring the audited year up to an unaudited quarter.")
        )
    if gaps:
        labels = [_label(name) for name in gaps]
        sentences.append(
            msg("risk.accounts.gaps", "Taken from the bid instead: {items:; }.", items=labels)
        )
    if not comparable:
        sentences.append(
            msg(
                "risk.accounts.other_currency",
                "They are in {filed}, so they were not set against the bid's figures in {typed}.",
                filed=filing.currency,
                typed=currency,
            )
        )
    return filed, Accounts(
        replace(filed, **gaps),  # type: ignore[arg-type]
        terms=(ACCOUNTS,) if gaps else (),
        filed=(filing.source,),
        in_bid_currency=comparable,
        note=msg("risk.accounts.note", "{sentences: }", sentences=sentences),
    )


def _label(name: str) -> Message:
    return all_terms(BidTerms)[f"{ACCOUNTS}.{name}"].label
