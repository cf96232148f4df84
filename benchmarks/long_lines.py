"""No reader is quadratic on long lines: eight times the length costs about eight times the time.

Each sample's lines are stretched with text that makes careless patterns backtrack. The longer
length is just inside what readers are given of a line; a last case is one line of megabytes.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from clustervet.errors import InputError
from clustervet.intake.document import MAX_LINE_CHARACTERS
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from ratings.readers import register_readers

SAMPLES = Path(__file__).resolve().parent.parent / "tests/ratings/samples"
FILLERS = [b" ", b"1", b"a", b"1 ", b"a=", b"[", b"1.", b'"', b"a,", b"-"]
GROWTH = 8
#: A quadratic reader would show 64.
LIMIT = 20
STRETCHED_LINES = 12


def stretched(sample: bytes, filler: bytes, length: int) -> bytes:
    """The sample, with long copies of some lines: filled in the middle, and at the end."""
    lines, fill = sample.splitlines(), filler * (length // len(filler))
    step = max(len(lines) // STRETCHED_LINES, 1)
    out = []
    for number, line in enumerate(lines):
        out.append(line)
        if number % step == 0:
            out += [line[: len(line) // 2] + fill + b"!", line + fill + b"!"]
    return b"\n".join([*out, fill + b"!"])


def seconds(content: bytes, path: Path, repeats: int) -> float:
    path.write_bytes(content)
    times = []
    for _ in range(repeats):
        start = time.process_time()
        with suppress(InputError):
            read_file(path, Hints(timezone="UTC", node="n1"), name=path.name)
        times.append(time.process_time() - start)
    return min(times)


def ratio(short: bytes, long: bytes, path: Path) -> float:
    first = seconds(long, path, 1) / seconds(short, path, 1)
    return first if first < LIMIT / 2 else seconds(long, path, 2) / seconds(short, path, 2)


def main() -> int:
    register_readers()
    length = (MAX_LINE_CHARACTERS - 1000) // GROWTH
    slow = False
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "file"
        for folder in sorted(SAMPLES.iterdir()):
            if sys.argv[1:] and folder.name not in sys.argv[1:]:
                continue
            ratios = []
            for sample in sorted(filter(Path.is_file, folder.iterdir())):
                content = sample.read_bytes()
                for filler in FILLERS:
                    short, long = (stretched(content, filler, length * n) for n in (1, GROWTH))
                    ratios.append((ratio(short, long, path), f"{filler!r} in {sample.name}"))
                short, long = (content + b"a 1 " * 50_000 * n for n in (1, GROWTH))
                ratios.append((ratio(short, long, path), f"one huge line in {sample.name}"))
            worst, case = max(ratios)
            slow |= worst > LIMIT
            verdict = "TOO SLOW" if worst > LIMIT else "ok"
            print(f"{folder.name:<20}{worst:6.1f}x  {verdict:<9} worst: {case}", flush=True)
    return int(slow)


if __name__ == "__main__":
    sys.exit(main())
