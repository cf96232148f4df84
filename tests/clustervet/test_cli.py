import pytest

from tests.support import INCIDENTS, clustervet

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
