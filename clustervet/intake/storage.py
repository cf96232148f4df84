"""Keeps files under their hash, and hands them back."""

import hashlib
import io
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import FileResponse

from clustervet import schema
from clustervet.intake.models import StoredFile


def store(content: IO[bytes] | Path | bytes) -> StoredFile:
    """Keep `content`. The row is written last, so it never points at half a file."""
    if isinstance(content, Path):
        with content.open("rb") as stream:
            return store(stream)
    if isinstance(content, bytes):
        return store(io.BytesIO(content))
    content.seek(0)
    digest, size = hashlib.sha256(), 0
    while block := content.read(1 << 20):
        digest.update(block)
        size += len(block)
    sha256 = digest.hexdigest()
    if kept := StoredFile.objects.filter(sha256=sha256).first():
        return kept
    content.seek(0)
    name = _save(f"{sha256[:2]}/{sha256}", content)
    stored, created = StoredFile.objects.get_or_create(
        sha256=sha256, defaults={"size_bytes": size, "content": name}
    )
    if not created and stored.content.name != name:
        default_storage.delete(name)
    return stored


def _save(name: str, content: IO[bytes]) -> str:
    if not isinstance(default_storage, FileSystemStorage):
        return default_storage.save(name, File(content))
    # Django would write in place, and leave half a file behind on a full disk.
    path = Path(default_storage.path(name))
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            shutil.copyfileobj(content, file)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return name


def store_json(value: object) -> StoredFile:
    """Keep a dataclass as JSON."""
    return store(json.dumps(schema.dump(value), ensure_ascii=False, indent=1).encode() + b"\n")


def read_bytes(stored: StoredFile) -> bytes:
    with default_storage.open(stored.content.name) as stream:
        return bytes(stream.read())


@contextmanager
def local_path(stored: StoredFile) -> Iterator[Path]:
    """The file on this machine's disk, fetched first if the storage is remote."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(stored.content.path)
        return
    with tempfile.NamedTemporaryFile() as copy, default_storage.open(stored.content.name) as stream:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield Path(copy.name)


def download(
    stored: StoredFile, name: str, content_type: str = "application/octet-stream"
) -> FileResponse:
    stream = default_storage.open(stored.content.name)
    if stream.read(2) != b"\x1f\x8b":
        # A compressed log is kept unpacked, under the name that it came with.
        name = name.removesuffix(".gz")
    stream.seek(0)
    return attachment(stream, name, content_type)


def attachment(content: IO[bytes], name: str, content_type: str) -> FileResponse:
    """Always as an attachment, so that an uploaded page cannot run on this site."""
    printable = "".join(c if c.isprintable() and c not in "/\\" else "-" for c in name)
    response = FileResponse(
        content,
        as_attachment=True,
        filename=printable,
        content_type=content_type,
    )
    response["Cache-Control"] = "private, no-store"
    return response
