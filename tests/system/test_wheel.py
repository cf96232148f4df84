"""A wheel holds everything that `diligence` needs, outside the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import EXAMPLE, ROOT, environment

pytestmark = pytest.mark.full


def test_diligence_runs_from_a_wheel_built_from_the_sdist(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    shutil.copytree(EXAMPLE, tmp_path / "tender")

    # The dependencies are this environment's; the product is the wheel's, first on the path.
    script = "import clustervet.cli as c, ratings; print(ratings.__file__); c.main()"
    run = subprocess.run(
        [sys.executable, "-c", script, "diligence", "tender", "--out", "out"],
        cwd=tmp_path,
        env=environment(tmp_path / "home", PYTHONPATH=str(tmp_path / "site")),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(str(tmp_path / "site"))
    assert (
        json.loads((tmp_path / "out/cheshire.json").read_text())["rating"]["tier"] == "unavailable"
    )
    assert (tmp_path / "out/comparison.pdf").read_bytes().startswith(b"%PDF")
