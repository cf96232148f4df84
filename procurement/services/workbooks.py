"""Stamps each workbook that goes to a bidder, and says whose a returned one is."""

import io
from collections.abc import Iterator
from enum import StrEnum

from django.http import FileResponse

from clustervet.files.exports import DOCX
from clustervet.files.storage import attachment
from clustervet.fingerprint import fingerprint
from clustervet.i18n.messages import Message, msg
from clustervet.intake.stamps import Stamp
from procurement.models import Bid, Dossier, Tender
from procurement.rendering.workbooks import questions_workbook
from procurement.terms.workbook import bid_workbook
from ratings.services.methods import method_in_force, rules_of


class Sent(StrEnum):
    BLANK = "blank"
    TERMS = "terms"
    QUESTIONS = "questions"


def blank_workbook(tender: Tender) -> bytes:
    stamp = Stamp(Sent.BLANK, subject_of(tender))
    return bid_workbook(tender.terms, rules_of(method_in_force()), stamp=stamp)


def terms_workbook(bid: Bid) -> bytes:
    revision = bid.revision
    stamp = Stamp(Sent.TERMS, subject_of(bid), revision.number)
    return bid_workbook(bid.tender.terms, rules_of(method_in_force()), revision.terms, stamp=stamp)


def dossier_questions(dossier: Dossier) -> bytes:
    stamp = Stamp(Sent.QUESTIONS, subject_of(dossier.bid), dossier.revision.number)
    return questions_workbook(dossier.contents, language=dossier.language, stamp=stamp)


def subject_of(record: Bid | Tender) -> str:
    """Not the id, which would let a bidder count the others, and recurs on other sites."""
    kind, second = record._meta.model_name, int(record.created_at.timestamp())
    return fingerprint([kind, record.pk, second])[:16]


def misdirected(stamps: list[Stamp], tender: Tender, bid: Bid | None) -> Iterator[Message]:
    """A sentence for each stamp that is neither this bid's nor its tender's."""
    ours = {subject_of(record) for record in (tender, bid) if record}
    for subject, kind in {s.subject: s.kind for s in stamps if s.subject not in ours}.items():
        bids = Bid.objects.owned_by(tender.owner).select_related("tender")
        if other := next((each for each in bids if subject_of(each) == subject), None):
            yield msg(
                "workbook.others",
                "This workbook was made for {bidder}'s bid “{name}” in {tender}.",
                bidder=other.bidder,
                name=other.name,
                tender=other.tender.title,
            )
        elif kind == Sent.BLANK:
            yield msg("workbook.other_tender", "This workbook was made for another tender.")
        else:
            yield msg("workbook.stranger", "This workbook was not made for any bid of yours.")


def counter_offer_download(dossier: Dossier) -> FileResponse:
    from procurement.rendering.counter_offer import counter_offer

    letter = io.BytesIO(counter_offer(dossier.contents, language=dossier.language))
    return attachment(letter, f"{dossier.file_stem}-counter-offer.docx", DOCX, of=dossier)
