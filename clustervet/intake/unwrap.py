"""Takes off what terminals and job launchers put around a tool's output."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Line(NamedTuple):
    #: Counted from 1 in the file as saved. Carriage-return records share their line's number.
    number: int
    text: str
    #: The host that a launcher such as pdsh named before the line.
    node: str = ""
    #: The text was typed at a shell prompt, so it is a command and not output.
    command: bool = False


_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|\(B)")
_RANK_TAG = re.compile(
    r"\[\d{1,9},\d{1,9}\] ?<std(?:out|err)>:|\[(?:rank|default)\d{1,9}\]:|\[\d{1,9}\](?= |$)"
    r"|\[pod/[\w./-]{1,300}\]"
)
_HOST_TAG = re.compile(r" {0,8}(\d{1,9}):(?: |$)|(?!kernel:)([A-Za-z][\w.-]{0,62}):(?: |$)")
_PROMPT = re.compile(
    r"(?:\([\w.-]{1,40}\) )?"
    r"(?:\[[\w.-]{1,64}@[^\]]{1,200}\][$#]|[\w.-]{1,64}@[\w.-]{1,64}[: ][^$#]{0,200}[$#%]"
    r"|(?:ba)?sh-[\d.]{1,8}[$#]|PS [A-Z]:[^>]{0,200}>|[$❯])(?: |$)"
)


def unwrap(numbered: Iterable[tuple[int, str]]) -> Iterator[Line]:
    """Strip colour codes, launcher tags and prompts. Indentation stays, as layouts rely on it."""
    output: list[Line] = []
    for number, raw in numbered:
        for text in without_colours(raw).strip("\r").split("\r"):
            if prompt := _PROMPT.match(text):
                yield from _without_hosts(output)
                output = []
                yield Line(number, text[prompt.end() :], command=True)
            else:
                output.append(Line(number, _without_rank(text)))
    yield from _without_hosts(output)


def without_colours(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def _without_rank(text: str) -> str:
    tag = _RANK_TAG.match(text)
    # A row that was written in pieces repeats its tag inside the line.
    return text[tag.end() :].replace(tag[0], " ") if tag else text


def _without_hosts(output: list[Line]) -> Iterator[Line]:
    """`name: ` also starts lines of the tools' own, so it is a tag only where it is the rule."""
    tags = [_HOST_TAG.match(line.text) for line in output]
    names = [tag[0] for tag in tags if tag]
    written = sum(bool(line.text.strip()) for line in output)
    distinct = set(names)
    numbered = all(any(map(str.isdigit, name)) for name in distinct)
    repeated = 2 * len(distinct) <= len(names) and all(name.islower() for name in distinct)
    if len(names) < 0.6 * written or not (numbered or repeated):
        yield from output
        return
    for line, tag in zip(output, tags, strict=True):
        yield Line(line.number, line.text[tag.end() :], tag[2] or "") if tag else line
