"""`python -m tests.releases.record` keeps what this version writes, for later ones to open."""

import gzip
import json
import os
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from clustervet import __version__

_NO_PASSWORDS = "from clustervet.models import User; User.objects.update(password='!'); print(0)"


def run(*arguments, home):
    from tests.support import clustervet

    done = clustervet(*arguments, home=home)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_json(path, value):
    path.write_bytes(gzip.compress(json.dumps(value).encode(), mtime=0))


def record_installation(out, scratch):
    from tests.system.installation import run_script

    home = scratch / "home"
    run("demo", home=home)
    run_script(_NO_PASSWORDS, home=home)
    run("backup", out / "backup.zip", home=home)
    script = f"from tests.releases.reading import report; report('{datetime.now(UTC)}')"
    write_json(out / "seen.json.gz", run_script(script, home=home))
    schema = run("spectacular", "--format", "openapi-json", home=home)
    write_json(out / "openapi.json.gz", json.loads(schema))


def record_tender(out, scratch):
    """Two of the example's bids: one as TOML, and one as a workbook."""
    from procurement.terms.folder import read_folder
    from procurement.terms.workbook import bid_workbook
    from ratings.scoring.method import shipped_method
    from tests.support import EXAMPLE

    tender = scratch / "tender"
    shutil.copytree(EXAMPLE, tender, ignore=shutil.ignore_patterns("hare", "cheshire"))
    folder = read_folder(tender)
    [terms] = [bid.terms for bid in folder.bids if bid.name == "beanstalk"]
    workbook = bid_workbook(folder.terms, shipped_method(), terms)
    (tender / "bids/beanstalk/bid.xlsx").write_bytes(workbook)
    (tender / "bids/beanstalk/bid.toml").unlink()
    shutil.make_archive(out / "tender", "zip", tender)
    run("diligence", tender, "--out", scratch / "dossiers", home=scratch)
    shutil.copy(scratch / "dossiers/tortoise.pdf", out / "dossier.pdf")
    results = {p.stem: json.loads(p.read_bytes()) for p in (scratch / "dossiers").glob("*.json")}
    write_json(out / "diligence.json.gz", results)


def record_fields():
    from procurement.upgrades import FORMAT_VERSION
    from tests.releases.stored_fields import STORED, shape_of

    shapes = {name: shape_of(kind) for name, kind in STORED.items()}
    path = Path(__file__).with_name("fields") / f"{__version__}.json.gz"
    write_json(path, {"format_version": FORMAT_VERSION, "shapes": shapes})


def main():
    folder = Path(__file__).parent / __version__
    if folder.exists():
        sys.exit(f"{folder} exists. A release's record never changes: raise the version first.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.releases.promises import interface

    with TemporaryDirectory() as name:
        scratch = Path(name)
        (out := scratch / "record").mkdir()
        (out / "interface.txt").write_text("".join(f"{line}\n" for line in sorted(interface())))
        record_installation(out, scratch)
        record_tender(out, scratch)
        shutil.copytree(out, folder)
    record_fields()


if __name__ == "__main__":
    main()
