"""The manual's pages, and the blocks of code in them."""

import re
import textwrap
from dataclasses import dataclass

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(
    r"^(?: *<!-- (?P<note>[^\n]*) -->\n)?(?P<indent> *)```(?P<language>[^\n]*)\n"
    r"(?P<code>.*?)^(?P=indent)```$",
    re.M | re.S,
)
_GENERATED = re.compile(r"<!-- ([\w ]+): written by .*?<!-- end of \1 -->", re.S)


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    #: The comment on the line before it. docs/contributing.md lists them.
    note: str
    code: str

    def noted(self, words):
        """What follows those words in its note, or None."""
        return self.note.removeprefix(words).strip() if self.note.startswith(words) else None

    @property
    def runs_here(self):
        return not self.note.startswith(("not run:", "run by"))


def blocks_of(page):
    return [
        Block(page.name, found["language"], found["note"] or "", textwrap.dedent(found["code"]))
        for found in _BLOCK.finditer(page.read_text("utf-8"))
    ]


def prose_of(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def inline_code_of(page):
    """Without the generated tables, which show other tools' commands."""
    if page.name == "method.md":
        return []
    spans = re.findall(r"`([^`]+)`", _GENERATED.sub("", prose_of(page)))
    return [" ".join(span.split()) for span in spans]


BLOCKS = [block for page in PAGES for block in blocks_of(page)]
