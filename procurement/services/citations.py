"""Holds a bid's citations to what people confirmed that its documents say."""

from dataclasses import replace

from django.db.models import QuerySet

from clustervet.provenance import Source
from clustervet.terms.differences import values_of
from procurement.models import Bid, ConfirmedTerm, ContractTerms
from procurement.terms.bid import BidTerms
from procurement.terms.citing import Passage


def confirmed_for(bid: Bid) -> QuerySet[ConfirmedTerm]:
    """Newest first, and also those of removed documents."""
    return ConfirmedTerm.unscoped.filter(document__review__bid=bid).select_related("document__file")


def behind(terms: BidTerms, confirmed: QuerySet[ConfirmedTerm]) -> dict[str, ConfirmedTerm]:
    """By key, the confirmation that each citation rests on: a standing document's if any is."""
    values, found = values_of(terms), dict[str, ConfirmedTerm]()
    for each in sorted(confirmed, key=lambda each: each.document.is_withdrawn):
        if terms.citations.get(each.key) == each.citation and values[each.key] == each.value:
            found.setdefault(each.key, each)
    return {key: found[key] for key in values if key in found}


def passages_of(bid: Bid, terms: BidTerms) -> tuple[Passage, ...]:
    return tuple(
        Passage(
            key=key,
            source=Source(
                each.cited_as,
                each.document.file.sha256,
                line=None if each.page else each.line,
                page=each.page,
            ),
            quote=each.quote,
            changed=each.changed,
        )
        for key, each in behind(terms, confirmed_for(bid)).items()
        if not each.document.is_withdrawn
    )


def less_false_citations(bid: Bid, terms: BidTerms) -> BidTerms:
    """A file may bring back a citation beside a value that its passage is known not to give."""
    confirmed = confirmed_for(bid).filter(document__withdrawn_at=None)
    known = {each.key for each in confirmed if terms.citations.get(each.key) == each.citation}
    untrue = known - behind(terms, confirmed).keys()
    return replace(terms, citations={k: c for k, c in terms.citations.items() if k not in untrue})


def answered_by_bidder(revision: ContractTerms) -> set[str]:
    """The answers whose claim and citation first came in a workbook."""
    history = revision.bid.revisions.filter(number__lte=revision.number).order_by("number")
    first_in_workbook: dict[tuple[object, ...], bool] = {}
    claims = {}
    for from_workbook, answers in history.values_list("from_workbook", "stored_terms__answers"):
        claims = {
            criterion: (criterion, each["answer"], each.get("document"), each.get("independent"))
            for criterion, each in (answers or {}).items()
        }
        first_in_workbook = dict.fromkeys(claims.values(), from_workbook) | first_in_workbook
    return {criterion for criterion, claim in claims.items() if first_in_workbook[claim]}
