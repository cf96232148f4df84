"""Takes off what terminals and job launchers put around a tool's output."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple


class Line(NamedTuple):
    #: Counted from 1 in the file as saved. Carriage-return records share their line's number.
    number: int
    text: str
    #: The host that a launcher such as pdsh named before the line.
    node: str = ""
    #: The text was typed at a shell prompt, so it is a command and not output.
    command: bool = False
    #: The process that srun, mpirun or kubectl named before the line. Several may share a node.
    task: str = ""

    @property
    def stream(self) -> str:
        """Which output it belongs to, where a launcher has interleaved several."""
        return self.node or self.task


_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|\(B)")
_RANK_TAG = re.compile(
    r"\[\d{1,9},(\d{1,9})\] ?<std(?:out|err)>:|\[(?:rank|default)\d{1,9}\]:|\[\d{1,9}\](?= |$)"
    r"|\[(pod/[\w./-]{1,300})\] ?"
)
_HOST_TAG = re.compile(r" {0,8}(\d{1,9}):(?: |$)|(?!kernel:)([A-Za-z][\w.-]{0,62}):(?: |$)")
_QUOTE = re.compile(r"(?:> ){1,5}|>{1,5}$")
#: Slurm's own remarks come among the lines that it tags.
_SLURM = ("srun", "salloc")
#: This many tagged lines in a row are a launcher's, whatever else the file holds.
_TAGGED_STRETCH = 10
_PROMPT = re.compile(
    r"(?:\([\w.-]{1,40}\) )?"
    r"(?:\[[\w.-]{1,64}@[^\]]{1,200}\][$#]|[\w.-]{1,64}@[\w.-]{1,64}[: ][^$#]{0,200}[$#%]"
    r"|(?:ba)?sh-[\d.]{1,8}[$#]|PS [A-Z]:[^>]{0,200}>|[$❯])(?: |$)"
)
_WRAPPED = re.compile(
    r"\n(?:" + "|".join(each.pattern for each in (_PROMPT, _QUOTE, _RANK_TAG, _HOST_TAG)) + ")",
    re.MULTILINE,
)


def are_bare(texts: Iterable[str]) -> bool:
    """True only if `unwrap` would leave these lines as they are. It tells no digits apart."""
    text = "\n" + "\n".join(texts)
    return not ("\r" in text or "\x1b" in text or _WRAPPED.search(text))


def unwrap(numbered: Iterable[tuple[int, str]]) -> Iterator[Line]:
    """Strip colours, quote marks, launcher tags and prompts. Layouts rely on the indentation."""
    output: list[Line] = []
    for number, raw in numbered:
        task = ""
        for text in without_colours(raw).strip("\r").split("\r"):
            if prompt := _PROMPT.match(text):
                yield from _without_hosts(output)
                output = []
                yield Line(number, text[prompt.end() :], command=True)
            else:
                bare, task = _without_rank(_without_quote(text), task)
                output.append(Line(number, bare, task=task))
    yield from _without_hosts(output)


def without_colours(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def _without_quote(text: str) -> str:
    quote = _QUOTE.match(text)
    return text[quote.end() :] if quote else text


def _without_rank(text: str, task: str) -> tuple[str, str]:
    if not (tag := _RANK_TAG.match(text)):
        return text, task
    # A row that was written in pieces repeats its tag inside the line.
    return text[tag.end() :].replace(tag[0], " "), tag[1] or tag[2] or ""


def _without_hosts(output: list[Line]) -> Iterator[Line]:
    # A launcher tags whole lines, so the records after a carriage return share their line's tag.
    firsts = {line.number: line for line in reversed(output)}
    tags = _host_tags(list(reversed(firsts.values())))
    ranks = [tag[1] for tag in tags.values() if tag[1]]
    # Numbers that do not repeat are those of a listing's lines.
    ranked = len(set(ranks)) < len(ranks)
    for line in output:
        if tag := tags.get(line.number):
            text = line.text[tag.end() :] if line is firsts[line.number] else line.text
            yield Line(line.number, text, tag[2] or "", task=(ranked and tag[1]) or line.task)
        else:
            yield line


def _host_tags(lines: list[Line]) -> dict[int, re.Match[str]]:
    """`name: ` also starts lines of the tools' own, so it is a tag only where it is the rule."""
    written = [(line.number, _HOST_TAG.match(line.text)) for line in lines if line.text.strip()]
    tags = {number: tag for number, tag in written if tag}
    if len(tags) >= 0.6 * len(written):
        if _numbered(tags) or _repeated(tags):
            return tags
        launched = {number: tag for number, tag in tags.items() if tag[2] not in _SLURM}
        if _numbered(launched):
            return launched
    found: dict[int, re.Match[str]] = {}
    for _, group in groupby(written if tags else (), key=lambda pair: bool(pair[1])):
        stretch = {number: tag for number, tag in group if tag and tag[2]}
        if len(stretch) >= _TAGGED_STRETCH and _numbered(stretch) and _repeated(stretch):
            found |= stretch
    return found


def _numbered(tags: dict[int, re.Match[str]]) -> bool:
    return all(any(map(str.isdigit, name)) for name in {tag[0] for tag in tags.values()})


def _repeated(tags: dict[int, re.Match[str]]) -> bool:
    names = {tag[0] for tag in tags.values()}
    return 2 * len(names) <= len(tags) and all(name.islower() for name in names)
