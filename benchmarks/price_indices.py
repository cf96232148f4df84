"""Indices over a million quotes, against the time that pandas takes to read them.

Run `python benchmarks/price_indices.py`. It exits with 1 if the goal is missed.
"""

import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from clustervet.intake.hints import Hints
from pricing.indices.calculator import index_files
from pricing.indices.compute import compute_indices

ROWS = 1_000_000
GOAL = 3


def invented_quotes() -> pd.DataFrame:
    draw = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "date": draw.choice(pd.date_range("2025-01-01", "2026-12-31"), ROWS),
            "provider": draw.choice([f"Invented {n}" for n in range(60)], ROWS),
            "gpu": draw.choice(["h100-sxm", "h100-pcie", "h100-nvl", "b200", "l40s"], ROWS),
            "term_months": draw.choice([0, 12, 36], ROWS),
            "usd_per_gpu_hour": draw.lognormal(1, 0.45, ROWS).round(2),
        }
    )


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "quotes.csv"
        invented_quotes().to_csv(path, index=False)
        names = {"date": "dated", "gpu": "gpu_model", "usd_per_gpu_hour": "price"}
        quotes = pd.read_csv(path).rename(columns=names)
        reading, computing = (
            min(timeit.repeat(step, timer=time.process_time, number=1, repeat=3))
            for step in (lambda: pd.read_csv(path), lambda: compute_indices(quotes))
        )
        whole = timeit.timeit(
            lambda: index_files([path], Hints(), ()), timer=time.process_time, number=1
        )
    print(f"pandas.read_csv             {reading:.2f} s")
    print(
        f"indices                     {computing:.2f} s, {computing / reading:.1f}× (goal {GOAL}×)"
    )
    print(f"checked reading and indices {whole:.2f} s, {whole / reading:.1f}×")
    return int(computing > GOAL * reading)


if __name__ == "__main__":
    sys.exit(main())
