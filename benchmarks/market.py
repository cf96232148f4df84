"""A seeded market of invented providers, in a throwaway installation.

Call `open_market` before importing any model. A market is built once for each scale and state of
the source, and kept in the temporary folder; every call gives a fresh copy that may be changed.
"""

import hashlib
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from django.db import connection

from benchmarks.home import throwaway_home

PROVIDERS = 323
CLUSTERS = 1000
RESULTS_PER_CLUSTER = 1000
AS_OF = date(2026, 12, 1)

_ROOT = Path(__file__).resolve().parent.parent
_SOURCES = (
    "benchmarks/*market.py",
    "clustervet/**/*.py",
    "fixtures/method/*",
    "pricing/**/*.py",
    "procurement/migrations/*.py",
    "ratings/**/*.py",
)


@dataclass(frozen=True)
class Market:
    #: This process's CLUSTERVET_HOME, which a server that it starts inherits.
    home: Path
    providers: int
    clusters: int
    test_results: int

    def __str__(self) -> str:
        return (
            f"{self.providers:,} invented providers, {self.clusters:,} clusters "
            f"and {self.test_results:,} test results"
        )


def open_market(scale: float = 1.0) -> Market:
    """Point Django at a market, in place of any that this process opened before."""
    home, clusters = throwaway_home(), max(round(CLUSTERS * scale), 1)
    connection.close()
    shutil.rmtree(home)
    kept = _cache() / f"{clusters}-{_source_hash()}"
    if kept.exists():
        shutil.copytree(kept, home)
    else:
        from benchmarks.fill_market import fill

        print(f"Building a market of {clusters:,} clusters...", file=sys.stderr, flush=True)
        home.mkdir(mode=0o700)
        fill(max(round(clusters * PROVIDERS / CLUSTERS), 1), clusters)
        connection.close()
        for outdated in _cache().glob(f"{clusters}-*"):
            shutil.rmtree(outdated)
        # Renamed when whole, so that an interrupted copy is never taken for a market.
        shutil.copytree(home, kept.with_suffix(".part")).rename(kept)

    from ratings.models import Cluster, Provider, TestResult

    # Every installation also has the real catalogue's providers, which get no clusters here.
    providers = Provider.unscoped.filter(invented=True).count()
    return Market(home, providers, Cluster.unscoped.count(), TestResult.unscoped.count())


def _cache() -> Path:
    checkout = hashlib.sha256(f"{os.getuid()} {_ROOT}".encode()).hexdigest()[:12]
    folder = Path(tempfile.gettempdir()) / f"clustervet-markets-{checkout}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        sys.exit(f"{folder} belongs to another user.")
    return folder


def _source_hash() -> str:
    paths = sorted(path for pattern in _SOURCES for path in _ROOT.glob(pattern) if path.is_file())
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:12]
