"""Workbooks that go to a bidder and come back, by page and by API."""

import io
import random
from datetime import date
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook, load_workbook

from clustervet.i18n.rendering import render_message
from clustervet.terms.differences import from_values, values_of
from procurement.assessment.questions import asks_of
from procurement.models import Bid, BidFile
from procurement.services.dossiers import issue_dossier
from procurement.services.tenders import record_bid
from procurement.terms.bid import BidTerms
from procurement.terms.merging import State, compare
from procurement.terms.workbook import bid_workbook
from procurement.terms.workbook.layout import TERMS
from ratings.scoring.method import shipped_method
from tests.procurement.pages.browsing import content, submit
from tests.support import BID_TOML, bearer, make_bid

PRICE, SLA, FEE = "price.per_gpu_hour", "sla.commitment_percent", "price.setup_fee"


@pytest.fixture
def bid(procurer, client):
    client.force_login(procurer)
    return make_bid(procurer)


@pytest.fixture
def rival(procurer, bid):
    return make_bid(procurer, "rival", toml=BID_TOML.replace("Bidder", "Rival"))


@pytest.fixture
def get(client):
    return lambda path: load_workbook(io.BytesIO(content(client.get(f"/tenders/{path}"))))


@pytest.fixture
def post(client, procurer):
    headers = bearer(procurer)

    def send(path, book, **fields):
        return client.post(f"/api/v1/{path}/", {"file": saved(book), **fields}, headers=headers)

    return send


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return SimpleUploadedFile("back.xlsx", file.getvalue())


def row_of(book, key):
    return next(row for sheet in book for row in sheet.rows if key in [c.value for c in row[5:]])


def fill(book, answers):
    for key, value in answers.items():
        row = row_of(book, key)
        row[3 if isinstance(row[0].value, int) else 1].value = value
    return book


def edit(bid, values):
    record_bid(bid.tender, bid.name, from_values(BidTerms, values_of(bid.revision.terms) | values))


def now(bid, *keys):
    return [values_of(bid.revision.terms).get(key) for key in keys]


def test_only_the_bidders_changes_land_and_only_once_confirmed(bid, get, client):
    book = fill(get(f"bids/{bid.pk}/terms.xlsx"), {PRICE: 2.25})
    edit(bid, {SLA: 99.5})
    url = f"/tenders/bids/{bid.pk}/import/"
    page = client.post(url, {"file": saved(book)})
    assert [(c.key, c.state, c.old, c.new) for c in page.context["preview"].changes] == [
        (PRICE, "changed", "2.5", "2.25"),
        (SLA, "kept", "99.5", "not stated"),
    ]
    assert bid.revision.number == 2
    assert "saved as revision 3" in submit(client, url, page=page).text
    assert now(bid, PRICE, SLA) == [Decimal("2.25"), 99.5]


def test_a_page_that_the_bid_has_outrun_is_shown_again(bid, get, client):
    url = f"/tenders/bids/{bid.pk}/import/"
    page = client.post(url, {"file": saved(fill(get(f"bids/{bid.pk}/terms.xlsx"), {PRICE: 2.25}))})
    edit(bid, {PRICE: Decimal("2.4")})
    page = submit(client, url, page=page)
    assert "revised meanwhile" in page.text
    page = submit(client, url, page=page)
    assert "The record now has 2.4, and the file 2.25" in page.text
    submit(client, url, {f"choice:{PRICE}": "take"}, page=page)
    assert now(bid, PRICE) == [Decimal("2.25")]


@pytest.mark.parametrize(("choice", "price"), [("take", "2.25"), ("keep", "2.4")])
def test_a_clash_waits_for_a_choice(bid, get, post, choice, price):
    book, path = fill(get(f"bids/{bid.pk}/terms.xlsx"), {PRICE: 2.25, FEE: 0}), f"bids/{bid.pk}"
    edit(bid, {PRICE: Decimal("2.4")})
    shown = post(f"{path}/workbook/preview", book).json()
    assert [[c[k] for k in ("state", "sent", "old", "new")] for c in shown["changes"]] == [
        ["clash", "2.5", "2.4", "2.25"],
        ["changed", "not stated", "not stated", "0"],
    ]
    refused = post(f"{path}/workbook", book)
    assert refused.status_code == 409
    assert "The record now has 2.4, and the file 2.25" in refused.json()["detail"]
    assert post(f"{path}/workbook", book, keep="price.per_hour").status_code == 400
    for _ in range(2):
        assert post(f"{path}/workbook", book, revision=2, **{choice: PRICE}).json()["revision"] == 3
    assert (now(bid, PRICE, FEE), BidFile.unscoped.count()) == ([Decimal(price), 0], 1)


