"""`clustervet inspect` on a 200 MB kernel log with sparse faults, against `grep -c Xid`.

Run `python benchmarks/kernel_log.py`. It exits with 1 if a goal is missed.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

MEGABYTES = 200
GOAL_TIMES_GREP = 10
GOAL_MEMORY_MB = 250
GOAL_GROWTH = 12
NOISE = (
    "audit: type=1400 apparmor=STATUS operation=profile_replace name=invented pid={}",
    "mlx5_core 0000:1a:00.0: Port module event: module 0, Cable plugged, sequence {}",
    "IPv6: ADDRCONF(NETDEV_CHANGE): veth{}: link becomes ready",
    "EXT4-fs (nvme0n1p2): mounted filesystem {} with ordered data mode. Quota mode: none.",
)
FAULT = "NVRM: Xid (PCI:0000:9b:00): 79, pid=1, name=python3, GPU has fallen off the bus."


def write_log(path: Path, megabytes: float) -> int:
    """Returns the number of faults: one in 5,000 lines."""
    draw, faults = random.Random(1), 0
    with path.open("w") as file:
        while file.tell() < megabytes * 10**6:
            moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=faults)
            prefix = f"{moment.isoformat()} gpu-{faults % 64:03} kernel: "
            noise = (draw.choice(NOISE).format(n) for n in range(4999 if megabytes >= 1 else 9))
            file.writelines(f"{prefix}{text}\n" for text in (*noise, FAULT))
            faults += 1
    return faults


def measured(*command: str | Path) -> tuple[float, float, bytes]:
    """The least processor time of five runs, the most memory in MB, and the output."""
    seconds, memory = [], []
    for _ in range(5):
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(command, stdout=output)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = status
            if status:
                sys.exit(f"{command[0]} failed")
            output.seek(0)
            printed = output.read()
        seconds.append(usage.ru_utime + usage.ru_stime)
        memory.append(usage.ru_maxrss * 1024 / 10**6)
    return min(seconds), max(memory), printed


def inspected(path: Path, megabytes: float) -> tuple[float, float]:
    faults = write_log(path, megabytes)
    seconds, memory, printed = measured(
        sys.executable, "-m", "clustervet", "inspect", "--json", path
    )
    if json.loads(printed)["summary"]["xid_lines"] != faults:
        sys.exit("inspect miscounted the faults")
    return seconds, memory


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CLUSTERVET_HOME"] = folder
        path = Path(folder) / "kern.log"
        start_up, _ = inspected(path, 0.0001)
        tenth, _ = inspected(path, MEGABYTES / 10)
        whole, memory = inspected(path, MEGABYTES)
        grep, _, _ = measured("grep", "-c", "Xid", path)
    reading = whole - start_up
    # A tenth can vanish in the noise of start-up, and cannot truly be quicker than grep.
    growth = reading / max(tenth - start_up, grep / 10)
    print(f"grep -c Xid         {grep:.2f} s")
    print(f"start-up            {start_up:.2f} s")
    print(f"inspect             {reading:.2f} s, {reading / grep:.1f}× (goal {GOAL_TIMES_GREP}×)")
    print(f"memory              {memory:.0f} MB (goal {GOAL_MEMORY_MB} MB)")
    print(f"ten times the input {growth:.1f}× the time (goal {GOAL_GROWTH}×)")
    return int(reading > GOAL_TIMES_GREP * grep or memory > GOAL_MEMORY_MB or growth > GOAL_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
