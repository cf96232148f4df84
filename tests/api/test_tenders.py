import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from clustervet.accounts.models import Activity
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Award, Bid, Tender
from ratings.models import Evidence, Upload
from tests.support import INCIDENTS, make_bid, make_cluster

TENDER = {
    "title": "Invented tender",
    "invented": True,
    "need": {"gpus": 64, "start": "2027-02-01", "term_months": 12},
}
OFFER = {"invented": True, "price": {"currency": "USD", "per_gpu_hour": "2.35"}}


def send(method, path, key=None, **body):
    headers = {"Idempotency-Key": key} if key else {}
    return method(f"/api/v1/{path}/", body, "application/json", headers=headers)


@pytest.fixture
def tender(api):
    return send(api.post, "tenders", terms=TENDER).json()["id"]


@pytest.fixture
def bid(api, tender):
    return send(api.post, "bids", tender=tender, name="first", terms=OFFER).json()["id"]


def test_a_repeat_finds_the_record_and_a_clash_is_refused(api, tender, bid):
    again = send(api.post, "tenders", terms=TENDER)
    assert (again.status_code, again.json()["id"], again.json()["bids"]) == (200, tender, [bid])
    assert send(api.post, "tenders", terms=TENDER | {"buyer": "Other"}).status_code == 409
    same = {"tender": tender, "name": "first"}
    assert send(api.post, "bids", **same, terms=OFFER).status_code == 200
    assert send(api.post, "bids", **same, terms=OFFER | {"provider": "X"}).status_code == 409
    assert (Tender.unscoped.count(), Bid.unscoped.get().revisions.count()) == (1, 1)
    assert sorted(Activity.unscoped.values_list("action", "record_kind")) == [
        ("created", "API token"),
        ("created", "bid"),
        ("created", "tender"),
    ]


def test_a_key_replays_the_first_answer_to_its_own_user(api, as_user, outsider):
    assert send(api.post, "tenders", "k", terms={}).status_code == 400
    first, second = (send(api.post, "tenders", "k", terms=TENDER) for _ in range(2))
    assert (second.status_code, second.json()) == (201, first.json())
    assert (second["Location"], second["Idempotent-Replayed"]) == (first["Location"], "true")
    assert send(api.post, "tenders", "k", terms=TENDER | {"title": "B"}).status_code == 422
    assert (
        send(as_user(outsider).post, "tenders", "k", terms=TENDER).json()["id"]
        != first.json()["id"]
    )


def test_retried_files_are_taken_in_once(api):
    cluster = make_cluster()

    def upload(content=INCIDENTS, **headers):
        body = {"cluster": cluster.pk, "files": SimpleUploadedFile("faults.csv", content)}
        return api.post("/api/v1/evidence/", body, headers=headers)

    key = {"Idempotency-Key": "k"}
    job = upload(**key).json()["id"]
    assert upload().json()["id"] == job
    run_until_idle()
    assert upload(**key).json()["id"] == job
    assert upload(INCIDENTS + b"\n", **key).status_code == 422
    assert (Upload.unscoped.count(), Evidence.unscoped.get().incidents.count()) == (1, 2)


def test_changes_to_a_bid_are_kept_as_revisions(api, bid):
    path = f"bids/{bid}"
    patch = {"price": {"per_gpu_hour": "2.10"}, "sla": {"commitment_percent": 99.5}}
    revised = send(api.patch, path, terms=patch).json()
    assert (revised["revision"], revised["terms"]["price"]["currency"]) == (2, "USD")
    assert send(api.put, path, terms=revised["terms"]).json()["revision"] == 2
    send(api.patch, path, terms={"sla": {"commitment_percent": None}})
    history = api.get("/api/v1/bid-revisions/", {"bid": bid, "ordering": "number"}).json()
    terms = [revision["terms"] for revision in history["results"]]
    assert [(t["price"]["per_gpu_hour"], t["sla"]["commitment_percent"]) for t in terms] == [
        ("2.35", None),
        ("2.10", 99.5),
        ("2.10", None),
    ]


