"""What each release stored still opens, and what it offered is still there."""

import copy
import gzip
import json
import shutil
from pathlib import Path

import pytest

from procurement.upgrades import upgraded
from tests.prepared import AS_STORED
from tests.releases.promises import api_breaks, interface, json_keys, public_modules
from tests.support import clustervet
from tests.system.installation import run_script

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*.*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

#: A threshold or an assumption may go with the rule that used it, if an upgrade step names it.
OWN_SETTINGS = (".inputs.rules.", ".inputs.assumptions.")

REVISE = """
import json
from dataclasses import replace
from decimal import Decimal
from procurement.models import Bid
from procurement.services.dossiers import issue_dossier
from procurement.services.tenders import record_bid

bid = Bid.unscoped.filter(name="tortoise").earliest("pk")
terms = bid.revision.terms
cheaper = replace(terms, price=replace(terms.price, per_gpu_hour=Decimal("1.99")))
dossier = issue_dossier(record_bid(bid.tender, bid.name, cheaper))
print(json.dumps([dossier.version, len(dossier.changes)]))
"""


START_A_WORKER = """
import json
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from clustervet.jobs.signals import worker_started
from ratings.models import Evidence, PublishedTier, Rating
from ratings.services.evidence import is_outdated

def state():
    return {
        "outdated": sum(bool(e.parts) and is_outdated(e) for e in Evidence.unscoped.all()),
        "tiers": [str(row) for row in PublishedTier._base_manager.order_by("pk").values_list()],
        "ratings": Rating.unscoped.count(),
        "readings": Job.unscoped.filter(task="ratings.read_evidence").count(),
    }

states = [state()]
for _ in range(2):
    worker_started.send(None)
    run_until_idle()
    states.append(state())
print(json.dumps(states))
"""


def stored(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def lost(then, now, path=""):
    """Where a value is missing or changed. Keys may be added, and messages reworded."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - ({"text", "template"} if "code" in then else set()):
            yield from lost(then[key], now.get(key, "no such key"), f"{path}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for n, pair in enumerate(zip(then, now, strict=True)):
            yield from lost(*pair, f"{path}[{n}]")
    elif then != now:
        yield f"{path}: {then!r:.80} became {now!r:.80}"


def test_a_release_is_on_record():
    assert RELEASES, "run: python -m tests.releases.record"


@each_release
def test_its_backup_opens_whole_and_can_be_worked_on(release, homes):
    home = homes.restored(release.name)
    then = stored(release / "seen.json.gz")
    script = f"from tests.releases.reading import report; report('{then['moment']}')"
    now = run_script(script, home=home, **AS_STORED)
    assert list(lost(then["answers"], now["answers"])) == []
    assert len(now["pages"]) >= len(then["pages"])
    version, changes = run_script(REVISE, home=home)
    assert version == 2
    assert changes > 0


def test_a_worker_reads_old_evidence_again_once_and_published_tiers_stand(homes):
    before, once, twice = run_script(START_A_WORKER, home=homes.restored(RELEASES[0].name))
    assert before["outdated"] > 0 == once["outdated"]
    assert once["tiers"] == before["tiers"] != []
    assert once["ratings"] > before["ratings"]
    assert twice == once


@each_release
def test_its_tender_folder_gives_the_same_terms_and_every_key(release, tmp_path):
    shutil.unpack_archive(release / "tender.zip", tmp_path / "tender")
    # The upgrade step: 0.1.0 took every file as the buyer's own.
    for described in (tmp_path / "tender").glob("bids/*/evidence.toml"):
        with described.open("a") as file:
            file.write('\n[[files]]\npattern = "*"\nsupplied_by = "buyer"\n')
    done = clustervet("diligence", tmp_path / "tender", "--out", tmp_path, home=tmp_path)
    assert done.returncode == 0, done.stderr
    for name, then in stored(release / "diligence.json.gz").items():
        now = json.loads((tmp_path / f"{name}.json").read_bytes())
        if now["decision"]["peak_unsecured_prepayment"] is None:
            # It could always be null, and now is where a zero rested on unstated invoices.
            assert not float((then["decision"]["peak_unsecured_prepayment"] or {}).get("amount", 0))
            then["decision"]["peak_unsecured_prepayment"] = None
        gone = json_keys(then) - json_keys(now)
        assert {key for key in gone if not key.startswith(OWN_SETTINGS)} == set()
        assert json_keys(upgraded(then)) - json_keys(now) == set()
        for part in ("tender", "bid"):
            assert list(lost(then["inputs"][part], now["inputs"][part])) == []


@each_release
def test_its_dossier_verifies_or_is_explained_by_a_listed_correction(release, tmp_path):
    done = clustervet("verify", release / "dossier.pdf", home=tmp_path)
    assert done.returncode in (0, 3), done.stdout + done.stderr


@each_release
def test_nothing_is_gone_from_its_api(release, client, buyer):
    client.force_login(buyer)
    current = client.get("/api/schema/?format=json").json()
    assert list(api_breaks(stored(release / "openapi.json.gz"), current)) == []


@each_release
def test_its_commands_settings_and_python_names_remain(release):
    assert set((release / "interface.txt").read_text().splitlines()) - interface() == set()


def test_the_manual_and_the_modules_agree_on_what_is_public():
    for module, names in public_modules().items():
        assert sorted(module.__all__) == sorted(names), module.__name__


def _component(document, name):
    return document["components"]["schemas"][name]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda d: d["paths"].pop("/api/v1/bids/"), "GET /api/v1/bids/ is gone"),
        (lambda d: _component(d, "Rating")["properties"].pop("proven"), ".results[].proven"),
        (lambda d: _component(d, "Job")["properties"]["id"].update(type="string"), ".id: integer"),
        (lambda d: d["paths"]["/api/v1/jobs/"]["get"]["parameters"].clear(), "lost request.page"),
        (lambda d: _component(d, "NeedRequest")["required"].append("jobs"), "now requires"),
    ],
)
def test_a_break_in_the_api_is_noticed(change, complaint):
    released = stored(RELEASES[0] / "openapi.json.gz")
    changed = copy.deepcopy(released)
    change(changed)
    assert any(complaint in line for line in api_breaks(released, changed))
