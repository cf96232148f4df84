"""A file as readers see it: decoded, unwrapped, and read only as far as they ask."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.intake.unwrap import Line, unwrap
from clustervet.messages import Message, msg

MAX_FILE_BYTES = 2_000_000_000
#: JSON and tables are held in memory whole; logs are not.
MAX_WHOLE_BYTES = 250_000_000
#: Above this a file is streamed, and taken as one format.
MAX_MIXED_BYTES = 20_000_000
MAX_JSON_DEPTH = 100
MAX_LINE_CHARACTERS = 20_000

_BLOCK_BYTES = 1 << 20
#: Seldom seen in logs, the rarest last.
_RARE_BYTES = b"VKYJQZX"
_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL_BYTE = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_JSON_START = re.compile(r'^[ \t]*+(\{\s*+"|\[\s*+\{)', re.MULTILINE)
_JSON_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*+)"?( ?:)?|[{}\[\]]')


class Document:
    def __init__(self, path: Path, hints: Hints | None = None, *, name: str = "") -> None:
        self.path = path
        self.hints = hints or Hints()
        self.name = name or path.name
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
        return self.size > MAX_MIXED_BYTES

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

    def lines_with(self, *needles: str) -> Iterator[Line]:
        """The lines that hold any of these ASCII texts, at the speed of a byte search."""
        if not self.large:
            yield from (line for line in self.lines() if any(n in line.text for n in needles))
            return
        number = 1
        for block in self._blocks():
            found, counted = [], 0
            for start, end in sorted({span for n in needles for span in _spans(block, n.encode())}):
                number += block.count(b"\n", counted, start)
                counted = start
                found.append((number, _decode(block[start:end])[:MAX_LINE_CHARACTERS]))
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
        """The first line of output that matches. Of a large file, only the start is searched."""
        numbers, text = self._sample
        match = pattern.search(text)
        return numbers[text.count("\n", 0, match.start())] if match else None

    def text(self) -> str:
        """The whole file, decoded but not unwrapped."""
        self.limit_size(MAX_WHOLE_BYTES)
        return _decode(b"".join(self._blocks()))

    @property
    def opening_text(self) -> str:
        return _decode(next(self._blocks(), b""))

    @property
    def json_values(self) -> tuple[tuple[int, Any], ...]:
        """Each whole JSON object or list of objects, with its line, whatever surrounds it."""
        return tuple((line, value) for line, value in self._json if not isinstance(value, str))

    def cut_json_values(self, depth: int) -> Iterator[tuple[int, Any]]:
        """Each JSON value that breaks off, up to its last whole part within `depth` brackets."""
        for line, text in self._json:
            if isinstance(text, str) and (value := _whole_parts(text, depth)):
                yield line, value

    @cached_property
    def _json(self) -> list[tuple[int, Any]]:
        numbers, text = self._for_json()
        values, position, row, counted = [], 0, 0, 0
        while start := _JSON_START.search(text, position):
            row += text.count("\n", counted, start.start(1))
            counted = start.start(1)
            value, position = self._json_at(text, counted)
            values.append((numbers[row], text[counted:position] if value is None else value))
        return values

    def json_key_lines(self, first_line: int) -> dict[str, int]:
        """The line of each dotted key in the JSON object that starts at `first_line`."""
        lines: dict[str, int] = {}
        parents: list[str] = []
        key = ""
        for line in (line for line in self.lines() if line.number >= first_line):
            for token in _JSON_TOKEN.finditer(line.text):
                if token[2]:
                    key = token[1]
                    lines.setdefault(".".join([*parents[1:], key]), line.number)
                elif token[0] in "{[":
                    parents.append(key)
                elif token[0] in "}]":
                    if len(parents) <= 1:
                        return lines
                    key = parents.pop()
        return lines

    def _json_at(self, text: str, start: int) -> tuple[Any, int]:
        # A failed parse costs as much as the text it was given, so that grows from a little.
        length = 4096
        while True:
            piece = text[start : start + length]
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(piece)
            except RecursionError:
                break
            except json.JSONDecodeError as error:
                cut = error.pos > length - 20 or error.msg.startswith("Unterminated")
                if not cut or len(piece) < length:
                    return None, start + max(error.pos, 1)
                length *= 8
            else:
                if _too_deep(value):
                    break
                return value, start + end
        raise self.refusal(
            msg("intake.too_deep", "the JSON is nested over {limit} deep", limit=MAX_JSON_DEPTH)
        )

    def _for_json(self) -> tuple[list[int] | range, str]:
        if self.large:
            return range(1, self.size + 2), self.text()
        # Output gathered from several hosts is interleaved line by line.
        return _joined(sorted(self._held, key=lambda line: line.node))

    @cached_property
    def _sample(self) -> tuple[list[int], str]:
        if self.large:
            return _joined(list(unwrap(enumerate(self.opening_text.split("\n"), 1))))
        return _joined(self._held)

    @cached_property
    def _held(self) -> list[Line]:
        return list(unwrap(enumerate(self.text().removesuffix("\n").split("\n"), 1)))

    def _stream(self) -> Iterator[Line]:
        number = 1
        for block in self._blocks():
            yield from unwrap(enumerate(_decode(block).removesuffix("\n").split("\n"), number))
            number += block.count(b"\n")

    def _blocks(self) -> Iterator[bytes]:
        """ASCII-compatible pieces that end at a line end, unless the line outgrows a piece."""
        decoder = codecs.getincrementaldecoder(self._wide_encoding or "utf-8")("replace")
        only_returns = b"\n" not in self.opening
        rest = b""
        with self.path.open("rb") as file:
            if self.opening.startswith(codecs.BOM_UTF8):
                file.seek(len(codecs.BOM_UTF8))
            while piece := file.read(_BLOCK_BYTES):
                if self._wide_encoding:
                    piece = decoder.decode(piece).encode()
                block = rest + (piece.replace(b"\r", b"\n") if only_returns else piece)
                end = block.rfind(b"\n") + 1 or len(block)
                yield block[:end]
                rest = block[end:]
        if rest:
            yield rest

    @cached_property
    def _wide_encoding(self) -> str | None:
        for mark, encoding in _BOMS:
            if self.opening.startswith(mark):
                return None if encoding == "utf-8-sig" else encoding
        even, odd = self.opening[:400:2], self.opening[1:400:2]
        if odd.count(0) > len(odd) / 2 and even.count(0) < len(even) / 10:
            return "utf-16-le"
        if even.count(0) > len(even) / 2 and odd.count(0) < len(odd) / 10:
            return "utf-16-be"
        return None


def _decode(data: bytes) -> str:
    data = data.replace(b"\0", b"")
    try:
        return data.decode()
    except UnicodeDecodeError:
        lenient = data.decode(errors="replace")
    # Detectors mistake short Korean text for Big5, so the few likely encodings are tried in turn.
    damaged = lenient.count("\ufffd")
    if len(lenient) - len(lenient.encode("ascii", "ignore")) > 10 * damaged:
        return lenient
    try:
        korean = data.decode("cp949")
    except UnicodeDecodeError:
        korean = ""
    # An accented letter and its ASCII neighbour are also a valid, but rare, Korean syllable.
    if re.search(rb"[\xa1-\xfe]{2}", data) and korean:
        return korean
    return data.decode("cp1252", errors="replace")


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


def _whole_parts(text: str, depth: int) -> Any:
    closers: list[str] = []
    end, owed = 0, ""
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in ("{", "["):
            closers.append("}" if token[0] == "{" else "]")
        elif token[0] in ("}", "]") and closers:
            closers.pop()
            if len(closers) <= depth:
                end, owed = token.end(), "".join(reversed(closers))
    try:
        value = json.loads(text[:end] + owed, strict=False)
    except (ValueError, RecursionError):
        return None
    return None if _too_deep(value) else value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