def test_one_sides_currency_is_not_joined_to_the_others_price(bid, get, post):
    book = fill(get(f"bids/{bid.pk}/terms.xlsx"), {"price.currency": "EUR"})
    edit(bid, {PRICE: Decimal("2.4")})
    changes = post(f"bids/{bid.pk}/workbook/preview", book).json()["changes"]
    assert {c["key"]: c["state"] for c in changes} == {"price.currency": "clash", PRICE: "clash"}


def test_an_emptied_cell_clears_but_a_lost_sheet_or_a_respelt_value_does_not(bid, get, post):
    edit(bid, {SLA: 99.5, "capacity.site_owned": True, "parties.guarantor": "TBD"})
    book = fill(get(f"bids/{bid.pk}/terms.xlsx"), {SLA: None})
    del book["Capacity"], book["Start here"]
    post(f"bids/{bid.pk}/workbook", book)
    assert now(bid, SLA, "capacity.site_owned", "parties.guarantor") == [None, True, "TBD"]


def unstamped(bid):
    made = bid_workbook(bid.tender.terms, shipped_method(), bid.revision.terms)
    return load_workbook(io.BytesIO(made))


def test_a_workbook_with_no_stamp_is_set_beside_its_nearest_revision(bid, post):
    book = fill(unstamped(bid), {PRICE: 2.25})
    edit(bid, {SLA: 99.5})
    assert "revision 1" in post(f"bids/{bid.pk}/workbook", book).json()["workbook"]["basis"]
    post(f"bids/{bid.pk}/workbook", book)
    assert now(bid, PRICE, SLA) == [Decimal("2.25"), 99.5]


def test_a_bidder_may_go_on_editing_their_copy_of_the_blank(bid, get, post, client):
    offer = {"provider": "Invented New", "price.currency": "USD", PRICE: 3, FEE: 100}
    book = fill(get(f"{bid.tender_id}/bids/blank.xlsx"), offer)
    assert post(f"tenders/{bid.tender_id}/bid-workbook", book, name="new").json()["doubts"] == []
    new = Bid.unscoped.get(name="new")
    edit(new, {SLA: 99.5})
    for price in (2.9, 2.8):
        post(f"bids/{new.pk}/workbook", fill(book, {PRICE: price, FEE: None}))
    assert now(new, PRICE, FEE, SLA) == [Decimal("2.8"), None, 99.5]

    url = f"/tenders/{bid.tender_id}/bids/import/"
    assert "already has the bid" in client.post(url, {"file": saved(fill(book, {FEE: 1}))}).text
    assert Bid.unscoped.count() == 2
    client.post(url, {"file": saved(book), "anyway": "on"})
    assert Bid.unscoped.count() == 3


def test_the_blank_does_not_clear_what_the_buyer_typed(bid, get, post):
    edit(bid, {SLA: 99.5})
    book = get(f"{bid.tender_id}/bids/blank.xlsx")
    post(f"bids/{bid.pk}/workbook", fill(book, {"price.currency": "USD", "price.total": 10**6}))
    assert now(bid, PRICE, "price.total", SLA) == [None, 10**6, 99.5]


@pytest.mark.parametrize("kind", ["terms", "unstamped", "questions"])
def test_another_bidders_workbook_is_taken_only_on_purpose(bid, rival, get, post, kind, quick_pdfs):
    book = {
        "terms": lambda: get(f"bids/{rival.pk}/terms.xlsx"),
        "unstamped": lambda: unstamped(rival),
        "questions": lambda: get(f"dossiers/{issue_dossier(rival).pk}/questions.xlsx"),
    }[kind]()
    refused = post(f"bids/{bid.pk}/workbook", fill(book, {FEE: 7}))
    assert (refused.status_code, now(bid, FEE)) == (409, [None])
    assert "Invented Rival" in refused.text
    post(f"bids/{bid.pk}/workbook", book, anyway=True)
    assert now(bid, FEE) == [7]


