"""A file as readers see it: decoded, unwrapped, and read only as far as they ask."""

import codecs
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from clustervet.errors import InputError
from clustervet.files.limits import MAX_FILE_BYTES
from clustervet.i18n.messages import Message, msg
from clustervet.intake.embedded_json import find_values, key_lines, whole_parts
from clustervet.intake.encoding import encoding_of, wide_encoding
from clustervet.intake.hints import Hints
from clustervet.intake.outline import FIRST_LINES, REPEATS, Outline
from clustervet.intake.unwrap import Line, are_bare, unwrap
from clustervet.progress import step

#: JSON and tables are held in memory whole; logs are not.
MAX_WHOLE_BYTES = 250_000_000
#: Above this a file is streamed.
MAX_HELD_BYTES = 20_000_000
MAX_LINE_CHARACTERS = 20_000

_BLOCK_BYTES = 1 << 20
#: Seldom seen in logs, the rarest last.
_RARE_BYTES = b"VKYJQZX"
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
_CONTROL_BYTE = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")


class Stretch(NamedTuple):
    """Lines in a row that are all output, or all commands."""

    numbers: Sequence[int]
    texts: list[str]
    #: Each text with its digits made zeros. A million rows have a few thousand shapes, and a rule
    #: that tells no digit from another need be tried only once on each.
    shapes: list[str]
    command: bool = False