def test_a_change_to_locked_weights_is_put_on_record(api, tender, bid):
    terms = {"award": {"weights": {"cost": 45, "rating": 20}, "locked_on": None}}
    award = send(api.patch, f"tenders/{tender}", terms=terms, reason="Budget cut").json()["terms"][
        "award"
    ]
    [change] = award["changes"]
    assert (change["by"], change["reason"], change["weights"]["cost"]) == (
        "procurer",
        "Budget cut",
        40,
    )
    assert award["locked_on"]
    assert award["weights"]["cost"] == 45


def test_faults_in_terms_are_named_by_their_place(api, tender):
    terms = {"price": {"currency": "USD", "per_gpu_hour": "cheap"}, "answers": {"nope": "yes"}}
    errors = send(api.post, "bids", tender=tender, name="x", terms=terms).json()["errors"]
    assert errors.keys() == {"terms.price.per_gpu_hour", "terms.answers.nope"}
    assert not Bid.unscoped.exists()


def test_a_private_id_is_answered_as_one_that_does_not_exist(api, tender, outsider):
    theirs = make_bid(outsider)
    new = {"name": "x", "terms": OFFER}
    asks = [
        (theirs.tender_id, lambda pk: send(api.post, "bids", tender=pk, **new)),
        (theirs.cluster_id, lambda pk: send(api.post, "bids", tender=tender, cluster=pk, **new)),
        (theirs.pk, lambda pk: send(api.post, "awards", bid=pk, reason="r")),
        (theirs.pk, lambda pk: send(api.put, f"bids/{pk}", terms=OFFER)),
        (theirs.pk, lambda pk: api.get(f"/api/v1/bids/{pk}/workbook/")),
        (theirs.pk, lambda pk: api.get("/api/v1/bid-revisions/", {"bid": pk})),
        (theirs.tender_id, lambda pk: send(api.patch, f"tenders/{pk}", terms={})),
        (theirs.tender_id, lambda pk: api.post(f"/api/v1/tenders/{pk}/bid-workbook/")),
    ]
    for private, ask in asks:
        assert ask(private).json() == ask(999_999).json()


def test_only_procurement_creates(as_user, buyer, analyst):
    for user in (buyer, analyst):
        for path in ("tenders", "bids", "awards"):
            assert send(as_user(user).post, path).status_code == 403


def test_an_award_needs_a_dossier_and_is_made_once(api, tender, bid, quick_pdfs):
    assert list(send(api.post, "awards", bid=bid, reason="Best").json()["errors"]) == ["bid"]
    api.post(f"/api/v1/bids/{bid}/dossier/")
    run_until_idle()
    answers = [send(api.post, "awards", bid=bid, reason=r) for r in ("Best", "Best", "Other")]
    assert [answer.status_code for answer in answers] == [201, 200, 409]
    assert api.get(f"/api/v1/tenders/{tender}/").json()["award"] == Award.unscoped.get().pk
    late = [
        send(api.patch, f"tenders/{tender}", terms={"buyer": "Other"}),
        send(api.patch, f"bids/{bid}", terms={"provider": "Other"}),
        send(api.post, "bids", tender=tender, name="late", terms=OFFER),
    ]
    assert {answer.status_code for answer in late} == {409}


def test_a_bid_goes_down_and_up_as_a_workbook(api, tender, bid):
    content = api.get(f"/api/v1/bids/{bid}/workbook/").getvalue()
    assert Activity.unscoped.filter(action="downloaded", record_id=str(bid)).exists()

    def upload(path, content=content, **fields):
        file = SimpleUploadedFile("bid.xlsx", content)
        return api.post(f"/api/v1/{path}/", {"file": file, **fields})

    added = upload(f"tenders/{tender}/bid-workbook", name="second")
    assert (added.status_code, added.json()["terms"]["price"]["per_gpu_hour"]) == (201, "2.35")
    assert "“first”" in added.json()["doubts"][0]
    send(api.patch, f"bids/{bid}", terms={"price": {"per_gpu_hour": "9"}})
    kept = upload(f"bids/{bid}/workbook").json()
    assert (kept["revision"], kept["terms"]["price"]["per_gpu_hour"]) == (2, "9")
    assert upload(f"bids/{bid}/workbook", b"not a workbook").status_code == 400
