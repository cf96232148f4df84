"""A PDF's text as pieces with places, in the order in which they were written."""

import math
import re
import threading
from contextlib import closing
from functools import cached_property
from statistics import median

import pypdfium2
from pypdfium2 import raw

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.progress import track
from procurement.terms.documents.formats import refusals
from procurement.terms.documents.formats.gaps import Box, Gap, Space, between_cells, judged
from procurement.terms.documents.formats.layout import Page, Piece, lay_out
from procurement.terms.documents.structure import Contents, is_marker, tidy

#: PDFium must not be entered by two threads at once.
_LOCK = threading.Lock()
#: PDFium writes a hyphen that ends a line as one of these two marks, with no line end after it.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(rf"[^\s{_HYPHENS}][^\r\n{_HYPHENS}]*(?<!\s)[{_HYPHENS}]?")
_SPACES = re.compile(r"\s+")
_BETWEEN_WORDS = re.compile("(?<=[a-z]) (?=[a-z])")
_FIGURE = re.compile(r"\d ?%|[$€£₩] ?\d|\d[.,]\d\d|^\d+ \S+$")
_WIDE = re.compile("[가-힣]")
#: A page with less than this holds only a stamp or a page number.
_FEWEST_CHARACTERS = 40


def read_pdf(data: bytes) -> Contents:
    # PDFium would rebuild a file that was cut short, and pass over what is missing.
    if b"%%EOF" not in data.rstrip(b"\0 \r\n")[-16_384:]:
        raise InputError(refusals.DAMAGED)
    with _LOCK:
        try:
            with closing(pypdfium2.PdfDocument(data)) as document:
                pages, scanned = _pages(document)
        except pypdfium2.PdfiumError as error:
            locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise InputError(refusals.ENCRYPTED if locked else refusals.DAMAGED) from None
    if len(scanned) == len(pages) or not any(page.pieces for page in pages):
        raise InputError(refusals.SCAN)
    warning = msg(
        "document.scanned_pages",
        "these pages are scans or pictures, and were not read: {pages}",
        pages=scanned[:30] + ["…"] * (len(scanned) > 30),
    )
    return Contents(lay_out(pages), [warning] if scanned else [])


def _pages(document: pypdfium2.PdfDocument) -> tuple[list[Page], list[str]]:
    if len(document) > refusals.MAX_PAGES:
        raise InputError(refusals.TOO_LONG)
    pages, scanned, characters = [], [], 0
    for number in track(range(1, len(document) + 1), "Reading the pages"):
        with closing(document[number - 1]) as page, closing(page.get_textpage()) as text:
            count = text.count_chars()
            refusals.check_length(characters := characters + count)
            pages.append(_PageText(text, number).page(*page.get_size()))
            if count < 5 * _FEWEST_CHARACTERS and _is_picture(page, count):
                scanned.append(str(number))
    return pages, scanned


def _is_picture(page: pypdfium2.PdfPage, characters: int) -> bool:
    area = math.prod(page.get_size())
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        if characters < _FEWEST_CHARACTERS or (right - left) * (top - bottom) > area * 0.7:
            return True
    return False


