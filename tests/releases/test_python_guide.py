import re
import subprocess
import sys

from tests.support import INCIDENTS, ROOT, environment


def test_the_example_runs_without_django(tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    (tmp_path / "incidents.csv").write_bytes(INCIDENTS)
    script = f"{example}\nimport sys; print('django' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment(tmp_path, PYTHONPATH=str(ROOT)),
        capture_output=True,
        text=True,
    )
    # The first is the silver pretraining case. The second is 100 minutes of 2 × 720 hours.
    assert done.stdout == "Failures add 57.25%\nAvailable: 99.884%\nFalse\n", done.stderr
