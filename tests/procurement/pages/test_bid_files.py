"""Adding and revising a bid by uploading a workbook or a TOML file."""

import io
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from procurement.models import Bid
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import parse_terms
from tests.procurement.pages.browsing import content, submit
from tests.support import BID_TOML


def upload_bid(client, url, name, data):
    return client.post(url, {"file": SimpleUploadedFile(name, data)}, follow=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bid_toml_is_taken_or_its_faults_are_listed(lead, tender, encoding):
    url = f"/tenders/{tender.pk}/bids/import/"
    refused = upload_bid(lead, url, "bid.toml", (BID_TOML + "tax = 1").encode(encoding))
    assert "price.tax" in refused.text
    upload_bid(lead, url, "bid.toml", BID_TOML.encode(encoding))
    assert Bid.unscoped.get().revision.terms == parse_terms(BidTerms, BID_TOML, file="")


def test_a_workbook_revises_a_bid_and_a_bad_cell_is_named(lead, bid):
    book = load_workbook(io.BytesIO(content(lead.get(f"/tenders/bids/{bid.pk}/terms.xlsx"))))
    cell = next(c for sheet in book for row in sheet.iter_rows() for c in row if c.value == 2.5)

    def send(value):
        cell.value, saved = value, io.BytesIO()
        book.save(saved)
        return upload_bid(lead, f"/tenders/bids/{bid.pk}/import/", "b.xlsx", saved.getvalue())

    assert cell.coordinate in send("cheap").context["problems"][0].place
    submit(lead, f"/tenders/bids/{bid.pk}/import/", page=send(2.25))
    assert (bid.revision.number, bid.revision.terms.price.per_gpu_hour) == (2, Decimal("2.25"))


@pytest.mark.parametrize(
    ("name", "data"),
    [("bid.xlsx", b"PK\x03\x04 cut short"), ("offer.pdf", b"%PDF-1.7\n\0\xff"), ("a.txt", b"Hi,")],
)
def test_a_file_that_is_no_bid_is_refused_by_name(lead, tender, name, data):
    refused = upload_bid(lead, f"/tenders/{tender.pk}/bids/import/", name, data)
    assert refused.context["problems"][0].file == name
    assert not Bid.unscoped.exists()
