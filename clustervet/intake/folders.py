"""Lists the files of a folder without leaving it, under names that are fit to show."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.encoding import encoding_of

_LITTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "icon\r", "$recycle.bin"})


def is_litter(step: str) -> bool:
    """Hidden files, and what file managers and office programs leave behind."""
    # cmax keeps its audits in a hidden folder, which people pack as it is.
    return (step.startswith((".", "~$")) and step != ".clustermax") or step.lower() in _LITTER


def entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not is_litter(entry.name))


def is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def decoded_name(raw: bytes) -> str:
    # Korean Windows writes names in CP949, and does not say so.
    name = raw.decode(encoding_of(raw, ["cp949"]), "backslashreplace")
    # macOS stores names decomposed, where people type them composed.
    return unicodedata.normalize("NFC", name)


def name_below(path: Path, top: Path) -> str:
    steps = path.relative_to(top).parts if path.is_relative_to(top) else (path.name,)
    return "/".join(decoded_name(os.fsencode(step)) for step in steps)


def files_under(top: Path, root: Path) -> tuple[dict[str, Path], list[Message]]:
    """The files by their name below `top`, and a sentence for each one left out.

    A link is followed only if it stays inside `root`.
    """
    files: dict[str, Path] = {}
    skipped: list[Message] = []
    for path in _walk(top, root, (), skipped):
        if files.setdefault(name_below(path, top), path) != path:
            cause = msg("folder.same_name", "two files have this name")
            raise InputError(cause, file=name_below(path, root))
    return dict(sorted(files.items())), skipped


def _walk(
    path: Path, root: Path, above: tuple[Path, ...], skipped: list[Message]
) -> Iterator[Path]:
    if not is_inside(path, root):
        skipped.append(
            msg(
                "folder.link_skipped",
                "{file} is a link that leaves the folder, so it cannot be used.",
                file=name_below(path, root),
            )
        )
    elif path.is_file():
        yield path
    elif not path.is_dir():
        skipped.append(
            msg(
                "folder.not_a_file",
                "{file} is a broken link or not an ordinary file, so it cannot be used.",
                file=name_below(path, root),
            )
        )
    elif not any(seen.is_relative_to(path.resolve()) for seen in above):
        for entry in entries(path):
            yield from _walk(entry, root, (*above, path.resolve()), skipped)