class Document:
    def __init__(
        self, path: Path, hints: Hints | None = None, *, name: str = "", cut_off: bool = False
    ) -> None:
        self.path = path
        self.hints = hints or Hints()
        self.name = name or path.name
        #: Its archive was cut off, so a run that stops with the file has not hung.
        self.cut_off = cut_off
        try:
            if path.exists() and not path.is_file():
                raise self.refusal(msg("intake.not_a_file", "this is not a regular file"))
            self.size = path.stat().st_size
            with path.open("rb") as file:
                #: The first bytes, as saved.
                self.opening = file.read(_BLOCK_BYTES)
        except OSError as error:
            cause = msg("intake.unopened", "the file cannot be opened ({why})", why=error.strerror)
            raise self.refusal(cause) from None
        self.limit_size(MAX_FILE_BYTES)

    def refusal(self, cause: Message, line: int | None = None) -> InputError:
        return InputError(cause, file=self.name, place=f"line {line}" if line else "")

    def limit_size(self, limit_bytes: int) -> None:
        if self.size > limit_bytes:
            raise self.refusal(
                msg(
                    "intake.too_large",
                    "the file is over the limit of {limit:,} MB for its kind; split it",
                    limit=limit_bytes // 10**6,
                )
            )

    @property
    def large(self) -> bool:
        return self.size > MAX_HELD_BYTES

    @property
    def binary(self) -> bool:
        # Text that spans a crash can hold zero bytes, so these alone prove nothing.
        start = self.opening[:512]
        return self._wide_encoding is None and b"\0" in start and bool(_CONTROL_BYTE.search(start))

    def zero_byte_line(self) -> int | None:
        """The first line that holds a zero byte, which decoding drops."""
        number = 1
        for block in self._blocks():
            if (at := block.find(b"\0")) >= 0:
                return number + block.count(b"\n", 0, at)
            number += block.count(b"\n")
        return None

    def lines(self) -> Iterator[Line]:
        """Every line, unwrapped and cut to a safe length. A large file is streamed."""
        for line in self._stream() if self.large else self._held:
            long = len(line.text) > MAX_LINE_CHARACTERS
            yield line._replace(text=line.text[:MAX_LINE_CHARACTERS]) if long else line

    def stretches(self) -> Iterator[Stretch]:
        """The same lines in bulk, without their hosts, for a table of a million rows."""
        first = 1
        for saved in map(_decode, self._blocks()) if self.large else [self.text()]:
            text = saved.replace("\r\n", "\n") if "\r" in saved else saved
            texts, shapes = text.split("\n"), _shape(text).split("\n")
            ends, distinct = len(texts) - 1, set(shapes)
            if text.endswith("\n"):
                del texts[-1], shapes[-1]
            if are_bare(distinct) and max(map(len, distinct)) <= MAX_LINE_CHARACTERS:
                yield Stretch(range(first, first + len(texts)), texts, shapes)
            else:
                yield from _grouped(unwrap(enumerate(texts, first)) if self.large else self._held)
            first += ends

    def lines_with(self, *needles: str) -> Iterator[Line]:
        """The lines that hold any of these ASCII texts, at the speed of a byte search."""
        if not self.large:
            yield from (line for line in self.lines() if any(n in line.text for n in needles))
            return
        number, sought = 1, list(filter(self._outline.may_hold, map(str.encode, needles)))
        for block in self._blocks() if sought else ():
            found, counted = [], 0
            spans = sorted({span for needle in sought for span in _spans(block, needle)})
            encoding = encoding_of(block) if spans else ""
            for start, end in spans:
                number += block.count(b"\n", counted, start)
                counted = start
                found.append((number, _decode(block[start:end], encoding)[:MAX_LINE_CHARACTERS]))
            number += block.count(b"\n", counted)
            yield from unwrap(found)

    def lines_at(self, numbers: Iterable[int]) -> dict[int, str]:
        """These lines as saved, cut to a safe length. Reading stops at the last of them."""
        wanted, found, first = sorted(set(numbers), reverse=True), {}, 1
        for block in self._blocks():
            ends = block.count(b"\n")
            last = first + ends - block.endswith(b"\n")
            if wanted and wanted[-1] <= last:
                rows = _decode(block).split("\n")
                while wanted and wanted[-1] <= last:
                    number = wanted.pop()
                    found[number] = rows[number - first][:MAX_LINE_CHARACTERS]
            if not wanted:
                break
            first += ends
        return found

    def find(self, pattern: re.Pattern[str]) -> int | None:
        """The first line of output that matches. Of a large file, its outline is searched."""
        numbers, text = self._sample
        match = pattern.search(text)
        return numbers[text.count("\n", 0, match.start())] if match else None

    def text(self) -> str:
        """The whole file, decoded but not unwrapped."""
        self.limit_size(MAX_WHOLE_BYTES)
        return _decode(b"".join(self._blocks()))

    def pieces(self) -> Iterator[str]:
        """The whole of a UTF-8 or UTF-16 file, however long its lines, a little at a time."""
        return codecs.iterdecode(self._blocks(), "utf-8", "replace")

    def outputs_with(self, pattern: re.Pattern[str]) -> str:
        """What each command that printed a match printed, unwrapped and uncut. Others are blank."""
        rows = [""] * (self._held[-1].number if self._held else 0)
        for typed, group in groupby(self._held, key=lambda line: line.command):
            lines = list(group)
            if not typed and pattern.search("\n".join(line.text for line in lines)):
                for line in lines:
                    rows[line.number - 1] += line.text
        return "\n".join(rows)

    @cached_property
    def opening_text(self) -> str:
        return _decode(next(self._blocks(), b""))

    @property
    def closing_text(self) -> str:
        return _decode(b"".join(deque(self._blocks(), 2)))

    @property
    def json_values(self) -> tuple[tuple[int, Any], ...]:
        """Each whole JSON object or list of objects, with its line, whatever surrounds it."""
        return tuple((line, value) for line, value in self._json if not isinstance(value, str))

    def cut_json_values(self, depth: int) -> Iterator[tuple[int, Any]]:
        """Each JSON value that breaks off, up to its last whole part within `depth` brackets."""
        for line, text in self._json:
            if isinstance(text, str) and (value := whole_parts(text, depth)):
                yield line, value

    def json_key_lines(self, first_line: int) -> dict[str, int]:
        """The line of each dotted key in the JSON object that starts at `first_line`."""
        return key_lines(line for line in self.lines() if line.number >= first_line)

    @cached_property
    def _json(self) -> list[tuple[int, Any]]:
        if self.large:
            return find_values(self.text(), range(1, self.size + 2), file=self.name)
        # Output gathered from several hosts is interleaved line by line.
        numbers, text = _joined(sorted(self._held, key=lambda line: line.stream))
        return find_values(text, numbers, file=self.name)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._blocks("Telling the file's format"))

    @cached_property
    def _sample(self) -> tuple[list[int], str]:
        if self.large:
            numbers, rows = zip(*self._outline.lines, strict=True)
            texts = _decode(b"\n".join(rows)).split("\n")
            return _joined(list(unwrap(zip(numbers, texts, strict=True))))
        return _joined(_less_repeats(self._held) if self.size > _BLOCK_BYTES else self._held)

    @cached_property
    def _held(self) -> list[Line]:
        return list(_unwrapped(self.text(), 1))

    def _stream(self) -> Iterator[Line]:
        number = 1
        for block in self._blocks():
            yield from _unwrapped(_decode(block), number)
            number += block.count(b"\n")

    def _blocks(self, doing: str = "Reading the file") -> Iterator[bytes]:
        """ASCII-compatible pieces that end at a line end, unless the line outgrows a piece."""
        decoder = codecs.getincrementaldecoder(self._wide_encoding or "utf-8")("replace")
        only_returns = b"\n" not in self.opening
        rest = b""
        total = self.size if self.large else None
        with self.path.open("rb") as file, step(doing, total) as reading:
            if self.opening.startswith(codecs.BOM_UTF8):
                file.seek(len(codecs.BOM_UTF8))
            while piece := file.read(_BLOCK_BYTES):
                if self._wide_encoding:
                    piece = decoder.decode(piece).encode()
                block = rest + (piece.replace(b"\r", b"\n") if only_returns else piece)
                end = block.rfind(b"\n") + 1 or len(block)
                yield block[:end]
                reading.done = file.tell()
                rest = block[end:]
        if rest:
            yield rest

    @cached_property
    def _wide_encoding(self) -> str | None:
        return wide_encoding(self.opening)


