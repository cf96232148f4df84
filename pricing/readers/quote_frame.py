"""A quote table as a data frame, fast where the file is regular.

pandas splits the file, but interprets nothing. The rows in which a spelling first appears go
through the checked reader, whose values then stand for every other use of that spelling. If
anything is irregular or refused, the checked reader takes the whole file, so errors are its own.
"""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clustervet.errors import InputError
from clustervet.i18n.messages import Message
from clustervet.intake.document import MAX_WHOLE_BYTES, Document
from clustervet.intake.tables import header_line, read_table
from pricing.readers.quote_table import COLUMNS, read_columns

_Framed = tuple[pd.DataFrame, tuple[Message, ...]]
_Codes = NDArray[np.integer[Any]]

#: Fields whose column has another name.
_COLUMN_OF = {"dated": "date", "price": "usd_per_gpu_hour"}
#: The header is chosen from this many rows, so the excerpt has to keep them.
_OPENING_ROWS = 50
#: The checked reader refuses a cell not much longer.
_LONGEST_LINE_BYTES = 50_000


def read_frame(document: Document) -> _Framed:
    """A column for each field of `read_columns`, and its warnings."""
    try:
        regular = _by_spelling(document)
    except (InputError, ValueError):
        regular = None
    return regular or _by_row(document)


def categorical(values: list[Any], codes: _Codes) -> "pd.Categorical[Any]":
    """`values[code]` for each code, where values may repeat or be None."""
    merged, distinct = pd.factorize(np.fromiter(values, object, len(values)))
    small = merged.astype(np.min_scalar_type(-len(distinct) - 1))
    each = small.repeat(len(codes)) if len(small) == 1 else small.take(codes)
    return pd.Categorical.from_codes(each, pd.Index(distinct, dtype=object))


def _by_row(document: Document) -> _Framed:
    columns, warnings = read_columns(document)
    every = np.arange(len(columns["line"]))
    lines = np.array(columns.pop("line"))
    return _frame(columns, dict.fromkeys(columns, every), lines), warnings


def _frame(values: dict[str, list[Any]], codes: dict[str, _Codes], lines: _Codes) -> pd.DataFrame:
    frame: dict[str, Any] = {
        name: categorical(cells, codes[name]) for name, cells in values.items() if name != "price"
    }
    prices = np.array([np.nan if price is None else float(price) for price in values["price"]])
    return pd.DataFrame(frame | {"price": prices[codes["price"]], "line": lines}, copy=False)


def _by_spelling(document: Document) -> _Framed | None:
    header = None if document.size > MAX_WHOLE_BYTES else header_line(document, COLUMNS)
    if header is None:
        return None
    data = document.path.read_bytes()
    starts = _line_starts(data)
    if starts is None or len(starts) < header + 2:
        return None
    above = data[: starts[header]]
    separator = max(",;\t|", key=above[starts[header - 1] :].decode().count)
    stream = io.BytesIO(data)
    stream.seek(int(starts[header - 1]))
    # With the header read as a row, pandas refuses any row that is wider.
    cells = pd.read_csv(
        stream,
        sep=separator,
        header=None,
        dtype="category",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    rows = len(starts) - 1 - header
    if len(cells) != rows + 1:
        return None
    with tempfile.TemporaryDirectory() as folder:

        def excerpt(chosen: _Codes) -> Document:
            path = Path(folder) / "excerpt"
            lines = (data[starts[header + row] : starts[header + row + 1]] for row in chosen)
            path.write_bytes(above + b"".join(lines))
            return Document(path, document.hints, name=document.name)

        opening = np.arange(min(rows, _OPENING_ROWS))
        table = read_table(excerpt(opening), COLUMNS)
        headings = [str(heading).strip() for heading in cells.iloc[0]]
        codes: dict[str, _Codes] = {
            column.name: _spellings(cells, headings.index(table.heading(column.name)))
            if table.has(column.name)
            else np.zeros(rows, np.int8)
            for column in COLUMNS
        }
        # A price's own sign can settle or contradict its currency.
        prices = codes["usd_per_gpu_hour"]
        if table.has("currency"):
            pairs = codes["currency"].astype(np.int64) * (int(prices.max()) + 1) + prices
            codes["currency"] = pd.factorize(pairs)[0]
        else:
            codes["currency"] = prices
        firsts = {name: _first_rows(spellings) for name, spellings in codes.items()}
        # The first cell, used or not, can make its row a comment.
        chosen = np.unique(
            np.concatenate([opening, _first_rows(_spellings(cells, 0)), *firsts.values()])
        )
        columns, warnings = read_columns(excerpt(chosen))
    if columns.pop("line") != list(range(header + 1, header + 1 + len(chosen))):
        return None
    sources = {field: _COLUMN_OF.get(field, field) for field in columns}
    values = {
        field: [columns[field][at] for at in np.searchsorted(chosen, firsts[column]).tolist()]
        for field, column in sources.items()
    }
    by_field = {field: codes[column] for field, column in sources.items()}
    return _frame(values, by_field, np.arange(rows) + header + 1), warnings


def _line_starts(data: bytes) -> _Codes | None:
    """Where each line starts, and the last ends. None unless the bytes are plain UTF-8 lines."""
    if b"\0" in data or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return None
    if not data.isascii():
        data.decode()
    end = len(data)
    while end and data[end - 1] in b"\r\n":
        end -= 1
    breaks = np.flatnonzero(np.frombuffer(data, np.uint8, end) == ord("\n"))
    starts = np.concatenate([[0], breaks + 1, [end]])
    return starts if np.diff(starts).max() <= _LONGEST_LINE_BYTES else None


def _spellings(cells: pd.DataFrame, position: int) -> _Codes:
    codes: _Codes = cells[position].cat.codes.to_numpy()[1:]
    if codes.min() < 0:
        raise ValueError("a row is short of cells")
    return codes


def _first_rows(codes: _Codes) -> _Codes:
    """The row in which each code first appears; 0 for one that only the header has."""
    if not codes.any():
        return np.zeros(1, np.int64)
    first = np.full(int(codes.max()) + 1, len(codes))
    # Spellings usually all appear early. The header's own may never appear.
    for end in (min(len(codes), 20_000), len(codes)):
        np.minimum.at(first, codes[:end], np.arange(end))
        unseen = np.flatnonzero(first == len(codes))
        if len(unseen) < 2 and not any((codes == code).any() for code in unseen.tolist()):
            break
    first[first == len(codes)] = 0
    return first
