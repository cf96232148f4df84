"""A wheel and a git URL each give a whole ClusterVet, away from the checkout and its tools."""

import json
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from urllib.request import urlopen

import pytest

from tests.support import ROOT, environment, free_port, pdf_pages, running, wait_for

pytestmark = pytest.mark.full
PACKAGES = "clustervet", "ratings", "pricing", "procurement"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(venv, *what):
    if not venv.exists():
        run(sys.executable, "-m", "venv", "--without-pip", venv)
    target = "--python", venv / "bin/python"
    pip = ("uv", "pip", "install", *target) if find_spec("uv") else ("pip", *target, "install")
    run(sys.executable, "-m", *pip, *what)


def packages_in(venv):
    return next(venv.glob("lib/*/site-packages"))


def files_in(venv):
    site = packages_in(venv)
    paths = [venv / "bin/clustervet", *(p for name in PACKAGES for p in (site / name).rglob("*"))]
    return {
        str(path.relative_to(venv)): path.read_bytes().replace(bytes(venv), b"")
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, so that uncommitted work is tested and no build output."""
    folder = tmp_path_factory.mktemp("source")
    git = (
        "git",
        f"--git-dir={folder}/.git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=t@example.org",
    )
    run("git", "init", folder)
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--message", "The working tree", cwd=folder)
    run(*git, "reset", "--hard", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def venv(source, tmp_path_factory):
    """With the wheel that the sdist builds, and only what ClusterVet needs to run."""
    folder = tmp_path_factory.mktemp("wheel")
    installer = "uv" if find_spec("uv") else "pip"
    run(sys.executable, "-m", "build", "--installer", installer, "--outdir", folder, source)
    install(folder / "venv", "--requirement", source / "requirements.txt")
    install(folder / "venv", "--no-deps", next(folder.glob("*.whl")))
    return folder / "venv"


@pytest.fixture
def away(tmp_path):
    return {"cwd": tmp_path, "env": environment(tmp_path / "home", PYTHONPATH="")}


def test_a_git_url_installs_what_the_wheel_does(source, venv, tmp_path):
    install(tmp_path / "venv", "--no-deps", f"git+{source.as_uri()}")
    cloned, built = files_in(tmp_path / "venv"), files_in(venv)
    assert cloned.keys() == built.keys()
    assert [name for name in built if built[name] != cloned[name]] == []


def test_it_writes_a_dossier_in_korean(venv, away, tmp_path):
    example = packages_in(venv) / "clustervet/_data/fixtures/example-tender"
    others = shutil.ignore_patterns("beanstalk", "falcon", "hare", "tortoise")
    shutil.copytree(example, tmp_path / "tender", ignore=others)
    run(venv / "bin/clustervet", "diligence", "tender", "--out", "out", "--language", "ko", **away)
    snapshot = json.loads((tmp_path / "out/cheshire.json").read_bytes())
    assert snapshot["rating"]["tier"] == "unavailable"
    assert "공급사" in " ".join(pdf_pages(tmp_path / "out/cheshire.pdf"))
    assert (tmp_path / "out/comparison.pdf").read_bytes().startswith(b"%PDF")


def test_it_writes_a_kit_that_runs_on_bare_python(venv, away):
    run(venv / "bin/clustervet", "kit", "--out", "kit.pyz", **away)
    plan = run(sys.executable, "-S", "kit.pyz", "plan", "--scheduler", "local", **away)
    assert "burn-in" in plan.lower()


def test_its_first_start_serves_a_page_with_its_styles(venv, away):
    port = free_port()
    site = f"http://127.0.0.1:{port}"
    with running([venv / "bin/clustervet", "serve", "--port", port], **away):
        page = wait_for(lambda: urlopen(f"{site}/accounts/login/", timeout=60).read(), 300).decode()
        styles = re.findall(r'href="(/static/[^"]+\.css)', page)
        assert styles
        assert all(urlopen(site + path, timeout=60).read() for path in styles)
