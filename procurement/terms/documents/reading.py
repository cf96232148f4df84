"""From a document's bytes to the terms that it proposes."""

import re

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.progress import track
from procurement.terms.documents.finders.assignment import find_assignment
from procurement.terms.documents.finders.dates import day_of_offer, find_dates
from procurement.terms.documents.finders.delivery import find_delivery
from procurement.terms.documents.finders.exclusions import find_exclusions
from procurement.terms.documents.finders.exit import find_exit
from procurement.terms.documents.finders.finding import Finding, Findings
from procurement.terms.documents.finders.labels import find_labelled
from procurement.terms.documents.finders.liability import find_liability
from procurement.terms.documents.finders.parties import find_parties
from procurement.terms.documents.finders.payment import find_payment
from procurement.terms.documents.finders.price import DOLLARS, find_price
from procurement.terms.documents.finders.remedies import find_remedies
from procurement.terms.documents.finders.rights import find_rights
from procurement.terms.documents.finders.sums import sums_in
from procurement.terms.documents.finders.uptime import find_uptime
from procurement.terms.documents.formats.opening import open_document
from procurement.terms.documents.proposals import DocumentTerms
from procurement.terms.documents.ranking import ranked
from procurement.terms.documents.statements import Statements
from procurement.terms.merging import GPU_PRICES

_EVERYDAY_WORDS = re.compile(
    r"\b(?:the|and|of|to|for|with|price|month|hour|nodes?|gpus?)\b|[가-힣]+"
)
_OTHER_LANGUAGE = msg(
    "document.other_language", "the text is not in English or Korean, so its terms were not read"
)


def read_terms(data: bytes, name: str) -> DocumentTerms:
    """Raises `InputError` for a document that is encrypted, damaged, too large or without text."""
    try:
        contents = open_document(data, name)
    except InputError as error:
        raise InputError(error.problems[0].cause, file=name) from None
    text = Statements(contents.blocks)
    sample = text.lowered[:20_000]
    letters = sum(map(str.isalpha, sample))
    if len(_EVERYDAY_WORDS.findall(sample)) < letters // 300:
        return DocumentTerms(name, warnings=(*contents.warnings, _OTHER_LANGUAGE))
    found = list(_in_one_currency(list(_findings(text))))
    findings = [each for each in found if isinstance(each, Finding)]
    doubts = {str(each): each for each in found if isinstance(each, Message)}
    warnings = [*contents.warnings, *list(doubts.values())[:10]]
    return DocumentTerms(name, ranked(findings), tuple(warnings), text.dated)


def _in_one_currency(found: list[Finding | Message]) -> Findings:
    """A bid has one currency, so a sum in another would be taken for the wrong amount."""
    named = [each for each in found if isinstance(each, Finding) and each.key == "price.currency"]
    currency = min(named, key=lambda each: each.rank).value if named else None
    for each in found:
        if (
            isinstance(each, Finding)
            and currency
            and each.currency not in (None, currency, _sign_for(currency))
        ):
            yield msg(
                "document.other_currency",
                "a sum is in {other} and not {currency}, so it is left out: “{quote}”",
                other=each.currency,
                currency=currency,
                quote=each.statement.text[:200],
            )
        else:
            yield each


def _sign_for(currency: str) -> str:
    """A bare dollar sign is read as the US dollar."""
    return "USD" if currency in DOLLARS.values() else currency


def _findings(text: Statements) -> Findings:
    dated = day_of_offer(text)
    text.dated = dated.value if dated else None
    sums = sums_in(text)
    priced = list(find_price(text, sums))
    offered = (*GPU_PRICES, "cluster.gpu_model")
    is_offer = any(isinstance(each, Finding) and each.key in offered for each in priced)
    is_titled = any(
        each.says(
            r"\bquot(?:e|ation)\b|\b(?:our|this) offer|(?:order form|statement of work)\W*\d*$|견적"
        )
        for each in text.opening(6)
    )
    yield from priced
    if dated and is_offer:
        yield dated
    # The parties come before the clauses, which may call the buyer by its name.
    yield from find_parties(text, is_offer=is_offer)
    yield from find_dates(text, is_offer=is_offer or is_titled)
    yield from find_payment(text, sums)
    for find in track(_CLAUSE_FINDERS, "Finding the terms"):
        yield from find(text)


_CLAUSE_FINDERS = (
    find_uptime,
    find_remedies,
    find_exclusions,
    find_delivery,
    find_exit,
    find_assignment,
    find_rights,
    find_liability,
    find_labelled,
)
