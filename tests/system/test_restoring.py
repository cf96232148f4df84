"""Restores into a new database, on SQLite and on PostgreSQL."""

import json
import zipfile

import pytest

from tests.servers import PostgreSQL
from tests.support import ROOT, clustervet
from tests.system.installation import run_script

pytestmark = pytest.mark.full
TWINS = ["Électra Cloud", "électra cloud"]

RENAME = """
import json
from django.test import Client
from clustervet.api.caching import cache_version
from clustervet.models import User
from ratings.models import Provider
from tests.support import bearer

api = Client(HTTP_HOST="localhost", headers=bearer(User.objects.filter(role="analyst").first()))

def names():
    found = api.get("/api/v1/providers/?search=lectra").json()["results"]
    return sorted(provider["name"] for provider in found)

before = names()
Provider.unscoped.filter(name=before[0]).update(name="Electra Renamed")
print(json.dumps([before, names(), bool(cache_version())]))
"""


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as server:
        yield server


def with_twins(path):
    """The backup of 0.1.0, with two providers that its SQLite let stand side by side."""
    source = ROOT / "tests/releases/0.1.0/backup.zip"
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        columns = json.loads(old.read("manifest.json"))["tables"]["ratings.Provider"]["columns"]
        for name in old.namelist():
            content = old.read(name)
            if name == "tables/ratings.Provider.jsonl":
                rows = [json.loads(line) for line in content.splitlines()]
                for row, twin in zip(rows, TWINS, strict=False):
                    row[columns.index("name")] = twin
                content = "".join(json.dumps(row) + "\n" for row in rows)
            new.writestr(name, content)
    return path


def run(*arguments, **installation):
    done = clustervet(*arguments, **installation)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "route", [("sqlite", "postgresql"), ("postgresql", "sqlite")], ids="-".join
)
def test_two_spellings_travel_whole_and_the_api_stays_current(tmp_path, postgresql, route):
    first, second = (
        {
            "home": tmp_path / kind,
            "DATABASE_URL": "" if kind == "sqlite" else postgresql.new_database(),
        }
        for kind in route
    )
    run("restore", with_twins(tmp_path / "old.zip"), **first)
    run("backup", tmp_path / "new.zip", **first)
    # This one needs no migration, and so gets its triggers from no migration.
    run("restore", tmp_path / "new.zip", **second)
    for installation in (first, second):
        assert run_script(RENAME, **installation) == [TWINS, ["Electra Renamed", TWINS[1]], True]