class _PageText:
    """Asking for each character's place would take several times as long as the text itself.

    So a line is measured at its ends, and word by word only if it may be a row of a table.
    """

    def __init__(self, text: pypdfium2.PdfTextPage, number: int) -> None:
        self._handle, self._number = text.raw, number
        self._rect = raw.FS_RECTF()
        count = text.count_chars()
        self._text: str = text.get_text_range()
        if len(self._text) != count:
            codes = (raw.FPDFText_GetUnicode(self._handle, at) for at in range(count))
            self._text = "".join(chr(code) if code < 0x110000 else " " for code in codes)
        self._lines = [line.span() for line in _LINE.finditer(self._text)]
        starts = [start for start, _ in self._lines[:: len(self._lines) // 5 + 1]]
        angles = [raw.FPDFText_GetCharAngle(self._handle, start) for start in starts] or [0]
        self._turns = round(sorted(angles)[len(angles) // 2] / (math.pi / 2)) % 4

    def page(self, width: float, height: float) -> Page:
        whole = [self._piece(*span) for span in self._lines]
        pitches = [(each.right - each.left) / (_length(each.text) * each.height) for each in whole]
        usual = median(pitches) if pitches else 0
        gaps: dict[int, list[Gap]] = {}
        waiting = [at for at in range(len(whole)) if _may_be_row(whole, at, pitches[at], usual)]
        while waiting:
            at = waiting.pop()
            if at not in gaps and 0 <= at < len(whole):
                gaps[at] = self._gaps(*self._lines[at])
                waiting += [at - 1, at + 1] if any(g.wide or g.suspect for g in gaps[at]) else []
        pieces = []
        for at, line in enumerate(whole):
            own = gaps.get(at)
            cuts = own and between_cells(own, [gaps.get(at + step, []) for step in (-2, -1, 1, 2)])
            pieces += self._cut(*self._lines[at], cuts) if cuts else [line]
        return Page([piece for piece in pieces if piece.text], width, height)

    def _box(self, at: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._handle, at, rect)
        if self._turns == 0:
            return rect.left, rect.right, -rect.top, -rect.bottom
        if self._turns == 1:
            return -rect.top, -rect.bottom, -rect.right, -rect.left
        if self._turns == 2:
            return -rect.right, -rect.left, rect.bottom, rect.top
        return rect.bottom, rect.top, rect.left, rect.right

    def _piece(self, start: int, end: int) -> Piece:
        left, _, top, bottom = self._box(start)
        text = self._text[start:end]
        text = text[:-1] + "-" if text[-1] in _HYPHENS else text
        right = self._box(end - 1)[1]
        text = text if text.isascii() and text.isprintable() else tidy(text)
        return Piece(text, left, max(right, left), top, max(bottom, top + 1), self._number)

    def _gaps(self, start: int, end: int) -> list[Gap]:
        spaces = []
        for found in _SPACES.finditer(self._text, start, end):
            first, last = found.span()
            made_up = raw.FPDFText_IsGenerated(self._handle, first) == 1
            spaces.append(Space(first, last, self._box(first - 1), self._box(last), made_up))
        if not spaces:
            return []
        return judged(self._text, spaces, typed=self._is_typed, writes_spaces=self._writes_spaces)

    @cached_property
    def _is_typed(self) -> bool:
        """Whether the page's narrowest letter is as wide as any."""
        places = [self._text.find(letter) for letter in "ie"]
        narrow, usual = (box[1] - box[0] for box in map(self._box, places))
        return min(places) >= 0 and abs(narrow - usual) < 0.05

    @cached_property
    def _writes_spaces(self) -> bool:
        """Whether a space that PDFium had to make up is a sign of anything on this page."""
        spaces = [found.start() for found in _BETWEEN_WORDS.finditer(self._text, 0, 800)]
        sample = spaces[:: len(spaces) // 30 + 1]
        made_up = sum(raw.FPDFText_IsGenerated(self._handle, at) == 1 for at in sample)
        return made_up < len(sample) * 0.1 and not _WIDE.search(self._text)

    def _cut(self, start: int, end: int, cuts: list[Gap]) -> list[Piece]:
        pieces: list[Piece] = []
        for gap in cuts:
            opens_clause = not pieces and is_marker(self._text[start : gap.start])
            if not opens_clause or self._text[gap.end].isdigit():
                pieces.append(self._piece(start, gap.start))
                start = gap.end
        return [*pieces, self._piece(start, end)]


def _length(text: str) -> int:
    return (len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))) or 1


def _may_be_row(lines: list[Piece], at: int, pitch: float, usual: float) -> bool:
    line, following = lines[at], lines[min(at + 1, len(lines) - 1)]
    is_sparse = pitch > usual * 1.12 and (pitch > usual * 1.45 or not line.text.isupper())
    if is_sparse or following.left > line.left + 4 * line.height:
        return True
    if len(line.text) > 75 and pitch < usual * 1.04:
        return False
    return len(lines) < 12 or bool(_FIGURE.search(line.text))
