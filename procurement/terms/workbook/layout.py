"""Which sheet holds each term of a bid, and under which headings."""

from dataclasses import dataclass, replace

from clustervet.i18n.messages import Message
from clustervet.terms.tree import Shape, TermInfo, all_terms
from procurement.terms.bid import BidTerms
from ratings.scoring.method import Method

STATEMENTS = "finances.statements"
#: Ends the key of the row that heads a list's columns.
ENTRIES = "[]"
#: Headings by which the columns are found again, wherever they have been moved.
TERM, ANSWER, UNIT, DOCUMENT, PAGE, KEY = "Term", "Answer", "Unit", "Document", "Page", "Key"
ANSWERED_ON, INDEPENDENT, NOTE = "Answered on", "Independent", "Note"
#: A dossier's questions go out in its language, and are found again by these.
QUESTION_HEADINGS = (("Topic", "Question", ANSWER), ("주제", "질의 내용", "답변"))
#: The other groups follow as they are declared.
_FIRST_GROUPS = ("cluster", "parties")

TERMS = all_terms(BidTerms)
LISTS = {key: term for key, term in TERMS.items() if term.shape in (Shape.LIST, Shape.ROWS)}
COLUMNS = {column.key: column for term in LISTS.values() for column in term.children.values()}


def _rank(term: TermInfo) -> int:
    """Terms of no group come before the first heading."""
    top = TERMS[term.key.partition(".")[0]]
    if top.shape is not Shape.GROUP:
        return -1
    return _FIRST_GROUPS.index(top.key) if top.key in _FIRST_GROUPS else len(_FIRST_GROUPS)


#: What has a row of its own: groups, terms and lists. Answers and citations have other places.
FIELDS = {
    term.key: term
    for term in sorted(TERMS.values(), key=_rank)
    if term.key not in COLUMNS and TERMS[term.key.partition(".")[0]].shape is not Shape.KEYED
}


#: "No" to "Can the contract be assigned without our consent?" is "Yes" to the term.
_ASKED_IN_REVERSE = {"exit.assignment_needs_consent"}


@dataclass(frozen=True)
class Ask:
    """A question to the bidder, with the keys of the terms or the criterion that it is about."""

    topic: Message
    text: Message
    terms: tuple[str, ...]

    @property
    def answered_by(self) -> str:
        """The key whose value is the answer to the question, or "" if no one cell can hold it."""
        if len(self.terms) != 1 or (key := self.terms[0]) in _ASKED_IN_REVERSE:
            return ""
        single = key in FIELDS and FIELDS[key].shape is Shape.ONE
        return key if single or key.startswith("answers.") else ""


def columns_of(term: TermInfo) -> list[TermInfo]:
    """A list of single values is its own one column."""
    return list(term.children.values()) or [term]


def heading_of(column: TermInfo) -> str:
    if column.shape is Shape.LIST:
        return "One to a row"
    label = str(column.label)
    return f"{label} ({column.unit})" if column.unit_beside(label) else label


def sheet_of(term: TermInfo) -> str:
    if term.key in LISTS:
        return "Accounts" if term.key == STATEMENTS else "Lists"
    return {"capacity": "Capacity", "finances": "Finances"}.get(term.key.split(".")[0], "Terms")


def asking(method: Method, criteria: set[str]) -> Method:
    """A bid may answer on any criterion, even one that the method puts no question for."""
    return replace(
        method,
        criteria=tuple(
            replace(c, question=c.question or c.title) if c.id in criteria else c
            for c in method.criteria
        ),
    )
