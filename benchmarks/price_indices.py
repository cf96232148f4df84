"""Indices over a million quotes, against the time that pandas takes to read them."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Report, cpu_seconds, options
from clustervet.intake.hints import Hints
from pricing.indices.calculator import index_files

ROWS = 1_000_000
GOAL = 3
GOAL_GROWTH = 12


def invented_quotes(rows: int) -> pd.DataFrame:
    draw = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "date": draw.choice(pd.date_range("2025-01-01", "2026-12-31"), rows),
            "provider": draw.choice([f"Invented {n}" for n in range(60)], rows),
            "gpu": draw.choice(["h100-sxm", "h100-pcie", "h100-nvl", "b200", "l40s"], rows),
            "term_months": draw.choice([0, 12, 36], rows),
            "usd_per_gpu_hour": draw.lognormal(1, 0.45, rows).round(2),
        }
    )


def main() -> int:
    scale = options(__doc__).parse_args().scale
    rows = max(round(ROWS * scale), 1)
    report = Report(f"Price indices over {rows:,} quotes", scale)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "quotes.csv"
        invented_quotes(max(rows // 10, 1)).to_csv(path, index=False)
        tenth = cpu_seconds(lambda: index_files([path], Hints(), ()))
        invented_quotes(rows).to_csv(path, index=False)
        reading = cpu_seconds(lambda: pd.read_csv(path))
        whole = cpu_seconds(lambda: index_files([path], Hints(), ()))
    report.figure("pandas.read_csv", reading)
    report.figure("checked reading and indices", whole)
    report.at_most("file to indices against pandas.read_csv", whole / reading, GOAL)
    report.at_most("time for ten times the quotes", whole / tenth, GOAL_GROWTH)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())
