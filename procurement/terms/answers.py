"""Turns a bid's answers into the records that scoring weighs."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from pathlib import PurePosixPath

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Source, Supplier
from procurement.terms.bid import BidTerms
from ratings.records import Answer, EvidenceFile, FileStatus


def answers_of(
    bid: BidTerms,
    files: tuple[EvidenceFile, ...],
    *,
    undated: date,
    bidders_own: Collection[str] = (),
) -> tuple[tuple[Answer, ...], tuple[Message, ...]]:
    """The answers, and a warning for each cited document that is not on record.

    `bidders_own` are the answers that the bidder wrote. It could cite the buyer's documents for
    anything, so they count as the provider's until the buyer says that they bear the answer out.
    """
    answers, missing = [], {}
    unchecked: defaultdict[str, list[str]] = defaultdict(list)
    for criterion, given in sorted(bid.answers.items()):
        document = find_document(given.document, files) if given.document else None
        if given.document and document is None:
            missing[given.document] = msg(
                "answers.document_missing",
                "The bid cites {document}, which is not among its readable evidence. "
                "The answers that cite it count as claims.",
                document=given.document,
            )
        dated = given.dated or bid.dated or undated
        source = Source("The bid", dated=dated)
        if document:
            # An undated answer is as old as its document, where that date is known.
            dated = given.dated or (dated if document.tested_on_assumed else document.tested_on)
            source = Source(document.name, document.sha256, page=given.page, dated=dated)
        # Any file of the buyer's could be cited, and a test's log is no report.
        supplier: Supplier | None = "provider"
        if document and document.status is FileStatus.ATTACHMENT:
            if criterion not in bidders_own or criterion in document.supports:
                supplier = document.supplied_by
            elif document.supplied_by != "provider":
                unchecked[document.name].append(criterion)
        answers.append(
            Answer(
                criterion=criterion,
                answer=given.answer,
                basis=Basis.DOCUMENTED if document else Basis.CLAIMED,
                independent=given.independent and document is not None,
                dated=dated,
                source=source,
                note=given.note,
                supplied_by=supplier,
            )
        )
    return tuple(answers), (*missing.values(), *_to_check(unchecked))


def _to_check(unchecked: dict[str, list[str]]) -> Iterator[Message]:
    for document, criteria in unchecked.items():
        yield msg(
            "answers.unchecked",
            "The bidder's workbook cites {document} for {criteria}. Those answers rest on its "
            "word until you check them, and list the ones that the document bears out in the "
            "file's details (supports, in evidence.toml).",
            document=document,
            criteria=", ".join(criteria),
        )


def find_document(cited: str, files: tuple[EvidenceFile, ...]) -> EvidenceFile | None:
    """By its path under `evidence/`, or by its file name if only one file has that."""
    path = PurePosixPath(cited.replace("\\", "/").removeprefix("./").removeprefix("evidence/"))
    usable = [file for file in files if file.status != FileStatus.UNREAD]
    matches = [file for file in usable if file.name == str(path)] or [
        file for file in usable if PurePosixPath(file.name).name == path.name
    ]
    return matches[0] if len(matches) == 1 else None
