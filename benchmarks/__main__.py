"""Runs benchmarks, each in a process of its own, and exits with 1 unless every goal is met."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import options

FOLDER = Path(__file__).resolve().parent
#: At scale 1 or below. One that hangs must not hold up the rest.
LIMIT_SECONDS = 900


def names() -> list[str]:
    """The other modules serve these."""
    scripts = (path for path in FOLDER.glob("[!_]*.py") if "\ndef main(" in path.read_text())
    return sorted(path.stem for path in scripts)


def succeeds(name: str, scale: float) -> bool:
    command = [sys.executable, "-m", f"benchmarks.{name}", f"--scale={scale}"]
    # In a group of its own, so that the servers which it starts can be stopped with it.
    with subprocess.Popen(command, cwd=FOLDER.parent, process_group=0) as process:
        try:
            return process.wait(LIMIT_SECONDS * max(scale, 1)) == 0
        except subprocess.TimeoutExpired:
            print(f"{name} ran past its time limit.", flush=True)
            return False
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
                try:
                    process.wait(30)
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)


def main() -> int:
    parser, known = options(__doc__), names()
    parser.add_argument("names", nargs="*", help=f"only these, in this order: {', '.join(known)}")
    chosen = parser.parse_intermixed_args()
    if unknown := [name for name in chosen.names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(known)}")
    unmet = []
    for name in chosen.names or known:
        began = time.monotonic()
        if not succeeds(name, chosen.scale):
            unmet.append(name)
        print(f"({name} took {time.monotonic() - began:.0f} s)\n", flush=True)
    print(f"Missed a goal or failed: {', '.join(unmet)}" if unmet else "Every goal was met.")
    return int(bool(unmet))


if __name__ == "__main__":
    sys.exit(main())
