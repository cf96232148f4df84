from pathlib import Path

import pytest

from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def sample():
    return lambda name: (SAMPLES / name).read_text()


@pytest.fixture
def read(tmp_path):
    """Every reading of some content, saved under a name that gives nothing away."""

    def read(content, **hints):
        path = tmp_path / "upload"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(path, Hints(**hints), name="upload")

    return read


@pytest.fixture
def measured():
    return lambda reading, metric: [
        record for record in reading.records if getattr(record, "metric", None) == metric
    ]
