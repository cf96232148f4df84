"""The tables that sacct and sacctmgr print."""

import re
from collections.abc import Callable, Iterator

from clustervet.intake.document import Document
from ratings.readers.logs import Log

_DASHES = re.compile(r"-++(?: -++)++ *")

#: The characters of a heading row. `--delimiter` may put any in place of the pipe.
HEADINGS = r"[\w +|#,;^~@!%\t]"
_DELIMITER = re.compile(r"[|#,;^~@!%\t]++")

Row = dict[str, str]


def rows(
    document: Document, log: Log, header: re.Pattern[str], is_row: Callable[[Row], bool]
) -> Iterator[tuple[int, Row]]:
    """The rows under each matching header, with pipes or in fixed width, by lower-case heading."""
    names: list[str] = []
    spans: list[tuple[int, int]] = []
    piped = ""
    for line in document.lines():
        text = line.text
        if line.command:
            names = []
        elif header.match(text):
            delimiter = _DELIMITER.search(text)
            piped, spans = delimiter[0] if delimiter else "", []
            names = [name.strip().lower() for name in text.split(piped or None)]
        elif names and not piped and not spans:
            spans = [found.span() for found in re.finditer("-+", text)]
            if not _DASHES.fullmatch(text) or len(spans) != len(names):
                log.damaged(line.number)
                names = []
        elif names and text.strip():
            cells = _piped(text, names, piped) if piped else _fixed(text, spans)
            row = dict(zip(names, cells, strict=False))
            if len(cells) == len(names) and is_row(row):
                yield line.number, row
            elif cells and (len(cells) > 1 if piped else is_row(row | {"state": "UNKNOWN"})):
                log.damaged(line.number)


def _piped(text: str, names: list[str], delimiter: str) -> list[str]:
    cells = text.split(delimiter)
    free = next((at for at, name in enumerate(names) if name in ("jobname", "reason")), None)
    if delimiter == "," and "nodelist" in names:
        free = names.index("nodelist")
    # Slurm does not quote a delimiter in a job's name or a drain's reason.
    if free is not None and (extra := len(cells) - len(names)) > 0:
        cells[free : free + extra + 1] = [delimiter.join(cells[free : free + extra + 1])]
    return [cell.strip() for cell in cells]


def _fixed(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """Widths are in bytes, of whichever encoding the file was first written in."""
    for encoding in ("utf-8", "cp949", "cp1252"):
        data = text.encode(encoding, "replace")
        if not any(data[end : end + 1].strip() for _, end in spans):
            return [data[start:end].decode(encoding, "ignore").strip() for start, end in spans]
    return []
