"""A bid's name is also the name of its files, which lie in one folder with the comparison's."""

import re
import unicodedata
from collections.abc import Iterable

from clustervet.i18n.messages import Message, msg

_MOST_CHARACTERS = 100
_NOT_IN_A_FILE_NAME = re.compile(r"[\x00-\x1f/\\]")


def name_fault(name: str, others: Iterable[str]) -> Message | None:
    """Why a new bid cannot have this name beside `others`, if it cannot."""
    if not name.strip() or _NOT_IN_A_FILE_NAME.search(name):
        return msg("bid.bad_name", "rename this bid: a name is one line, with no slash")
    if _as_file(name) == "comparison":
        return msg(
            "folder.reserved_name", "rename this bid: its dossier would replace comparison.pdf"
        )
    if twins := [other for other in others if _as_file(other) == _as_file(name)]:
        return msg(
            "folder.twin_name",
            "rename this bid: its name differs from {other} only in case, so one dossier could "
            "replace the other",
            other=twins[0],
        )
    if len(name) > _MOST_CHARACTERS:
        return msg(
            "folder.long_name",
            "rename this bid: at most {limit} characters",
            limit=_MOST_CHARACTERS,
        )
    return None


def _as_file(name: str) -> str:
    """Windows and macOS ignore case, and macOS also how an accented letter is composed."""
    return unicodedata.normalize("NFC", name).casefold()
