"""Tells a file's format from its content, and hands it to the readers that apps register."""

import logging
import re
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.reading import ATTACHMENT, Reading
from clustervet.intake.redaction import redact
from clustervet.intake.sheets import Sheet, is_workbook, sheets, with_only

__all__ = ["read_file"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Metric:
    title: Message
    #: Empty for a verdict, a text or a count.
    unit: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Reader:
    """One format. `read` is given the whole file, and passes over other tools' lines."""

    format: str
    #: For the manual's table, in Markdown: how to get such a file, and what is read from it.
    produced_by: str = ""
    gives: str = ""
    #: What it measures, by the names that the method file uses.
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    #: The line at which this format's output starts, or None if the file has none.
    find: Callable[[Document], int | None]
    read: Callable[[Document], Reading]
    #: Raise it when the same file would now read differently.
    version: int = 1
    #: The format is a table: it may be a workbook, and it shares its sheet with no other format.
    table: bool = False
    #: A quick test that the file holds nothing else, so that no other format is looked for.
    fills: Callable[[Document], bool] | None = None


def signature(pattern: str) -> Callable[[Document], int | None]:
    """A `find` for output that this expression marks; `^` and `$` match at each line."""
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda document: document.find(compiled)


_READERS: dict[str, Reader] = {}


def register(reader: Reader) -> None:
    _READERS[reader.format] = reader


def readers() -> tuple[Reader, ...]:
    return tuple(_READERS[name] for name in sorted(_READERS))


def format_table() -> str:
    """The manual's table of formats, in Markdown."""
    rows = [(f"`{each.format}`", each.produced_by, each.gives) for each in readers()]
    kept = "Nothing. The file is kept and can be cited"
    rows.append(
        (f"`{ATTACHMENT}`", "PDF, DOCX, HWP, an image, or a log that the kit does not grade", kept)
    )
    lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)
    return "\n".join(["| Format | Produce it with | What is read |", "|---|---|---|", *lines])


def read_file(path: Path, hints: Hints, *, name: str, cut_off: bool = False) -> tuple[Reading, ...]:
    """One reading for each format in the file, in order of first appearance."""
    document = Document(path, hints, name=name, cut_off=cut_off)
    try:
        if kind := _attachment_kind(document):
            return (Reading(format=ATTACHMENT, summary={"kind": kind}),)
        if is_workbook(document):
            return _read_workbook(document)
        return _read_all(document, _readers_of(document))
    except InputError as error:
        raise InputError.of(redact(error.problems)) from None
    except Exception as error:
        _log.debug("The format of %s could not be told", name, exc_info=True)
        raise document.refusal(msg("intake.damaged", "the file is damaged")) from error


def _readers_of(document: Document) -> list[Reader]:
    if document.size == 0:
        raise document.refusal(msg("intake.empty", "the file is empty"))
    if sole := next((r for r in readers() if r.fills and r.fills(document)), None):
        return [sole]
    if reader := _table_reader(document):
        return [reader]
    if document.opening.startswith((b"PK", b"\x1f\x8b")):
        raise document.refusal(msg("intake.archive", "this is an archive; unpack it first"))
    logs = [] if document.binary else [reader for reader in readers() if not reader.table]
    starts = {reader: line for reader in logs if (line := reader.find(document)) is not None}
    if not starts:
        raise document.refusal(_UNKNOWN_FORMAT)
    return sorted(starts, key=starts.__getitem__)


_UNKNOWN_FORMAT = msg(
    "intake.unknown_format",
    "the content matches none of the formats that can be read; supply a tool's own "
    "output, or a table with the headings of one of the templates",
)


def _table_reader(document: Document) -> Reader | None:
    tables = (reader for reader in readers() if reader.table)
    return next((reader for reader in tables if reader.find(document) is not None), None)


def _read_workbook(document: Document) -> tuple[Reading, ...]:
    """Each sheet has a format of its own, and a bad cell in any refuses the file."""
    claims = [(sheet, _table_reader(with_only(document, [sheet]))) for sheet in sheets(document)]
    shares: dict[Reader, list[Sheet]] = {reader: [] for _, reader in claims if reader}
    if not shares:
        raise document.refusal(_UNKNOWN_FORMAT)
    for sheet, reader in claims:
        # The first reader is left the sheets of no format, so as to say that they were not read.
        shares[reader or next(iter(shares))].append(sheet)
    return redact(tuple(_read(with_only(document, own), reader) for reader, own in shares.items()))


def _read_all(document: Document, found: list[Reader]) -> tuple[Reading, ...]:
    readings, refused = [], []
    for reader in found:
        try:
            readings.append(_read(document, reader))
        except InputError as error:
            refused.append((reader.format, error))
    if not readings:
        raise refused[0][1]
    if refused:
        notes = tuple(
            msg(
                "intake.part_unread",
                "The {format} output in this file was not read: {cause}.",
                format=name,
                cause=error.problems[0].cause,
            )
            for name, error in refused
        )
        readings[0] = replace(readings[0], warnings=readings[0].warnings + notes, complete=False)
    return redact(tuple(readings))


def _read(document: Document, reader: Reader) -> Reading:
    try:
        return replace(reader.read(document), reader_version=reader.version)
    except InputError:
        raise
    except Exception as error:
        # The exception's own text may quote the file, so it stays out of the message.
        _log.debug("The %s reader failed on %s", reader.format, document.name, exc_info=True)
        cause = msg(
            "intake.reader_failed",
            "the content looks like {format}, but is damaged or laid out in an unknown way",
            format=reader.format,
        )
        raise document.refusal(cause) from error


_ATTACHMENTS = {
    "pdf": re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-"),
    "image": re.compile(
        rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(?:hei|avif|mif1)"
        rb"|BM....\0\0\0\0"
    ),
    "log": re.compile(rb"# Kept by the ClusterVet kit, and not graded"),
    # HWP 5 shares its container with the older Office formats.
    "document": re.compile(rb"\xd0\xcf\x11\xe0|HWP Document File|\{\\rtf"),
}
_DOCUMENT_MEMBERS = {"word/document.xml", "ppt/presentation.xml", "Contents/content.hpf"}


def _attachment_kind(document: Document) -> str | None:
    if document.opening.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(document.path) as archive:
            return "document" if _DOCUMENT_MEMBERS.intersection(archive.namelist()) else None
    return next(
        (kind for kind, magic in _ATTACHMENTS.items() if magic.match(document.opening)), None
    )
