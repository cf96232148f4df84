"""Finds a workbook's formulas that give no value, which calamine hands over as empty cells."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from posixpath import join, normpath

from defusedxml.ElementTree import fromstring

#: Stands in the cell of a formula that a program wrote and no spreadsheet has calculated.
UNCALCULATED = "#UNCALCULATED!"
CELL_REFERENCE = re.compile(rb'<(?:\w+:)?c [^<>]{0,80}?\br="([A-Z]{1,3})([1-9]\d{0,6})"')

_FORMULA_OR_ERROR = re.compile(
    rb"<(?:\w+:)?c (?P<attributes>[^<>]{1,200}+)>\s*+"
    rb"(?:(?P<formula><(?:\w+:)?f\b[^<>]*+>)(?:[^<]*+</(?:\w+:)?f>)?\s*+|(?=<(?:\w+:)?v>#))"
    rb"(?:<(?:\w+:)?(?:v|is)\b[^<>]*+>(?P<value>[^<]*+))?"
)
_TYPE = re.compile(rb'\bt="(\w+)"')


def failed_formulas(path: Path) -> dict[str, dict[tuple[int, int], str]]:
    """By sheet, and by row and column from 0: an error such as #REF!, or `UNCALCULATED`."""
    with zipfile.ZipFile(path) as archive:
        book = archive.read("xl/workbook.xml")
        # Some programs save 0 for every result, and ask for a calculation on opening.
        stand_ins = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', book))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): normpath(join("/xl", link.get("Target", ""))) for link in links}
        return {
            sheet.get("name", ""): dict(_failed(archive.read(parts[link][1:]), stand_ins))
            for sheet in fromstring(book).iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in parts
        }


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _failed(sheet: bytes, stand_ins: bool) -> Iterator[tuple[tuple[int, int], str]]:
    for cell in _FORMULA_OR_ERROR.finditer(sheet):
        if not (reference := CELL_REFERENCE.match(cell[0])):
            continue
        typed = _TYPE.search(cell["attributes"])
        kind, value = typed[1] if typed else b"n", cell["value"]
        place = int(reference[2]) - 1, column_number(reference[1]) - 1
        if kind == b"e" and value:
            yield place, value.decode(errors="replace")
        # Empty text is a result, as of =IF(A2="","",A2).
        elif cell["formula"] and (
            value is None or (kind == b"n" and (not value.strip() or (stand_ins and value == b"0")))
        ):
            yield place, UNCALCULATED
