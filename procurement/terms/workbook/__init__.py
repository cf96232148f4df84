"""A bid as a workbook that the bidder fills in."""

from pathlib import Path

from clustervet.intake.document import Document
from clustervet.intake.stamps import Stamp
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.scoring.method import Method

__all__ = ["bid_workbook", "read_bid_workbook"]


def bid_workbook(
    tender: TenderTerms, method: Method, bid: BidTerms | None = None, *, stamp: Stamp | None = None
) -> bytes:
    """An XLSX file: empty, or holding `bid`. It shows none of the buyer's private figures."""
    from procurement.terms.workbook.writing import write

    return write(tender, method, bid, stamp)


def read_bid_workbook(path: Path, *, file: str, method: Method) -> BidTerms:
    """Raises one error that names the sheet and cell of every fault."""
    from procurement.terms.workbook.grids import load_grids
    from procurement.terms.workbook.reading import read

    document = Document(path, name=file)
    return read(document, load_grids(document), method)[0]
