"""The kernel messages that may show a fault, each once, with its node and time."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from clustervet.intake.document import Document
from ratings.readers.kernel_signs import NEEDLES, START
from ratings.readers.stamps import HUMAN_MINUTE, Stamp, host_of, stamp_of

HUMAN_STEP = re.compile(r"\[ {0,4}\+\d{1,3}\.\d{6}\] ")
# A Kubernetes event or a scheduler's reason may quote the driver, and is not a kernel log.
_QUOTED = re.compile(r'\bnode/|\||[Rr]eason|"[Mm]essage"|"note"')
#: nvidia-bug-report puts these over the copies of the log that it gathers.
_HEADING = re.compile(r"^ *+(?:journalctl -b|/var/log/|dmesg).{0,80}: *$", re.MULTILINE)
_UPTIME = re.compile(r"\[ *(\d{1,9}\.\d{6})\]")
_MOST_REMEMBERED = 200_000


class KernelMessage(NamedTuple):
    line: int
    node: str
    stamp: Stamp | None
    text: str
    uptime: str = ""


def kernel_messages(document: Document) -> Iterator[KernelMessage]:
    messages = _printed(document)
    if document.find(HUMAN_STEP):
        messages = _at_their_minute(document, messages)
    return _once(document, messages) if document.find(_HEADING) else messages


def _printed(document: Document) -> Iterator[KernelMessage]:
    previous = None
    for line in document.lines_with(*NEEDLES):
        found = None if line.command else START.search(line.text)
        if found is None:
            continue
        prefix, text = line.text[: found.start()], line.text[found.start() :]
        if '"MESSAGE"' in prefix:
            prefix = line.text
        elif len(prefix) > 300 or _QUOTED.search(prefix):
            continue
        tagged = "" if line.node.startswith("nvidia-") else line.node
        node, stamp = host_of(prefix) or tagged or document.hints.node or "", stamp_of(prefix)
        if stamp is None and previous and line.number - previous.line == 1 and not prefix.strip():
            node, stamp = previous.node, previous.stamp
        uptime = _UPTIME.search(prefix)
        previous = KernelMessage(line.number, node, stamp, text, uptime[1] if uptime else "")
        yield previous


def _at_their_minute(
    document: Document, messages: Iterable[KernelMessage]
) -> Iterator[KernelMessage]:
    """`dmesg -H` prints the time only when the minute changes."""
    minutes = [line for line in document.lines_with(":") if HUMAN_MINUTE.match(line.text)]
    for message in messages:
        at = bisect_right(minutes, message.line, key=lambda line: line.number)
        yield message._replace(
            stamp=message.stamp or (stamp_of(minutes[at - 1].text) if at else None)
        )


def _once(document: Document, messages: Iterable[KernelMessage]) -> Iterator[KernelMessage]:
    """A line that one copy of the log repeats counts each time, and in a later copy not at all."""
    needles = "journalctl -b", "/var/log/", "dmesg"
    headings = [line.number for line in document.lines_with(*needles) if _HEADING.match(line.text)]
    earlier: Counter[Hashable] = Counter()
    here: Counter[Hashable] = Counter()
    section, host = 0, ""
    for message in messages:
        if (now := bisect_right(headings, message.line)) != section:
            section, earlier, here = now, earlier | here, Counter()
        host = message.node or host
        times = {message.uptime, message.stamp.moment if message.stamp else None} - {"", None}
        keys = [(host, time, message.text.strip()) for time in times]
        if len(here) < _MOST_REMEMBERED:
            here.update(keys)
        if not any(0 < here[key] <= earlier[key] for key in keys):
            yield message._replace(node=host)
