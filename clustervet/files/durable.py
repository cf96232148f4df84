"""Writes files that are whole or absent, even after a power cut."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def whole_file(
    path: Path, *, sync_name: bool = True, sync_content: bool = True
) -> Iterator[IO[bytes]]:
    """A draft for its owner's eyes only, which becomes `path` once it is on the device.

    Without `sync_name`, the caller must `sync_folder`, as it can once for many files.
    """
    try:
        descriptor, draft = tempfile.mkstemp(".part", f".{path.name[:64]}.", path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            if sync_content:
                os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if sync_name:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A new name is on the device only once the folder that lists it is."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # Some network file systems cannot do it, and a drop folder cannot be opened.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):
            raise
