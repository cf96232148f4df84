"""The few lines of a long log that differ in more than their numbers, in which to find formats."""

from collections.abc import Iterable, Iterator

_FIGURES = b"0123456789abcdef"
#: How much of a line tells it from others. Once the outline is full, the next and shorter applies.
_WIDTHS = (300, 40, 12, 4)
_BYTES_FOR_EACH_WIDTH = 4_000_000


def outline(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """The first block whole, and after it the first line of each new shape, with their numbers."""
    seen: set[bytes] = set()
    number, kept = 1, 0
    for at, block in enumerate(blocks):
        width = _WIDTHS[min(kept // _BYTES_FOR_EACH_WIDTH, len(_WIDTHS) - 1)]
        shapes = block.translate(None, _FIGURES).split(b"\n")
        if not seen.issuperset(shapes):
            for offset, (line, shape) in enumerate(zip(block.split(b"\n"), shapes, strict=True)):
                if at == 0 or shape[:width] not in seen:
                    seen.add(shape[:width])
                    kept += len(line)
                    yield number + offset, line
        number += len(shapes) - 1
