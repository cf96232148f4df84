import subprocess
import sys

import pytest

from clustervet.intake.registry import readers
from tests.support import INCIDENTS, clustervet, environment

HEAVY = {"pandas", "numpy", "scipy", "weasyprint", "openpyxl"}


@pytest.mark.parametrize("arguments", [("--help",), ("inspect", "incidents.csv")])
def test_light_commands_load_no_heavy_library(arguments, tmp_path):
    (tmp_path / "incidents.csv").write_bytes(INCIDENTS)
    arguments = [tmp_path / word if word.endswith(".csv") else word for word in arguments]
    run = clustervet(*arguments, home=tmp_path / "home", PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert run.returncode == 0
    assert "clustervet" in loaded
    assert not loaded & HEAVY


def test_an_operator_can_be_the_first_thing_in_a_new_home(tmp_path):
    arguments = "createsuperuser", "--noinput", "--username", "op", "--email", "op@example.com"
    run = clustervet(*arguments, home=tmp_path, DJANGO_SUPERUSER_PASSWORD="an-invented-password")
    assert (run.returncode, run.stdout) == (0, "Superuser created successfully.\n")
    assert clustervet("token", "op", home=tmp_path).returncode == 0


def test_inspect_starts_without_the_apps_and_has_every_reader_that_they_register(tmp_path):
    (tmp_path / "incidents.csv").write_bytes(INCIDENTS)
    script = (
        "from clustervet.cli import main; main()\n"
        "from clustervet.intake.registry import readers; from django.apps import apps\n"
        "print(apps.ready, *(reader.format for reader in readers()))"
    )
    command = [sys.executable, "-c", script, "inspect", tmp_path / "incidents.csv"]
    printed = subprocess.check_output(command, env=environment(tmp_path / "home"), text=True)
    assert printed.splitlines()[-1].split() == ["False", *(each.format for each in readers())]
