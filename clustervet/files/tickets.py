"""Carries an upload from the page that shows what it would do to the request that confirms it."""

from pathlib import Path

from django.core import signing

from clustervet.errors import InputError
from clustervet.files import storage
from clustervet.files.models import StoredFile
from clustervet.i18n.messages import msg


def ticket_for(content: Path | bytes, name: str, *, use: str) -> str:
    """Signed, since the hash alone would let anyone read any stored file. `use` names the page."""
    return signing.dumps([storage.store(content).sha256, name], salt=f"ticket/{use}")


def redeem(ticket: str, *, use: str) -> tuple[StoredFile, str]:
    """The file and its name."""
    try:
        sha256, name = signing.loads(ticket, salt=f"ticket/{use}")
        return StoredFile.objects.get(sha256=sha256), name
    except (signing.BadSignature, StoredFile.DoesNotExist):
        cause = msg("ticket.lapsed", "That preview has lapsed. Upload the file again.")
        raise InputError(cause) from None
