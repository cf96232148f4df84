"""Works out what a returned file would change in a bid. Nothing here writes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils import translation

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from clustervet.intake.document import Document
from clustervet.intake.stamps import Stamp, stamps_in
from clustervet.terms.differences import Values, values_of
from procurement.assessment.questions import asks_of
from procurement.models import Bid, BidFile, ContractTerms
from procurement.services.terms import is_spreadsheet, read_terms, sent_document
from procurement.services.workbooks import Sent, misdirected, subject_of
from procurement.terms.bid import BidTerms
from procurement.terms.merging import Change, State, compare, only_stated
from procurement.terms.workbook import bid_workbook
from ratings.services.methods import method_in_force, rules_of
from ratings.services.providers import name_key

if TYPE_CHECKING:
    from procurement.terms.workbook.replies import Replies, Reply


@dataclass(frozen=True, kw_only=True)
class Preview:
    #: The bid's latest, with which the file was compared.
    revision: ContractTerms
    #: Says what the file was taken to be made from.
    basis: Message
    changes: tuple[Change, ...]
    #: Answers that are kept as words.
    replies: "tuple[Reply, ...]"
    #: Reasons to think that the file belongs elsewhere.
    doubts: tuple[Message, ...]
    is_workbook: bool
    returned: Values = field(repr=False)
    #: The whole bid as the file gives it. A questions workbook gives none.
    terms: BidTerms | None = field(repr=False)

    def keys(self, state: State) -> set[str]:
        return {change.key for change in self.changes if change.state is state}


def preview_file(bid: Bid, content: bytes, *, name: str) -> Preview:
    """Raises `InputError`, with the cell or key of every fault."""
    with sent_document(content, name) as document:
        return _Reading(bid, document).preview()


class _Reading:
    def __init__(self, bid: Bid, document: Document) -> None:
        self._bid, self._document = bid, document
        self._revisions = list(ContractTerms.unscoped.filter(bid=bid))
        self._current = values_of(self._revisions[0].terms)
        self._stamps: list[Stamp] = []
        self._doubts: list[Message] = []
        #: The revision that its stamp names.
        self._origin: ContractTerms | None = None

    def preview(self) -> Preview:
        if not is_spreadsheet(self._document):
            terms, returned = read_terms(self._document)
            returned = dict.fromkeys(self._current) | returned
            self._doubts += self._other_bidder(terms, named_in_it=True)
            basis = msg("preview.toml", "A bid.toml replaces all of the terms.")
            return self._compared(basis, self._current, returned, terms=terms)
        # Imported here because they load openpyxl.
        from procurement.terms.workbook import grids, reading, replies

        sheets, method = grids.load_grids(self._document), rules_of(method_in_force())
        self._read_stamps()
        asked = reading.question_sheet(sheets)
        if not asked or any(stamp.kind != Sent.QUESTIONS for stamp in self._stamps):
            return self._of_terms(*reading.read(self._document, sheets, method))
        made_from = (self._origin or self._revisions[0]).terms
        keys = {} if asked.has_keys else self._keys_by_question()
        return self._of_replies(
            replies.read(self._document, sheets, asked, bid=made_from, method=method, keys=keys)
        )

    def _read_stamps(self) -> None:
        bid, self._stamps = self._bid, stamps_in(self._document)
        self._doubts += misdirected(self._stamps, bid.tender, bid)
        numbers = {stamp.revision for stamp in self._stamps if stamp.subject == subject_of(bid)}
        named = [revision for revision in self._revisions if revision.number in numbers]
        if len(numbers) == 1 and named:
            self._origin = named[0]
        elif numbers:
            self._doubts.append(
                msg(
                    "preview.mixed",
                    "Its sheets do not all come from one revision that is on record.",
                )
            )

    def _of_terms(self, terms: BidTerms, returned: Values) -> Preview:
        self._doubts += self._other_bidder(terms, named_in_it=bool(self._origin or self._doubts))
        files = list(self._bid.files.filter(withdrawn_at=None, stored_terms__isnull=False))
        origin: ContractTerms | BidFile
        if self._origin:
            sent, basis = values_of(self._origin.terms), _made_from(self._origin)
            returned |= {key: sent.get(key) for key in self._untouched(self._origin, returned)}
        elif self._stamps and all(stamp.kind == Sent.BLANK for stamp in self._stamps) and not files:
            sent, returned = self._current, only_stated(returned)
            basis = msg("preview.blank", "It began as the blank workbook, so no empty cell counts.")
        else:
            blank = any(stamp.kind == Sent.BLANK for stamp in self._stamps)
            candidates: list[ContractTerms | BidFile] = [*files, *self._revisions]
            origin = (
                files[0] if blank and files else min(candidates, key=partial(_distance, returned))
            )
            sent = values_of(origin.terms)
            basis = msg(
                "preview.likeliest",
                "It names no revision of this bid, so it is taken to be made from {origin}.",
                origin=origin.name if isinstance(origin, BidFile) else f"revision {origin.number}",
            )
        return self._compared(basis, sent, returned, terms=terms)

    def _untouched(self, origin: ContractTerms, returned: Values) -> list[str]:
        """A cell cannot carry every value whole, as with spaces at its ends or the text "TBD"."""
        content = bid_workbook(self._bid.tender.terms, rules_of(method_in_force()), origin.terms)
        with suppress(InputError), sent_document(content, "bid.xlsx") as document:
            _, as_sent = read_terms(document)
            return [key for key, value in returned.items() if value == as_sent.get(key)]
        return []

    def _of_replies(self, replies: "Replies") -> Preview:
        if replies.strangers:
            self._doubts.append(
                msg(
                    "preview.strangers",
                    "{count} of its questions are in none of this bid's dossiers.",
                    count=replies.strangers,
                )
            )
        if self._origin:
            sent, basis = values_of(self._origin.terms), _made_from(self._origin)
        else:
            # A question is asked because the bid was silent.
            sent = {}
            basis = msg("preview.unstamped", "It does not name this bid. Check whose it is.")
        return self._compared(basis, sent, replies.values, written=replies.written)

    def _keys_by_question(self) -> dict[str, str]:
        keys: dict[str, str] = {}
        asks = [ask for dossier in self._bid.dossiers.all() for ask in asks_of(dossier.contents)]
        for language, _ in settings.LANGUAGES:
            with translation.override(language):
                keys |= {render_message(ask.text): ask.answered_by for ask in reversed(asks)}
        return keys

    def _other_bidder(self, terms: BidTerms, *, named_in_it: bool) -> Iterator[Message]:
        """A bidder may correct their own name, in a file that is known to be theirs."""
        bid, named = self._bid, name_key(terms.provider or "")
        ours = {name_key(each.stored_terms.get("provider", "")) for each in self._revisions}
        if not named or named in ours:
            return
        rivals = {name_key(other.bidder) for other in bid.tender.bids.exclude(pk=bid.pk)}
        if named in rivals or (any(ours) and not named_in_it):
            yield msg(
                "preview.other_provider",
                "Its provider is {named}, but this bid is from {bidder}.",
                named=terms.provider,
                bidder=bid.bidder,
            )

    def _compared(
        self,
        basis: Message,
        sent: Values,
        returned: Values,
        *,
        terms: BidTerms | None = None,
        written: "tuple[Reply, ...]" = (),
    ) -> Preview:
        if self._current["invented"]:
            returned.pop("invented", None)
        return Preview(
            is_workbook=is_spreadsheet(self._document),
            revision=self._revisions[0],
            basis=basis,
            changes=compare(sent, self._current, returned),
            replies=written,
            doubts=tuple(self._doubts),
            returned=returned,
            terms=terms,
        )


def _made_from(revision: ContractTerms) -> Message:
    return msg("preview.made_from", "It was made from revision {number}.", number=revision.number)


def _distance(returned: Values, origin: ContractTerms | BidFile) -> int:
    values = values_of(origin.terms)
    return sum(value != values.get(key) for key, value in returned.items())
