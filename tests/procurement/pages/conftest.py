"""A signed-in procurement lead, and a tender at each stage."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from clustervet.jobs.embedded import run_until_idle
from procurement.models import Tender
from procurement.services.dossiers import request_all
from procurement.services.tenders import save_tender
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from tests.support import INCIDENTS, TENDER_TOML, make_bid


@pytest.fixture
def lead(client, procurer):
    client.force_login(procurer)
    return client


@pytest.fixture
def tender(procurer):
    terms = parse_terms(TenderTerms, TENDER_TOML, file="")
    return save_tender(Tender(owner=procurer.organisation), terms)


@pytest.fixture
def bid(procurer, tender):
    return make_bid(procurer)


@pytest.fixture
def issued(lead, bid, quick_pdfs):
    file = SimpleUploadedFile("faults.csv", INCIDENTS)
    lead.post(f"/tenders/bids/{bid.pk}/evidence/", {"files": [file], "supplied_by": "buyer"})
    run_until_idle()
    request_all(bid.tender)
    run_until_idle()
    return bid
