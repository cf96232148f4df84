"""The few lines of a long log that differ in more than their numbers, in which to find formats."""

from collections.abc import Iterable

_FIGURES = b"0123456789abcdef"
#: How much of a line tells it from others. Once the outline is full, the next and shorter applies.
_WIDTHS = (300, 40, 12, 4)
_BYTES_FOR_EACH_WIDTH = 4_000_000


class Outline:
    """The first block whole, and after it the first line of each new shape."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.lines: list[tuple[int, bytes]] = []
        seen: set[bytes] = set()
        number, kept, complete = 1, 0, True
        for at, block in enumerate(blocks):
            width = _WIDTHS[min(kept // _BYTES_FOR_EACH_WIDTH, len(_WIDTHS) - 1)]
            shapes = block.translate(None, _FIGURES).split(b"\n")
            if not seen.issuperset(shapes):
                complete = complete and max(map(len, shapes)) <= width
                for offset, line in enumerate(block.split(b"\n")):
                    if at == 0 or shapes[offset][:width] not in seen:
                        seen.add(shapes[offset][:width])
                        kept += len(line)
                        self.lines.append((number + offset, line))
            number += len(shapes) - 1
        self._shapes = b"\n".join(seen) if complete else None

    def may_hold(self, needle: bytes) -> bool:
        """False saves a search of the whole file."""
        return self._shapes is None or needle.translate(None, _FIGURES) in self._shapes
