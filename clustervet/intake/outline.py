"""The few lines of a long log that differ in more than their numbers, in which to find formats."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress, count

_FIGURES = b"0123456789abcdef"
#: How much of a line tells it from others. Once the outline is full, the next and shorter applies.
_WIDTHS = (300, 40, 12, 4)
_BYTES_FOR_EACH_WIDTH = 4_000_000
#: A file's first lines are searched whole, and after them this many more of each shape.
FIRST_LINES, REPEATS = 500, 10


class Outline:
    """The opening, less its long repetitions, and after it the first line of each new shape."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.lines: list[tuple[int, bytes]] = []
        seen: set[bytes] = set()
        repeats: Counter[bytes] = Counter()
        number, kept, complete = 1, 0, True
        for at, block in enumerate(blocks):
            width = _WIDTHS[min(kept // _BYTES_FOR_EACH_WIDTH, len(_WIDTHS) - 1)]
            shapes = block.translate(None, _FIGURES).split(b"\n")
            if not seen.issuperset(shapes):
                fresh = set(shapes) - seen
                complete = complete and max(map(len, fresh)) <= width
                lines = block.split(b"\n")
                for offset in compress(count(), map(fresh.__contains__, shapes)):
                    shape = shapes[offset]
                    if at == 0:
                        repeats[shape] += offset >= FIRST_LINES
                    if repeats[shape] <= REPEATS if at == 0 else shape[:width] not in seen:
                        seen.add(shape[:width])
                        kept += len(lines[offset])
                        self.lines.append((number + offset, lines[offset]))
            number += len(shapes) - 1
        self._shapes = b"\n".join(seen) if complete else None

    def may_hold(self, needle: bytes) -> bool:
        """False saves a search of the whole file."""
        return self._shapes is None or needle.translate(None, _FIGURES) in self._shapes
