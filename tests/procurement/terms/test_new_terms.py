"""A term that is only declared has a place everywhere. `grown.py` declares them."""

import json
import subprocess
import sys
import zipfile

from clustervet import schema
from procurement.terms.workbook import read_bid_workbook
from ratings.scoring.method import shipped_method
from tests.support import ROOT, environment

STATED = {
    "price": {
        "currency": "USD",
        "per_gpu_hour": "2",
        "tranches": [{"gpus": 8, "delivery": "2027-01-01", "hall": "B"}],
    },
    "cluster": {"liquid": True},
    "sla": {
        "expiry_days": 90,
        "paid_in": "use",
        "perils": ["power-cut", "flood"],
        "waivers": [{"clause": "4.2", "fee": "1500"}],
    },
}


def test_new_terms_appear_everywhere_and_older_workbooks_are_still_read(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/releases/0.1.0/tender.zip") as archive:
        old = tmp_path / archive.extract("bids/beanstalk/bid.xlsx", tmp_path)
    run = subprocess.run(
        [sys.executable, "-m", "tests.procurement.terms.grown", tmp_path, old],
        env=environment(tmp_path, DJANGO_SETTINGS_MODULE="tests.settings"),
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)

    assert seen["toml"] == seen["form"] == seen["workbook"] == STATED
    assert (seen["labels"], seen["resale"]) == (["Credits lapse after (days)", "Resale (%)"], 40)
    assert seen["dossier"]["offer"]["Liquid cooled"] == "yes"
    assert seen["dossier"]["sla"] == {
        "Credits lapse after": "90 days",
        "Paid in": "future use",
        "Perils": "power cut; flood",
        "Waivers": "4.2, $1,500",
    }
    described = seen["api"]["properties"]["expiry_days"]["description"]
    assert described == "Credits lapse after (days). If unused."
    assert "| `paid_in` | Paid in | `cash` or `use` (future use) | How. |" in seen["manual"]
    assert "| `resale_percent` | Resale | Number (%) | Of idle GPUs. |" in seen["manual"]

    before = read_bid_workbook(old, file="", method=shipped_method())
    assert seen["old_workbook"] == schema.dump(before, brief=True)
    assert seen["heading_lost"] == ["restore the column headed “Hall”"]