def test_another_organisations_bid_is_not_named(bid, outsider, client, get, post):
    theirs = make_bid(outsider, "secret")
    client.force_login(outsider)
    book = get(f"bids/{theirs.pk}/terms.xlsx")
    client.logout()
    assert post(f"bids/{bid.pk}/workbook/preview", book).json()["doubts"] == [
        "This workbook was not made for any bid of yours."
    ]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_answers_to_the_questions_land(bid, get, post, client, quick_pdfs, language):
    dossier = issue_dossier(bid, language=language)
    book = get(f"dossiers/{dossier.pk}/questions.xlsx")
    criterion = next(q.key for q in dossier.contents.questions if q.key.startswith("answers."))
    answers = {
        SLA: "99.5%",
        "valid_until": "2027-01-31",
        "exit.assignment_needs_consent": "Yes",
        "price.tax_percent": "It depends on where you are.",
        criterion: "Partly",
    }
    fill(book, answers)
    row_of(book, SLA)[6].value = "msa.pdf"
    steps = row_of(book, "sla.credit_steps[]")[0]
    for column, value in enumerate((99, 10), 1):
        steps.parent.cell(steps.row + 1, column, value)
    edit(bid, {PRICE: Decimal("2.4")})
    for _ in range(2):
        assert post(f"bids/{bid.pk}/workbook", book).json()["revision"] == 3
    terms = bid.revision.terms
    assert now(bid, PRICE, *list(answers)[:4]) == [
        *(Decimal("2.4"), 99.5, date(2027, 1, 31), True, None)
    ]
    assert now(bid, criterion)[0].answer == "partly"
    assert terms.citations[SLA].document == "msa.pdf"
    assert [(s.below_percent, s.credit_percent) for s in terms.sla.credit_steps] == [(99, 10)]
    assert client.get(f"/tenders/bids/{bid.pk}/").text.count("It depends on where you are.") == 1
    refused = post(f"tenders/{bid.tender_id}/bid-workbook", book, name="other")
    assert "not a bid" in refused.text


def test_a_questions_workbook_of_0_1_0_is_read_by_its_questions(bid, post, quick_pdfs):
    asks = {ask.terms: ask for ask in asks_of(issue_dossier(bid).contents)}
    assert [key for keys in asks for key in keys if key.split(".")[0] not in TERMS] == []
    book = Workbook()
    book.active.append(["#", "Topic", "Question", "Answer"])
    for key, answer in ((SLA, 99.5), ("exit.assignment_needs_consent", "No")):
        book.active.append([1, "Any", render_message(asks[key,].text), answer])
    shown = post(f"bids/{bid.pk}/workbook", book).json()["workbook"]
    # "No, it cannot be assigned without consent" must not become "needs consent: no".
    assert now(bid, SLA, "exit.assignment_needs_consent") == [99.5, None]
    assert [reply["answer"] for reply in shown["replies"]] == ["No"]
    book.active.append([3, "Any", "A question that was put to someone else?", "Yes"])
    assert post(f"bids/{bid.pk}/workbook", book).status_code == 409


@pytest.mark.parametrize("door", ["/tenders/bids/{bid}/files", "/api/v1/bid-files"])
def test_removing_a_file_takes_back_what_is_still_its_own(bid, get, post, client, procurer, door):
    book = fill(get(f"bids/{bid.pk}/terms.xlsx"), {PRICE: 25, FEE: 7})
    post(f"bids/{bid.pk}/workbook", book)
    edit(bid, {FEE: Decimal(8), SLA: 99.5})
    path = f"{door.format(bid=bid.pk)}/{BidFile.unscoped.get().pk}/remove/"
    for _ in range(2):
        client.post(path, {"reason": "A draft."}, headers=bearer(procurer))
    assert (bid.revision.number, now(bid, PRICE, FEE, SLA)) == (4, [Decimal("2.5"), 8, 99.5])
    assert "A draft." in client.get(f"/tenders/bids/{bid.pk}/").text


def test_no_edit_on_either_side_is_lost_without_a_clash():
    choose = random.Random(1).choice
    keys = [PRICE, SLA, FEE, "price.currency", "price.total"]
    for _ in range(300):
        sent, ours, theirs = ({key: choose([None, 1, 1, 1, 2]) for key in keys} for _ in range(3))
        states = {change.key: change.state for change in compare(sent, ours, theirs)}
        for key in (key for key in keys if states.get(key) is not State.CLASH):
            result = theirs[key] if states.get(key) is State.CHANGED else ours[key]
            assert {ours[key], theirs[key]} - {sent[key]} <= {result}
