"""Small builders and helpers that tests of several packages share."""

import hashlib
import io
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import tomli_w
from pypdf import PdfReader

from clustervet import schema
from clustervet.accounts.services import issue_token
from clustervet.jobs.embedded import run_until_idle
from clustervet.paths import FIXTURES
from procurement.models import Tender
from procurement.services.bid_documents import add_documents
from procurement.services.tenders import record_bid, save_tender
from procurement.services.terms_reviews import confirm_terms, proposed_by
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from ratings.examples.delivery import acceptance_files
from ratings.models import Cluster, Provider
from tests.servers import free_port, running, wait_for  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = FIXTURES / "example-tender"
SOUND_EVIDENCE = EXAMPLE / "bids/tortoise/evidence"

TENDER_TOML = """
title = "Invented tender"
as_of = 2026-12-01
invented = true
[need]
gpus = 64
start = 2027-02-01
term_months = 12
"""
BID_TOML = """
provider = "Invented Bidder"
invented = true
[price]
currency = "USD"
per_gpu_hour = 2.5
"""
QUOTE = b"We offer 8 nodes of H100 SXM at $2.40 per GPU-hour.\n"
INCIDENTS = (
    b"node,cause,occurred_at,detected_at,recovered_at\n"
    b"n1,Xid 79,2026-11-02T00:00:00Z,2026-11-02T00:02:00Z,2026-11-02T01:00:00Z\n"
    b"n2,Xid 48,2026-11-09T00:00:00Z,2026-11-09T00:01:00Z,2026-11-09T00:40:00Z\n"
)


def make_cluster(provider="Invented Cloud", name="North", owner=None):
    company, _ = Provider.unscoped.get_or_create(name=provider, owner=owner, invented=True)
    return Cluster.objects.create(
        provider=company,
        owner=owner,
        name=name,
        gpu_model="H100 SXM",
        nodes=512,
        form="hgx",
        fabric="infiniband",
        fabric_gbit_per_gpu=400,
        scheduler="slurm",
    )


def make_bid(user, name="first", cluster=None, toml=BID_TOML):
    tender = Tender.objects.owned_by(user.organisation).first() or save_tender(
        Tender(owner=user.organisation), parse_terms(TenderTerms, TENDER_TOML, file="tender.toml")
    )
    return record_bid(tender, name, parse_terms(BidTerms, toml, file="bid.toml"), cluster=cluster)


def drop(to, user, **files):
    """Sends documents, each named like `quote_txt`, and waits until they are read."""
    sent = [(name.replace("_", "."), io.BytesIO(content)) for name, content in files.items()]
    review, _ = add_documents(to, sent, user=user)
    run_until_idle()
    return review


def accept_suggested(review, user, **options):
    """The bid, with the first value of every term that is not disputed or already on record."""
    review.refresh_from_db()
    proposed = proposed_by(review)
    accept = [choice.suggested.id for choice in proposed.choices if choice.suggested]
    return confirm_terms(review, **{"seen": proposed.seen, "accept": accept} | options, user=user)[
        0
    ]


def bearer(user):
    return {"Authorization": f"Bearer {issue_token(user)}"}


def pdf_pages(pdf):
    """Each page's text, with every run of white space as one space."""
    reader = PdfReader(io.BytesIO(pdf) if isinstance(pdf, bytes) else pdf)
    return [" ".join(page.extract_text().split()) for page in reader.pages]


def stub_pdfs(patch):
    """Each report becomes a few bytes, which differ when its contents do."""

    def render(contents, *more, **options):
        return b"%PDF- " + repr((hash(repr(contents)), more, options)).encode()

    for report in ("dossier", "comparison", "acceptance", "statement"):
        patch.setattr(f"procurement.rendering.{report}.render_{report}", render)
    patch.setattr("procurement.rendering.statement.render_claim", render)
    patch.setattr("procurement.rendering.renewal.render_brief", render)


def environment(home, **variables):
    """For a process that runs the product with its own settings, not the tests'."""
    ours = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return inherited | {"CLUSTERVET_HOME": str(home)} | variables


def clustervet(*arguments, home, **variables):
    return subprocess.run(
        [sys.executable, "-m", "clustervet", *map(str, arguments)],
        env=environment(home, **variables),
        capture_output=True,
        text=True,
        timeout=600,
    )


def acceptance_archive(profile):
    """A zip of `acceptance_files` with their evidence.toml, as a buyer would upload it."""
    files = acceptance_files(profile)
    rules = [{"pattern": file.name, **schema.dump(file.hints, brief=True)} for file in files]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr(zipfile.ZipInfo("evidence.toml"), tomli_w.dumps({"files": rules}))
        for file in files:
            opened.writestr(zipfile.ZipInfo(file.name), file.content)
    return archive.getvalue()


def remember_assessments(patch):
    """Works out each assessment once. It reads only its inputs, which a walk sends many times."""
    names = "assess.assess_bid", "assess.appraise", "exchange_question.open_questions"
    targets = [f"procurement.assessment.{name}" for name in names]
    # All are imported first, or a later one would keep an earlier one's stand-in for good.
    for target, calculate in [(target, resolve_name(target)) for target in targets]:
        patch.setattr(target, _remembering(calculate))


def _remembering(calculate):
    known = {}

    def remembered(*inputs):
        key = hashlib.sha256(pickle.dumps(inputs)).digest()
        if key not in known:
            known[key] = calculate(*inputs)
        return known[key]

    return remembered
