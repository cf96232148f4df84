"""Unpacks .gz, .zip and .tar.gz files within limits.

Members are written under numbers, never under their own paths, so none can land elsewhere.
"""

import gzip
import io
import os
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from clustervet.files.limits import MAX_FILE_BYTES
from clustervet.i18n.messages import Message, msg
from clustervet.intake.folders import decoded_name, is_litter
from clustervet.intake.streams import BLOCK_BYTES, Stream, check_cut, drop_unfinished_line
from clustervet.progress import Step, step

#: These hold for one archive together with the archives inside it.
MAX_NESTING = 4
MAX_MEMBERS = 50_000
MAX_UNPACKED_BYTES = 10_000_000_000
MAX_EXPANSION = 200
#: A log that repeats one line shrinks nearly a thousandfold, so this much is always allowed.
FREE_EXPANSION_BYTES = 1_000_000_000

#: Workbooks and documents are ZIP files too.
_PACKAGE_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "word/document.xml",
                    "Contents/content.hpf", "META-INF/manifest.xml"}  # fmt: skip
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, tarfile.TarError, zlib.error, EOFError,
           ValueError, NotImplementedError, OverflowError, RecursionError)  # fmt: skip
_DAMAGED = msg("archive.damaged", "the archive is damaged or cut off, so files may be missing")


@dataclass(frozen=True)
class Member:
    name: str
    path: Path
    #: Set for an archive that could not be unpacked in full, which is kept as it came.
    fault: Message | None = None
    #: Its archive ended in the middle of it, so this is only its beginning.
    cut_off: bool = False


class _OverLimitError(Exception):
    def __init__(self, cause: Message) -> None:
        self.cause = cause


def is_archive(path: Path) -> bool:
    return _kind(path) is not None


def unpack(path: Path, name: str, scratch: Path) -> tuple[list[Member], list[Message]]:
    """The files in `path`, and a sentence for each left out. Any other file is its own member."""
    if not is_archive(path):
        return [Member(name, path)], []
    unpacker = _Unpacker(path.stat().st_size, scratch)
    try:
        unpacker.add(Member(name, path), depth=0)
    except _OverLimitError as error:
        for written in unpacker.written:
            written.unlink(missing_ok=True)
        return [Member(name, path, error.cause)], []
    return unpacker.members, unpacker.skipped


def unpacking_fault(path: Path) -> Message | None:
    """Why an archive cannot be unpacked in full. None if it can, or is no archive."""
    if not is_archive(path):
        return None
    with tempfile.TemporaryDirectory(prefix="clustervet-") as scratch:
        members, _ = unpack(path, path.name, Path(scratch))
    return next((member.fault for member in members if member.path == path), None)


