"""Runs every benchmark, each in a process of its own, and exits with 1 unless all goals are met."""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness import options

FOLDER = Path(__file__).resolve().parent


def main() -> int:
    scale = options(__doc__).parse_args().scale
    unmet = []
    for name in sorted(path.stem for path in FOLDER.glob("[!_]*.py")):
        command = [sys.executable, "-m", f"benchmarks.{name}", f"--scale={scale}"]
        if subprocess.run(command, cwd=FOLDER.parent).returncode:
            unmet.append(name)
        print(flush=True)
    print(f"Missed a goal or failed: {', '.join(unmet)}" if unmet else "Every goal was met.")
    return int(bool(unmet))


if __name__ == "__main__":
    sys.exit(main())
