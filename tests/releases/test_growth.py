"""An upgrade, and fields added after it, leave each of 0.1.0's documents standing as it did."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.releases.growing import grown_copy
from tests.servers import PostgreSQL
from tests.support import ROOT, environment

HERE = Path(__file__).parent


def run(source, *arguments, home, **variables):
    """`python -m` looks in the working folder first, so it runs the code under `source`."""
    done = subprocess.run(
        [sys.executable, "-m", "clustervet", *map(str, arguments)],
        cwd=source,
        env=environment(home, PYTHONPATH=str(ROOT), **variables),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def call(source, function, **options):
    script = f"from tests.releases.after_upgrade import {function}; {function}()"
    return json.loads(run(source, "shell", "--no-imports", "-c", script, **options))


def test_new_terms_and_thresholds_outdate_nothing_and_block_no_award(tmp_path):
    later, home = grown_copy(tmp_path / "later"), tmp_path / "home"
    run(later, "restore", HERE / "0.1.0/backup.zip", home=home)

    seen = call(later, "review_award_and_read", home=home)

    # Four dossiers, a comparison, two reports and three statements.
    assert (seen["marks"], len(seen["loaded"])) == ([[]] * 10, 10)
    assert seen["awarded"] == "EXAMPLE-2026-01/tortoise/1"
    assert seen["added"] == [[None, 7, 7]] * 2
    assert seen["verified"] in ("agrees", "corrected")
    # Today's code may have corrected 0.1.0's figures. Its own versions need no successor.
    todays = call(ROOT, "ask_for_one_of_each", home=home)
    assert call(later, "ask_for_one_of_each", home=home) == todays


def restore_in_use(home, **database):
    run(ROOT, "restore", HERE / "in_use/0.1.0.zip", home=home, **database)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.full)])
def in_use(request, homes, tmp_path):
    if request.param == "sqlite":
        yield {"home": homes.copy("in-use", restore_in_use)}
        return
    with PostgreSQL() as server:
        installation = {"home": tmp_path, "DATABASE_URL": server.new_database()}
        restore_in_use(**installation)
        yield installation


def test_naming_the_suppliers_of_stored_files_outdates_nothing(homes):
    home = homes.copy("in-use", restore_in_use)
    before, after, corrected = call(ROOT, "grounds_around_naming_suppliers", home=home)
    assert before == after != corrected


def test_each_document_of_an_installation_in_use_keeps_its_standing(in_use):
    """`in_use/made_by_0.1.0.txt` says what happened to each."""
    migrated, reviewed, recorded = call(ROOT, "marks_before_and_after_a_review", **in_use)

    def named(marks):
        return {name.removeprefix("512 H100 SXM GPUs, "): causes for name, causes in marks.items()}

    expected = {
        "quiet/listed/1": [],
        "quiet/own/1": [],
        "quiet/own/2": [],
        "quiet, comparison 1": [],
        "busy/reissued/1": ["superseded"],
        "busy/reissued/2": [],
        "busy/revised/1": ["terms"],
        "busy/described/1": ["evidence"],
        "busy/disputed/1": ["rating"],
        "busy/late/1": [],
        "busy, comparison 1": ["bids", "evidence", "rating"],
        "alone, comparison 1": [],
        "joined, comparison 1": ["bids"],
        "tranche 1, report 1": ["superseded"],
        "tranche 1, report 2": ["evidence"],
        "2027-03, version 1": ["withdrawn"],
        **{f"2027-0{month}, version 1": ["superseded"] for month in range(4, 9)},
        "2027-04, version 2": ["superseded"],
        "2027-04, version 3": [],
        "2027-05, version 2": [],
        "2027-06, version 2": ["evidence"],
        "2027-07, version 2": ["evidence"],
        "2027-08, version 2": [],
    }
    assert named(migrated) == expected
    # 0.1.0 had not reviewed the one, and never marked a statement such as the other.
    found = {"busy/late/1": ["terms"], "2027-05, version 2": ["evidence"]}
    assert named(reviewed) == expected | found
    # The review records what 0.1.0 kept no hash of, and a comparison with no dossier beside it.
    assert recorded.pop("alone, comparison 1")
    assert all("/" in key or key == "rulings" for keys in recorded.values() for key in keys)
