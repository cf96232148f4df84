"""Reads terms as they are sent in. A bid's answers go by the rating method in force."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import Terms, load_terms, parse_terms
from ratings.services.evidence import storable_name
from ratings.services.methods import method_in_force, rules_of

_MOST_MB = 20


def terms_from_table(kind: type[Terms], table: dict[str, Any]) -> Terms:
    return load_terms(kind, table, method=rules_of(method_in_force()))


def terms_from_toml(kind: type[Terms], text: str, *, file: str = "") -> Terms:
    return parse_terms(kind, text, file=file, method=rules_of(method_in_force()))


def terms_from_file(content: IO[bytes], *, name: str) -> BidTerms:
    """A bid's workbook or `bid.toml`. Raises `InputError`, with the cell or key of every fault."""
    from procurement.terms.workbook import read_bid_workbook

    name, sent = storable_name(name), content.read(_MOST_MB * 10**6 + 1)
    if len(sent) > _MOST_MB * 10**6:
        cause = msg("api.workbook_too_large", "Send at most {limit} MB.", limit=_MOST_MB)
        raise InputError(cause, file=name, place="file")
    with TemporaryDirectory() as folder:
        path = Path(folder, "bid.xlsx")
        path.write_bytes(sent)
        document = Document(path, name=name)
        if document.binary or name.lower().endswith(".xlsx"):
            return read_bid_workbook(path, file=name, method=rules_of(method_in_force()))
        return terms_from_toml(BidTerms, document.text(), file=name)