def _kind(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            opening = file.read(512)
    except OSError:
        return None
    if opening.startswith(b"\x1f\x8b"):
        return "gzip"
    if opening.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        try:
            with zipfile.ZipFile(path) as archive:
                return None if _PACKAGE_MEMBERS.intersection(archive.namelist()) else "zip"
        except (*_DAMAGE, OSError):
            return "zip"
    return "tar" if _is_tar(opening) else None


def _is_tar(opening: bytes) -> bool:
    return opening[257:263] == b"ustar\0" or opening[257:265] == b"ustar  \0"


class _Unpacker:
    def __init__(self, packed_bytes: int, scratch: Path) -> None:
        self.members: list[Member] = []
        self.skipped: list[Message] = []
        self.written: list[Path] = []
        self._scratch = scratch
        self._allowed_bytes = max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes)
        self._bytes = 0
        self._count = 0
        self._unpacking: tuple[Step, IO[bytes]] | None = None

    def add(self, file: Member, *, depth: int) -> None:
        path, name = file.path, file.name
        kind = _kind(path)
        if kind is None:
            if file.cut_off:
                drop_unfinished_line(path)
            self.members.append(file)
            return
        if depth == MAX_NESTING:
            raise _OverLimitError(
                msg("archive.too_deep", "archives are nested over {limit} deep", limit=MAX_NESTING)
            )
        found: list[Member] = []
        extract = {"zip": self._zip, "gzip": self._gzip, "tar": self._plain_tar}[kind]
        try:
            fault = extract(path, name, found)
        except _DAMAGE:
            # A stream that fails its checksum may be wrong anywhere.
            found, fault = [], _DAMAGED
        if not found and not fault:
            fault = msg("archive.empty", "the archive holds no files that can be used")
        if fault:
            self.members.append(Member(name, path, fault))
        for member in sorted(found, key=lambda member: member.name):
            self.add(member, depth=depth + 1)

    def _zip(self, path: Path, name: str, found: list[Member]) -> Message | None:
        fault = None
        if not zipfile.is_zipfile(path):
            return msg("archive.zip_cut", "the ZIP is cut off, and cannot be opened; send it again")
        with self._opened(path) as packed, zipfile.ZipFile(packed) as archive:
            listed = archive.infolist()
            for entry in listed:
                self._count_member(entry.file_size)
            for entry in listed:
                raw = entry.filename.encode("utf-8" if entry.flag_bits & 0x800 else "cp437")
                inner = _member_name(name, raw)
                if inner is None or entry.filename.endswith(("/", "\\")):
                    continue
                if entry.external_attr >> 28 == 0o12:
                    self._skip_link(inner)
                elif cause := _zip_obstacle(entry):
                    fault = cause
                else:
                    try:
                        with archive.open(entry) as stream:
                            found.append(Member(inner, self._write(stream, entry.file_size)))
                    except _DAMAGE:
                        fault = _DAMAGED
        return fault

    def _gzip(self, path: Path, name: str, found: list[Member]) -> Message | None:
        with gzip.open(path) as source:
            opening = Stream(source).read(512)
        with self._opened(path) as packed, gzip.open(packed) as source:
            stream, fault = Stream(source), None
            if _is_tar(opening):
                fault = self._tar(stream, name, found)
            else:
                found.append(Member(name, self._write(stream, None), cut_off=stream.cut_off))
            if stream.cut_off:
                check_cut(path, stream.tell())
        return fault

    def _plain_tar(self, path: Path, name: str, found: list[Member]) -> Message | None:
        with self._opened(path) as source:
            return self._tar(Stream(source), name, found)

    def _tar(self, stream: Stream, name: str, found: list[Member]) -> Message | None:
        try:
            with tarfile.TarFile(fileobj=cast(Any, stream), encoding="utf-8") as archive:
                for entry in archive:
                    self._count_member(entry.size)
                    inner = _member_name(name, entry.name.encode(errors="surrogateescape"))
                    if inner is None or entry.isdir():
                        continue
                    if not entry.isreg():
                        self._skip_link(inner)
                        continue
                    # The library would drop the last block of a file that is cut off.
                    content = archive.extractfile(entry) if entry.issparse() else None
                    path = self._write(content or stream, entry.size)
                    size = path.stat().st_size
                    if size or not entry.size:
                        found.append(Member(inner, path, cut_off=size < entry.size))
            # The library takes a bad header for the end, and stops short of the checksum.
            ended = stream.last_read == bytes(tarfile.BLOCKSIZE)
        except tarfile.ReadError:
            ended = False
        while block := stream.read(BLOCK_BYTES):
            self._count_bytes(len(block), len(block))
        return None if ended and not stream.cut_off else _DAMAGED

    @contextmanager
    def _opened(self, path: Path) -> Iterator[io.BufferedReader]:
        with path.open("rb") as packed, step("Unpacking", path.stat().st_size) as unpacking:
            self._unpacking = unpacking, packed
            yield packed

    def _write(self, stream: IO[bytes] | Stream, size_bytes: int | None) -> Path:
        """A size that the archive states has been counted already; no more than that is read."""
        descriptor, place = tempfile.mkstemp(dir=self._scratch)
        self.written.append(Path(place))
        with os.fdopen(descriptor, "wb") as file:
            most = MAX_FILE_BYTES + 1 if size_bytes is None else size_bytes
            while block := stream.read(min(BLOCK_BYTES, most - file.tell())):
                if size_bytes is None:
                    self._count_bytes(len(block), file.tell() + len(block))
                file.write(block)
                if self._unpacking:
                    unpacking, packed = self._unpacking
                    unpacking.done = packed.tell()
        return Path(place)

    def _skip_link(self, name: str) -> None:
        self.skipped.append(
            msg(
                "archive.link_skipped",
                "{file} is a link or a special file in an archive, so it was left out.",
                file=name,
            )
        )

    def _count_member(self, size_bytes: int) -> None:
        self._count += 1
        if self._count > MAX_MEMBERS:
            raise _OverLimitError(
                msg(
                    "archive.too_many",
                    "the archive holds over {limit:,} entries; split it",
                    limit=MAX_MEMBERS,
                )
            )
        self._count_bytes(max(size_bytes, 0), size_bytes)

    def _count_bytes(self, more: int, member_bytes: int) -> None:
        self._bytes += more
        if member_bytes > MAX_FILE_BYTES:
            cause = msg(
                "archive.member_too_large",
                "a file in the archive is over the limit of {limit:,} MB; split it",
                limit=MAX_FILE_BYTES // 10**6,
            )
        elif self._bytes > MAX_UNPACKED_BYTES:
            cause = msg(
                "archive.too_large",
                "the archive unpacks to over the limit of {limit:,} MB; split it",
                limit=MAX_UNPACKED_BYTES // 10**6,
            )
        elif self._bytes > self._allowed_bytes:
            cause = msg(
                "archive.expands",
                "the archive unpacks to over {free:,} MB and over {limit} times its own size",
                free=FREE_EXPANSION_BYTES // 10**6,
                limit=MAX_EXPANSION,
            )
        else:
            return
        raise _OverLimitError(cause)


def _zip_obstacle(entry: zipfile.ZipInfo) -> Message | None:
    if entry.flag_bits & 1:
        return msg("archive.encrypted", "the archive needs a password; send it without one")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # The library unpacks the other methods with no bound on memory.
        return msg(
            "archive.method", "the archive is not compressed with Deflate; pack it as a plain ZIP"
        )
    return _DAMAGED if entry.header_offset < 0 else None


def _member_name(archive: str, raw: bytes) -> str | None:
    """The member's path after the archive's, or None for litter."""
    path = re.split(r"[/\\]", decoded_name(raw[-4096:]))
    steps = [step for step in path if step not in ("", ".", "..")]
    if not steps or any(map(is_litter, steps)):
        return None
    return "".join(c if c.isprintable() else "?" for c in "/".join([archive, *steps]))[-500:]