def _decode(data: bytes, encoding: str = "") -> str:
    data = data.replace(b"\0", b"")
    # Text copied from a ticket or a web page holds no-break spaces.
    return data.decode(encoding or encoding_of(data), "replace").replace("\xa0", " ")


def _unwrapped(text: str, first: int) -> Iterator[Line]:
    texts = text.removesuffix("\n").split("\n")
    if are_bare(texts):
        return map(Line, range(first, first + len(texts)), texts)
    return unwrap(enumerate(texts, first))


def _grouped(unwrapped: Iterable[Line]) -> Iterator[Stretch]:
    for command, group in groupby(unwrapped, key=lambda line: line.command):
        lines = list(group)
        texts = [line.text[:MAX_LINE_CHARACTERS] for line in lines]
        shapes = _shape("\n".join(texts)).split("\n")
        yield Stretch([line.number for line in lines], texts, shapes, command)


def _shape(text: str) -> str:
    # Outside ASCII, `str.translate` is many times slower than this.
    return text.encode().translate(_DIGITS_ALIKE).decode()


def _less_repeats(lines: list[Line]) -> list[Line]:
    """Without long runs of rows that differ only in their digits, which mark no new format."""
    kept, rest, repeats = lines[:FIRST_LINES], lines[FIRST_LINES:], Counter[str]()
    shapes = _shape("\n".join(line.text for line in rest)).split("\n")
    for line, shape in zip(rest, shapes, strict=False):
        repeats[shape] += 1
        if repeats[shape] <= REPEATS or "0" not in shape:
            kept.append(line)
    return kept


def _joined(lines: list[Line]) -> tuple[list[int], str]:
    output = [line for line in lines if not line.command]
    return [line.number for line in output], "\n".join(line.text for line in output)


def _spans(block: bytes, needle: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while (at := _next(block, needle, end)) >= 0:
        end = block.find(b"\n", at)
        end = len(block) if end < 0 else end
        yield block.rfind(b"\n", 0, at) + 1, end


def _next(block: bytes, needle: bytes, start: int) -> int:
    """`block.find`, but many times faster while one of the needle's bytes is rare."""
    offset = max(range(len(needle)), key=lambda at: _RARE_BYTES.find(needle[at]))
    for _ in range(200):
        at = block.find(needle[offset], start + offset) - offset
        if at < start:
            return -1
        if block.startswith(needle, at):
            return at
        start = at + 1
    return block.find(needle, start)
