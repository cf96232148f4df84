"""A month of 2,048 GPUs at a five-minute step is read in at most 3 times what `json.loads` needs.

Each day is one answer, with a temperature and an Xid gauge for every GPU, a lost GPU, a blind
exporter and an Xid. The baseline parses the same files with the garbage collector off. Memory is
that of reading one file that holds three days' answers, and one that holds them all.
"""

import gc
import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Report, cost_of, cpu_seconds, options
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from ratings.readers import register_readers

DAYS, FEW_DAYS, NODES, SAMPLES = 30, 3, 256, 288
FIRST = 1_793_491_200


def answer(day: int, nodes: int) -> str:
    chance = random.Random(day)
    times = [FIRST + 300 * (SAMPLES * day + n) for n in range(SAMPLES)]
    warm = [[f'[{at},"{chance.randrange(45, 80)}"]' for at in times] for _ in range(16)]
    calm = [f'[{at},"0"]' for at in times]
    lost, blind, faulty = chance.sample(range(nodes), 3)
    series = []
    for metric in ("GPU_TEMP", "XID_ERRORS"):
        for node, gpu in ((node, gpu) for node in range(nodes) for gpu in range(8)):
            samples = chance.choice(warm) if metric == "GPU_TEMP" else calm
            if (metric, node, gpu) == ("XID_ERRORS", faulty, 0):
                samples = [*calm[:200], *(f'[{at},"48"]' for at in times[200:])]
            if node == blind or (node, gpu) == (lost, 3):
                samples = samples[:100] + samples[140:]
            labels = {
                "__name__": f"DCGM_FI_DEV_{metric}",
                "Hostname": f"gpu-{node:03}",
                "UUID": f"GPU-{node:08x}-0000-4000-8000-{gpu:012x}",
                "gpu": str(gpu),
                "instance": f"10.0.0.{node}:9400",
                "job": "dcgm-exporter",
                "modelName": "NVIDIA H100 80GB HBM3",
            }
            series.append(f'{{"metric":{json.dumps(labels)},"values":[{",".join(samples)}]}}')
    return f'{{"status":"success","data":{{"resultType":"matrix","result":[{",".join(series)}]}}}}'


def read(path: Path, days: int, nodes: int) -> None:
    (reading,) = read_file(path, Hints(), name=path.name)
    found = [reading.summary[key] for key in ("gpus", "xid_events", "gaps")]
    if found != [8 * nodes, days, days]:
        sys.exit(f"the reader found {found}")


def parse(path: Path) -> None:
    gc.disable()
    json.loads(path.read_bytes())
    gc.enable()


def main() -> int:
    scale = options(__doc__).parse_args().scale
    nodes = max(round(NODES * scale), 4)
    report = Report(f"Reading {DAYS} days of monitoring of {8 * nodes:,} GPUs", scale)
    register_readers()
    parsing = reading = 0.0
    with TemporaryDirectory() as folder:
        path, few, month = (Path(folder, name) for name in ("day", "few", "month"))
        for day in range(DAYS):
            path.write_text(text := answer(day, nodes))
            parsing += cpu_seconds(lambda: parse(path), repeat=1)
            reading += cpu_seconds(lambda: read(path, 1, nodes), repeat=1)
            for whole in (month, few) if day < FEW_DAYS else (month,):
                with whole.open("a") as file:
                    file.write(text)
        small = cost_of(lambda: read(few, FEW_DAYS, nodes))
        large = cost_of(lambda: read(month, DAYS, nodes))
    report.figure("json.loads", parsing)
    report.figure("reading", reading)
    report.at_most("reading against json.loads", reading / parsing, 3)
    report.at_most("the same, with the month in one file", large.seconds / parsing, 3)
    if small.megabytes is not None and large.megabytes is not None:
        grown = large.megabytes / max(small.megabytes, 10)
        report.at_most(f"memory for ten times the days ({large.megabytes:,.0f} MB)", grown, 1.2)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())
