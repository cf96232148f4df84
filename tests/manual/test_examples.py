"""Every block of code in the manual runs, or says why it cannot."""

import shutil
import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import call_command
from weasyprint import HTML

from clustervet.accounts.models import User
from clustervet.accounts.services import issue_token
from procurement.models import Contract
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from tests.manual.pages import BLOCKS, PAGES, blocks_of
from tests.manual.terminal import run_in_processes, run_in_the_test
from tests.ratings.kit.rig import Rig
from tests.support import BID_TOML, ROOT, TENDER_TOML, environment, pdf_pages

pytestmark = pytest.mark.one_database

QUOTE = f"""
<h1>Quotation</h1><p>Supplier: Invented Plover Cloud Ltd</p>
<p>We offer 8 nodes with 8 x NVIDIA H100 SXM each, for a term of 12 months.</p>
<p>The price is $2.50 per GPU-hour, excluding 10% VAT.</p>
<p>This quotation is valid until {datetime.now(UTC).date() + timedelta(30):%d %B %Y}.</p>
"""
IN_PROCESSES = {"README.md", "deployment.md"}


def code(page, language):
    chosen = (b for b in BLOCKS if (b.page, b.language) == (page, language) and b.runs_here)
    return "".join(block.code for block in chosen)


def named(blocks):
    return pytest.mark.parametrize("block", blocks, ids=[block.page for block in blocks])


@pytest.fixture(scope="module")
def after_the_readme(tmp_path_factory):
    """The folder of a reader who had a quote, ran the kit and followed the README."""
    if sys.platform != "linux":
        pytest.skip("The kit runs on Linux.")
    folder, rig = tmp_path_factory.mktemp("reader"), Rig(tmp_path_factory.mktemp("cluster"))
    rig.run(*rig.over_fake_ssh, "--only", "gpu-info,node-all-reduce")
    shutil.copy(rig.archive, folder)
    HTML(string=QUOTE).write_pdf(folder / "quote.pdf")
    run_in_processes(code("README.md", "sh"), folder, home=tmp_path_factory.mktemp("home"))
    for block in BLOCKS:
        if name := block.noted("saved as"):
            (folder / name).write_text(block.code, "utf-8")
    return folder


@pytest.fixture
def folder(after_the_readme, tmp_path):
    return shutil.copytree(after_the_readme, tmp_path / "reader")


def test_the_readme_turns_a_quote_and_a_kits_archive_into_a_dossier(after_the_readme):
    dossiers = after_the_readme / "my-dossiers"
    text = " ".join(pdf_pages(dossiers / "first.pdf"))
    assert "Invented Plover Cloud" in text
    assert "quote.pdf, page 1" in text
    assert "trial.tar.gz/" in text
    assert '"supplied_by":"buyer"' in "".join((dossiers / "first.json").read_text("utf-8").split())
    assert (dossiers / "first-questions.xlsx").exists()


def test_a_backup_is_restored(folder, homes):
    run_in_processes(code("deployment.md", "sh"), folder, home=homes.filled())
    assert any((folder / "new-home/files").iterdir())


@pytest.mark.parametrize(
    "page", [page.name for page in PAGES if page.name not in IN_PROCESSES and code(page.name, "sh")]
)
def test_a_pages_commands_run_on_the_demo(demo, quick_pdfs, folder, page):
    buyer = User.objects.get(username="buyer")
    contract = Contract.objects.owned_by(buyer.organisation).earliest("pk")
    run_in_the_test(code(page, "sh"), folder, TOKEN=issue_token(buyer), CONTRACT=str(contract.pk))


@pytest.mark.parametrize(
    "script", ["clustervet goodput --job-gpu-count 8", 'curl --fail "$API/nowhere/"', "echo $UNSET"]
)
def test_a_command_that_fails_fails_its_page(db, tmp_path, script):
    with pytest.raises(AssertionError):
        run_in_the_test(f"{script}\ntrue", tmp_path)


@named([block for block in BLOCKS if block.language == "python" and block.runs_here])
def test_python_runs(block, tmp_path):
    script = block.code
    if path := block.noted("goes in"):
        module = path.removesuffix(".py").replace("/", ".")
        script = f"import {module} as home\nglobals().update(vars(home))\n{script}"
    variables = environment(tmp_path, PYTHONPATH=str(ROOT))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@named([block for block in BLOCKS if block.language == "toml" and block.runs_here])
def test_toml_is_a_file_of_offers_or_fits_a_tender_or_a_bid(block, tmp_path):
    keys = tomllib.loads(block.code).keys()
    if "offers" in keys:
        (tmp_path / "offers.toml").write_text(block.code, "utf-8")
        call_command("cost", tmp_path / "offers.toml")
    elif keys & {"must_haves", "award"}:
        parse_terms(TenderTerms, TENDER_TOML + block.code, file="tender.toml")
    else:
        parse_terms(BidTerms, BID_TOML + block.code, file="bid.toml")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_is_passed_over(page):
    blocks = blocks_of(page)
    assert page.read_text("utf-8").count("```") == 2 * len(blocks)
    for block in blocks:
        assert block.language in {"sh", "python", "toml", "csv", "text"}, block.code
        if block.language == "text":
            assert not block.code.startswith(("clustervet ", "python", "curl ", "$ ")), block.code
        if block.language == "csv":
            assert block.note, f"Save it for a command to read: {block.code}"
        if name := block.noted("saved as"):
            assert any(name in each.code for each in BLOCKS if each.language == "sh"), name
        elif test := block.noted("run by"):
            assert page.name in (ROOT / test).read_text("utf-8"), f"{test} does not read the page"
        elif block.note:
            assert any(map(block.noted, ("not run:", "goes in"))), block.note
