"""`clustervet inspect` on a 200 MB kernel log with sparse faults, against `grep -c Xid`."""

import json
import os
import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.harness import Report, options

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
    scale = options(__doc__).parse_args().scale
    megabytes = MEGABYTES * scale
    report = Report(f"Inspecting a kernel log of {megabytes:g} MB", scale)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CLUSTERVET_HOME"] = folder
        path = Path(folder) / "kern.log"
        start_up, _ = inspected(path, 0.0001)
        tenth, _ = inspected(path, megabytes / 10)
        whole, memory = inspected(path, megabytes)
        grep, _, _ = measured("grep", "-c", "Xid", path)
    reading = whole - start_up
    # A tenth can vanish in the noise of start-up, and cannot truly be quicker than grep.
    growth = reading / max(tenth - start_up, grep / 10)
    report.figure("grep -c Xid", grep)
    report.figure("start-up", start_up)
    report.figure("inspect, less start-up", reading)
    report.at_most("inspect against grep", reading / grep, GOAL_TIMES_GREP)
    report.at_most("memory", memory, GOAL_MEMORY_MB, " MB")
    report.at_most("time for ten times the input", growth, GOAL_GROWTH)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())
