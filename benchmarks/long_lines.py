"""No reader is quadratic on long lines: eight times the length costs about eight times the time.

Each sample's lines are stretched with text that makes careless patterns backtrack. The longer
length is just inside what readers are given of a line; a last case is one line of megabytes.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import Report, cpu_seconds, options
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

    def read() -> None:
        with suppress(InputError):
            read_file(path, Hints(timezone="UTC", node="n1"), name=path.name)

    return cpu_seconds(read, repeat=repeats)


def ratio(short: bytes, long: bytes, path: Path) -> float:
    first = seconds(long, path, 1) / seconds(short, path, 1)
    return first if first < LIMIT / 2 else seconds(long, path, 2) / seconds(short, path, 2)


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("formats", nargs="*", help="only these folders of samples")
    chosen = parser.parse_args()
    report = Report(f"Readers' time for lines {GROWTH} times as long, at worst", chosen.scale)
    register_readers()
    length = int((MAX_LINE_CHARACTERS - 1000) * min(chosen.scale, 1)) // GROWTH
    huge = round(50_000 * chosen.scale)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "file"
        for folder in sorted(SAMPLES.iterdir()):
            if chosen.formats and folder.name not in chosen.formats:
                continue
            ratios = []
            for sample in sorted(filter(Path.is_file, folder.iterdir())):
                content = sample.read_bytes()
                for filler in FILLERS:
                    short, long = (stretched(content, filler, length * n) for n in (1, GROWTH))
                    ratios.append((ratio(short, long, path), f"{filler!r} in {sample.name}"))
                short, long = (content + b"a 1 " * huge * n for n in (1, GROWTH))
                ratios.append((ratio(short, long, path), f"one huge line in {sample.name}"))
            worst, case = max(ratios)
            report.at_most(
                folder.name if worst <= LIMIT else f"{folder.name}: {case}", worst, LIMIT
            )
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())
