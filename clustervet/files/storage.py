"""Keeps files under their hash, and hands them back."""

import hashlib
import io
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db.models import Model
from django.http import FileResponse

from clustervet import schema
from clustervet.errors import InputError
from clustervet.files.durable import sync_folder, whole_file
from clustervet.files.limits import MAX_FILE_BYTES
from clustervet.files.models import StoredFile
from clustervet.files.store_faults import reaching_bucket
from clustervet.i18n.messages import msg
from clustervet.progress import track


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
    defaults = {"size_bytes": size, "content": write_content(sha256, content)}
    return StoredFile.objects.get_or_create(sha256=sha256, defaults=defaults)[0]


def store_all(paths: Sequence[Path]) -> list[StoredFile]:
    """`store` for each file, with a few queries for them all."""
    hashes = []
    for path in paths:
        with path.open("rb") as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    kept = StoredFile.objects.in_bulk(hashes, field_name="sha256")
    new = {sha256: path for sha256, path in zip(hashes, paths, strict=True) if sha256 not in kept}
    rows = []
    # In one order, so that two uploads with files in common never wait for each other.
    for sha256, path in track(sorted(new.items()), "Keeping the files"):
        with path.open("rb") as stream:
            name = _write(sha256, stream)
        rows.append(StoredFile(sha256=sha256, size_bytes=path.stat().st_size, content=name))
    _sync_names(row.content.name for row in rows)
    StoredFile.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)
    kept |= StoredFile.objects.in_bulk(new, field_name="sha256")
    return [kept[sha256] for sha256 in hashes]


def check_size(name: str, content: IO[bytes], *, place: str) -> None:
    """Refuse an upload that no reader would open, before it is kept."""
    if content.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
        cause = msg(
            "upload.too_large",
            "{name} is over the limit of {limit:,} MB; split it.",
            name=name,
            limit=MAX_FILE_BYTES // 10**6,
        )
        raise InputError(cause, place=place)


def write_content(sha256: str, content: IO[bytes]) -> str:
    """Put bytes in the store for good, and return their name there. No row is written."""
    name = _write(sha256, content)
    _sync_names([name])
    return name


def _write(sha256: str, content: IO[bytes]) -> str:
    name = f"{sha256[:2]}/{sha256}"
    if not isinstance(default_storage, FileSystemStorage):
        with reaching_bucket():
            return default_storage.save(name, File(content))
    # Django would write in place, and leave half a file behind on a full disk.
    path = Path(default_storage.path(name))
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path, sync_name=False, sync_content=_must_last()) as file:
        shutil.copyfileobj(content, file)
    return name


def _must_last() -> bool:
    """A throwaway home has no need to outlive a power cut."""
    return not settings.CLUSTERVET_SCRATCH


def _sync_names(names: Iterable[str]) -> None:
    if isinstance(default_storage, FileSystemStorage) and _must_last():
        folders = [Path(default_storage.path(top)) for top in {name[:2] for name in names}]
        # A file's folder and the one above it may be new as well.
        above = [parent for folder in folders[:1] for parent in folder.parents[:2]]
        for folder in (*folders, *above):
            sync_folder(folder)


def open_content(name: str) -> IO[bytes]:
    if isinstance(default_storage, FileSystemStorage):
        return default_storage.open(name)
    with reaching_bucket(), ExitStack() as on_failure:
        stream = on_failure.enter_context(default_storage.open(name))
        # This fetches it whole, so that no fault is left for the middle of a response.
        stream.seek(0)
        on_failure.pop_all()
    return stream


def store_json(value: object) -> StoredFile:
    """Keep a dataclass as JSON."""
    return store(json.dumps(schema.dump(value), ensure_ascii=False, indent=1).encode() + b"\n")


def read_bytes(stored: StoredFile) -> bytes:
    with open_content(stored.content.name) as stream:
        return bytes(stream.read())


@contextmanager
def local_path(stored: StoredFile) -> Iterator[Path]:
    """The file on this machine's disk, fetched first if the storage is remote."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(stored.content.path)
        return
    with tempfile.NamedTemporaryFile() as copy, open_content(stored.content.name) as stream:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield Path(copy.name)


def download(
    stored: StoredFile, name: str, content_type: str = "application/octet-stream", *, of: Model
) -> FileResponse:
    stream = open_content(stored.content.name)
    if stream.read(2) != b"\x1f\x8b":
        # A compressed log is kept unpacked, under the name that it came with.
        name = name.removesuffix(".gz")
    stream.seek(0)
    return attachment(stream, name, content_type, of=of)


def attachment(content: IO[bytes], name: str, content_type: str, *, of: Model) -> FileResponse:
    """Always as an attachment, so that an uploaded page cannot run on this site.

    `of` is the record under which the download is logged.
    """
    printable = "".join(c if c.isprintable() and c not in "/\\" else "-" for c in name)
    response = FileResponse(
        content,
        as_attachment=True,
        filename=printable,
        content_type=content_type,
    )
    response["Cache-Control"] = "private, no-store"
    response.download_of = of  # type: ignore[attr-defined]
    return response
