"""`clustervet diligence`, run as a user runs it."""

import hashlib
import json
import shutil

import pytest

from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement.models import ContractTerms
from procurement.services.folders import load_folder
from procurement.terms.folder import read_folder
from ratings import models
from ratings.services.gathering import gather
from tests.support import BID_TOML, EXAMPLE, SOUND_EVIDENCE, TENDER_TOML, clustervet, pdf_pages


@pytest.fixture
def one_bid(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "tender")
    for bid in (folder / "bids").iterdir():
        if bid.name != "tortoise":
            shutil.rmtree(bid)
    return folder


def test_the_example_and_a_bid_with_no_evidence(tmp_path):
    folder, out, home = tmp_path / "tender", tmp_path / "out", tmp_path / "home"
    shutil.copytree(EXAMPLE, folder)
    shutil.copytree(folder / "bids/tortoise", folder / "bids/empty")
    shutil.rmtree(folder / "bids/empty/evidence")
    (folder / "bids/empty/evidence").mkdir()

    run = clustervet("diligence", folder, "--out", out, home=home)
    assert run.returncode == 0, run.stderr
    assert not home.exists()
    names = ["beanstalk", "cheshire", "empty", "falcon", "hare", "tortoise"]
    files = {
        name + end
        for name in names
        for end in (".pdf", ".json", "-questions.xlsx", "-counter-offer.docx")
    }
    assert {path.name for path in out.iterdir()} == files | {"comparison.pdf", "comparison.xlsx"}

    ratings = {name: json.loads((out / f"{name}.json").read_text())["rating"] for name in names}
    assert ratings["empty"]["tier"] == ratings["cheshire"]["tier"] == "unavailable"
    assert len({rating["tier"] for rating in ratings.values()}) >= 3
    assert all(0 <= r["proven"] <= r["ceiling"] <= 100 >= r["coverage"] for r in ratings.values())

    sound = "".join(pdf_pages(out / "tortoise.pdf")).replace(" ", "")
    assert hashlib.sha256((SOUND_EVIDENCE / "audit.values.json").read_bytes()).hexdigest() in sound
    for rival in ("Hare", "Beanstalk", "Cheshire"):
        assert rival not in sound + (out / "tortoise.json").read_text()
    assert "acceptance-summary.txt was not read" in run.stderr
    assert "acceptance-summary.txt" in "".join(pdf_pages(out / "cheshire.pdf")).replace(" ", "")


def test_a_wrong_field_exits_with_2_and_writes_nothing(one_bid, tmp_path):
    terms = one_bid / "bids/tortoise/bid.toml"
    terms.write_text(terms.read_text().replace("\nper_gpu_hour = ", "\nper_gpu_hour = -"))
    run = clustervet("diligence", one_bid, "--out", tmp_path / "out", home=tmp_path / "home")
    assert run.returncode == 2
    assert "bids/tortoise/bid.toml: price.per_gpu_hour: should be greater than 0" in run.stderr
    assert "Traceback" not in run.stderr
    assert not (tmp_path / "out").exists()


def test_loading_a_folder_twice_counts_nothing_twice(one_bid, procurer):
    def counts():
        load_folder(read_folder(one_bid), procurer.organisation)
        run_until_idle()
        seen = gather(models.Cluster.unscoped.get(), procurer.organisation)
        stored = [kind.unscoped.count() for kind in (models.Evidence, ContractTerms, Job)]
        return [
            len(seen.files),
            sum(len(each.measurements) for each in seen.files),
            len(seen.incidents),
            *stored,
        ]

    first = counts()
    assert all(first)
    assert counts() == first
    evidence = one_bid / "bids/tortoise/evidence"
    shutil.copy(evidence / "incidents/history.csv", evidence / "incidents/history2.csv")
    assert counts()[:3] == first[:3]


def test_an_out_folder_that_cannot_be_made_is_named(one_bid, tmp_path):
    (tmp_path / "notes").write_text("")
    run = clustervet("diligence", one_bid, "--out", tmp_path / "notes/out", home=tmp_path / "home")
    assert run.returncode == 2
    assert "notes: should be a folder, but is a file" in run.stderr


def test_a_missing_rate_is_laid_at_the_tender(tmp_path):
    (tmp_path / "bids/euro").mkdir(parents=True)
    (tmp_path / "tender.toml").write_text(TENDER_TOML)
    (tmp_path / "bids/euro/bid.toml").write_text(BID_TOML.replace("USD", "EUR"))
    run = clustervet("diligence", tmp_path, "--out", tmp_path / "out", home=tmp_path / "home")
    assert run.returncode == 2
    assert "tender.toml: exchange_rates: no rate between EUR and USD" in run.stderr
