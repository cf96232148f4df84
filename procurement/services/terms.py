"""Reads terms as they are sent in. A bid's answers go by the rating method in force."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.terms.differences import Values, values_of
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import Terms, load_terms, parse_terms
from ratings.services.evidence import storable_name
from ratings.services.methods import method_in_force, rules_of

_MOST_MB = 20


def terms_from_table(kind: type[Terms], table: dict[str, Any]) -> Terms:
    return load_terms(kind, table, method=rules_of(method_in_force()))


def terms_from_toml(kind: type[Terms], text: str, *, file: str = "") -> Terms:
    return parse_terms(kind, text, file=file, method=rules_of(method_in_force()))


def read_upload(upload: IO[bytes]) -> bytes:
    content = upload.read(_MOST_MB * 10**6 + 1)
    if len(content) > _MOST_MB * 10**6:
        cause = msg("api.workbook_too_large", "Send at most {limit} MB.", limit=_MOST_MB)
        raise InputError(cause, file=storable_name(upload.name), place="file")
    return content


@contextmanager
def sent_document(content: bytes, name: str) -> Iterator[Document]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "bid.xlsx")
        path.write_bytes(content)
        yield Document(path, name=storable_name(name))


def is_spreadsheet(document: Document) -> bool:
    return document.binary or document.name.lower().endswith(".xlsx")


def read_terms(document: Document) -> tuple[BidTerms, Values]:
    """A bid's workbook or `bid.toml`, and the values of the terms that it has a place for.

    Raises `InputError`, with the cell or key of every fault.
    """
    if not is_spreadsheet(document):
        terms = terms_from_toml(BidTerms, document.text(), file=document.name)
        return terms, values_of(terms)
    # Imported here because they load openpyxl.
    from procurement.terms.workbook import grids, reading

    return reading.read(document, grids.load_grids(document), rules_of(method_in_force()))
