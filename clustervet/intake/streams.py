"""Reads a packed stream as far as it goes, and tidies the end of a file that was cut off."""

import codecs
import gzip
import io
import os
import tarfile
from pathlib import Path

BLOCK_BYTES = 1 << 20


class Stream:
    """Ends quietly where its source was cut off, having given every byte before that."""

    def __init__(self, source: io.BufferedIOBase) -> None:
        self._source = source
        self.tell = source.tell
        self.cut_off = False
        self.last_read = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * BLOCK_BYTES:
            # A tar header may claim any amount of memory.
            raise tarfile.ReadError
        parts = []
        try:
            # One longer read would drop what it had gathered on meeting the cut.
            while size and not self.cut_off and (part := self._source.read1(size)):
                parts.append(part)
                size -= len(part)
        except EOFError:
            self.cut_off = True
        self.last_read = b"".join(parts)
        return self.last_read

    def seek(self, offset: int) -> None:
        try:
            self._source.seek(offset)
        except EOFError:
            self.cut_off = True


def check_cut(packed: Path, unpacked_bytes: int) -> None:
    """Raise if a gzip file that ran out of data gave nothing, or was not merely cut off.

    A whole one ends with its unpacked size, and a half-filled download with zeros.
    """
    with packed.open("rb") as file:
        file.seek(max(0, packed.stat().st_size - 4))
        stated = int.from_bytes(file.read(), "little")
    near = abs(stated - unpacked_bytes % 2**32) <= min(stated, BLOCK_BYTES) // 2
    if near or not stated or not unpacked_bytes:
        raise gzip.BadGzipFile


def drop_unfinished_line(path: Path) -> None:
    """Half of a number would read as a smaller one. A file of one line, such as JSON, is kept."""
    with path.open("r+b") as file:
        newline = b"\n\0" if file.read(2) == codecs.BOM_UTF16_LE else b"\n"
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - BLOCK_BYTES))
        if (last := file.read().rfind(newline)) >= 0:
            file.truncate(start + last + len(newline))
