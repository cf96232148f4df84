"""A bid as a workbook that the bidder fills in."""

from pathlib import Path

from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.scoring.method import Method

__all__ = ["bid_workbook", "read_bid_workbook"]


def bid_workbook(tender: TenderTerms, method: Method, bid: BidTerms | None = None) -> bytes:
    """An XLSX file: empty, or holding `bid`. It shows none of the buyer's private figures."""
    from procurement.terms.workbook.writing import write

    return write(tender, method, bid)


def read_bid_workbook(path: Path, *, file: str, method: Method) -> BidTerms:
    """Raises one error that names the sheet and cell of every fault."""
    from procurement.terms.workbook.reading import read

    return read(path, file, method)
