"""The folder that holds an embedded installation's database, files and secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from clustervet.files.durable import sync_folder


def prepare_home(home: Path) -> str:
    """Create `home` for its owner's eyes only, and return the secret key kept there."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    key_file = home / "secret-key"
    if not key_file.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, key_file)
        sync_folder(home)
        sync_folder(home.parent)
    return key_file.read_text().strip()
