"""Measures text without a font engine, erring wide, so that labels can be fitted."""

import unicodedata
from functools import cache

_EMS = {
    " .,:;'’|!iIjl": 0.28,
    "ftr()[]/": 0.39,
    "-": 0.47,
    "mwM": 0.9,
    "W%@…—₩": 1.02,
    "abcdeghknopqsuvxyz": 0.6,
    "0123456789$+−–×": 0.66,
}


@cache
def _ems(character: str) -> float:
    for group, ems in _EMS.items():
        if character in group:
            return ems
    if unicodedata.combining(character):
        return 0
    return 0.76 if character.isascii() else 1.05


def text_width(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def shortened(text: str, width: float, size: float) -> str:
    """`text` on one line, ending in an ellipsis if it had to be cut."""
    text = " ".join(text.split())
    if text_width(text, size) <= width:
        return text
    return text[: _fitting(text, width - text_width("…", size), size)].rstrip() + "…"


def wrapped(text: str, width: float, size: float, lines: int) -> list[str]:
    """At most `lines` lines, broken at spaces where there are any."""
    rest = " ".join(text.split())
    done: list[str] = []
    while len(done) < lines - 1 and (end := max(1, _fitting(rest, width, size))) < len(rest):
        space = rest.rfind(" ", 0, end + 1)
        end = space if space > 0 else end
        done.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*done, shortened(rest, width, size)]


def _fitting(text: str, width: float, size: float) -> int:
    for count, character in enumerate(text):
        width -= size * _ems(character)
        if width < 0:
            return count
    return len(text)
