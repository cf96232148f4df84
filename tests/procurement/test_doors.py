"""Page, API, admin and command refuse the same things, store the same and log the same."""

import tomllib
from dataclasses import replace
from datetime import date

import pytest
import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile

from clustervet import schema
from clustervet.errors import InputError
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement.models import Bid, Contract, Tender, Tranche
from procurement.services.contracts import enter_contract
from procurement.services.dossiers import issue_dossier
from procurement.services.folders import load_folder
from procurement.terms.bid import BidTerms
from procurement.terms.folder import read_folder
from ratings.scoring.method import SHIPPED_METHOD, shipped_method
from ratings.services.methods import load_method, method_in_force
from tests.doors import Doors, Log, toml_file
from tests.support import INCIDENTS, TENDER_TOML, make_bid, make_cluster

ADMIN = "/admin/procurement"
OFFER = {"provider": "Invented Bidder", "price": {"currency": "USD", "per_gpu_hour": "2.35"}}
WEIGHTS = {"cost": 45, "rating": 20}


@pytest.fixture
def doors(procurer):
    procurer.is_staff = True
    procurer.save()
    return Doors(procurer)


@pytest.fixture
def bid(procurer):
    return make_bid(procurer, "acme")


def each(table):
    return pytest.mark.parametrize("door", table.values(), ids=table)


def by_procurer(doors, *entries):
    return [("procurer", *entry, doors.user.organisation) for entry in entries]


REWEIGH = {
    "page": lambda doors, pk, reason: doors.page(
        f"/tenders/{pk}/edit/",
        reason=reason,
        **{f"award.weights.{name}": weight for name, weight in WEIGHTS.items()},
    ),
    "api": lambda doors, pk, reason: doors.api(
        "patch", f"tenders/{pk}", terms={"award": {"weights": WEIGHTS}}, reason=reason
    ),
    "admin": lambda doors, pk, reason: doors.page(
        f"{ADMIN}/tender/{pk}/change/",
        terms=TENDER_TOML + tomli_w.dumps({"award": {"weights": WEIGHTS}}),
        reason=reason,
    ),
}


@each(REWEIGH)
def test_locked_weights_change_only_for_a_reason(doors, bid, door):
    log = Log()
    for none in ("", " \n"):
        assert list(door(doors, bid.tender_id, none)) == ["reason"]
    assert (Tender.unscoped.get().terms.award.weights.cost, log.read()) == (40, [])

    for _ in range(2):
        assert door(doors, bid.tender_id, "Budget cut") == {}
    award = Tender.unscoped.get().terms.award
    assert award.weights.cost == 45
    assert [(c.by, c.reason, c.weights.cost) for c in award.changes] == [
        ("procurer", "Budget cut", 40)
    ]
    detail = (
        "Weights: Weight of cost: from 40 to 45. Weights: Weight of the rating: from 25 to 20. "
        "Budget cut"
    )
    assert log.read() == by_procurer(doors, ("changed", "tender", detail))


def _typed(terms):
    typed = {key: value for key, value in terms.items() if key != "price"}
    return typed | {f"price.{key}": value for key, value in terms["price"].items()}


def _by_folder(doors, tender, name, terms, folder):
    (folder / "tender.toml").write_text(TENDER_TOML)
    (folder / "bids" / name).mkdir(parents=True, exist_ok=True)
    (folder / "bids" / name / "bid.toml").write_text(tomli_w.dumps(terms))
    try:
        load_folder(read_folder(folder), tender.owner, user=doors.user)
    except InputError as error:
        return {problem.place or "name": [str(problem.cause)] for problem in error.problems}
    return {}


ADD_BID = {
    "form": lambda doors, tender, name, terms, _: doors.page(
        f"/tenders/{tender.pk}/bids/new/", name=name, **_typed(terms)
    ),
    "file": lambda doors, tender, name, terms, _: doors.post(
        f"/tenders/{tender.pk}/bids/import/", name=name, file=toml_file(terms)
    ),
    "api": lambda doors, tender, name, terms, _: doors.api(
        "post", "bids", tender=tender.pk, name=name, terms=terms
    ),
    "admin": lambda doors, tender, name, terms, _: doors.post(
        f"{ADMIN}/bid/add/", tender=tender.pk, name=name, terms=tomli_w.dumps(terms)
    ),
    "folder": _by_folder,
}


@each(ADD_BID)
@pytest.mark.parametrize("name", ["ACME", "comparison", "Comparison"])
def test_a_name_that_would_replace_another_file_is_refused(doors, bid, tmp_path, door, name):
    log = Log()
    assert list(door(doors, bid.tender, name, OFFER, tmp_path)) == ["name"]
    assert ([each.name for each in Bid.unscoped.all()], log.read()) == (["acme"], [])


@each({name: ADD_BID[name] for name in ("api", "admin")})
@pytest.mark.parametrize("name", ["../up", "back\\slash", "two\nlines", "x" * 101])
def test_a_name_that_no_file_can_have_is_refused(doors, bid, door, name):
    assert list(door(doors, bid.tender, name, OFFER, None)) == ["name"]


def test_a_bid_named_after_its_provider_gets_a_free_name(doors, bid):
    for provider in ("ACME", "Comparison"):
        assert ADD_BID["file"](doors, bid.tender, "", OFFER | {"provider": provider}, None) == {}
    assert [each.name for each in Bid.unscoped.all()] == ["acme", "acme-2", "comparison-2"]


@each(ADD_BID)
def test_a_bid_in_an_invented_tender_is_invented_and_logged_once(doors, bid, tmp_path, door):
    log = Log()
    assert door(doors, bid.tender, "second", OFFER, tmp_path) == {}
    door(doors, bid.tender, "second", OFFER, tmp_path)
    added = Bid.unscoped.get(name="second")
    assert (added.revision.terms.invented, added.cluster.provider.invented) == (True, True)
    assert log.read() == by_procurer(doors, ("created", "bid", "Revision 1"))


@each(ADD_BID)
def test_an_offer_cannot_lapse_before_it_is_made(doors, bid, tmp_path, door):
    terms = OFFER | {"dated": "2026-11-20", "valid_until": "2025-12-20"}
    [(place, [cause])] = door(doors, bid.tender, "second", terms, tmp_path).items()
    assert "valid_until" in place + cause
    assert "before the bid's own date" in cause


def _revise_by_file(doors, pk):
    url = f"/tenders/bids/{pk}/import/"
    shown = doors.browser.post(url, {"file": toml_file(OFFER)}).context
    return doors.post(url, ticket=shown["ticket"], revision=shown["preview"].revision.number)


REVISE = {
    "form": lambda doors, pk: doors.page(f"/tenders/bids/{pk}/edit/", **_typed(OFFER)),
    "file": _revise_by_file,
    "api": lambda doors, pk: doors.api("put", f"bids/{pk}", terms=OFFER),
    "admin": lambda doors, pk: doors.post(f"{ADMIN}/bid/{pk}/change/", terms=tomli_w.dumps(OFFER)),
}


@each(REVISE)
@pytest.mark.parametrize("name", ["ACME", "comparison"])
def test_a_bid_stored_under_a_name_that_is_now_refused_can_be_revised(doors, bid, door, name):
    old = make_bid(doors.user, "old")
    Bid.unscoped.filter(pk=old.pk).update(name=name)
    log = Log()
    assert (door(doors, old.pk), door(doors, old.pk)) == ({}, {})
    assert (str(old.revision.terms.price.per_gpu_hour), old.revision.terms.invented) == (
        "2.35",
        True,
    )
    assert log.read() == by_procurer(doors, ("changed", "bid", "Revision 2"))
    assert name in doors.browser.get(f"/tenders/{bid.tender_id}/").text


@each({name: ADD_BID[name] for name in ("file", "api", "admin")})
def test_answers_go_by_the_adopted_method(doors, bid, door):
    shipped = shipped_method()
    dropped = shipped.criteria[-1].id
    text = SHIPPED_METHOD.read_text().replace(f'"{dropped}"', '"house.question"')
    method_in_force()
    house = load_method(text.replace(f'"{shipped.version}"', '"house"', 1), file="house.toml")
    house.adopted_at = house.loaded_at
    house.save()

    refused = door(doors, bid.tender, "second", OFFER | {"answers": {dropped: "yes"}}, None)
    assert "no such criterion" in str(refused)
    terms = OFFER | {"answers": {"house.question": "yes"}}
    assert door(doors, bid.tender, "second", terms, None) == {}
    assert list(Bid.unscoped.get(name="second").revision.terms.answers) == ["house.question"]


@pytest.fixture
def tranche(bid, procurer):
    contract = enter_contract(
        procurer.organisation,
        replace(bid.tender.terms, title="Signed elsewhere"),
        schema.load(BidTerms, OFFER),
        signed_on=date(2026, 12, 1),
    )
    return contract.tranches.get()


DELIVER = {
    "page": lambda doors, pk, day: doors.post(f"/contracts/tranches/{pk}/", delivered_on=day),
    "api": lambda doors, pk, day: doors.api("patch", f"tranches/{pk}", delivered_on=day),
}


@each(DELIVER)
def test_a_delivery_in_2206_is_refused(doors, tranche, door):
    log = Log()
    assert list(door(doors, tranche.pk, "2206-12-20")) == ["delivered_on"]
    assert Tranche.unscoped.get().delivered_on is None
    for _ in range(2):
        assert door(doors, tranche.pk, "2026-12-20") == {}
    assert Tranche.unscoped.get().delivered_on == date(2026, 12, 20)
    assert log.read() == by_procurer(doors, ("changed", "tranche", "Delivered on 2026-12-20"))


SIGN = {
    "page": lambda doors, day, cluster: doors.page(
        "/contracts/new/",
        signed_on=day,
        catalogue_cluster=cluster.pk,
        **{"tender.title": "Invented tender", "tender.need.gpus": 64},
        **{"tender.need.start": "2027-02-01", "tender.need.term_months": 12},
        **{"price.per_gpu_hour": "2.35"},
    ),
    "api": lambda doors, day, cluster: doors.api(
        "post",
        "contracts",
        signed_on=day,
        cluster=cluster.pk,
        tender=tomllib.loads(TENDER_TOML),
        terms={"price": OFFER["price"]},
    ),
}


@each(SIGN)
def test_a_contract_takes_its_provider_from_its_cluster_and_is_not_signed_in_2206(doors, door):
    cluster, log = make_cluster(), Log()
    assert list(door(doors, "2206-12-01", cluster)) == ["signed_on"]
    for _ in range(2):
        assert door(doors, "2026-12-01", cluster) == {}
    terms = Contract.unscoped.get().baseline.inputs.bid
    assert (terms.provider, terms.invented) == ("Invented Cloud", True)
    assert log.read() == by_procurer(doors, ("created", "contract", ""))


def _action(model, name, pk):
    return f"/admin/{model}/", {"action": name, "_selected_action": pk}


@each(
    {
        "page": lambda doors, pk: doors.post(f"/tenders/bids/{pk}/issue/"),
        "api": lambda doors, pk: doors.api("post", f"bids/{pk}/dossier"),
        "admin": lambda doors, pk: doors.browser.post(*_action("procurement/bid", "issue", pk)),
    }
)
def test_asking_twice_for_a_dossier_is_logged_once(doors, bid, door):
    log = Log()
    for _ in range(2):
        door(doors, bid.pk)
    assert log.read() == by_procurer(doors, ("requested", "bid", "Dossier (en)"))


@each(
    {
        "page": lambda doors, pk: doors.browser.post(f"/tenders/{pk}/issue/", follow=True),
        "api": lambda doors, pk: doors.program.post(f"/api/v1/tenders/{pk}/comparison/"),
        "admin": lambda doors, pk: doors.browser.post(
            *_action("procurement/tender", "issue", pk), follow=True
        ),
    }
)
def test_a_tender_with_no_bids_has_no_comparison(doors, door):
    doors.api("post", "tenders", terms=tomllib.loads(TENDER_TOML))
    log = Log()
    assert "no bids to compare" in door(doors, Tender.unscoped.get().pk).text
    assert (Job.unscoped.count(), log.read()) == (0, [])


@each(
    {
        "page": lambda doors, bid, job: doors.post(f"/tenders/{bid.tender_id}/jobs/{job}/retry/"),
        "api": lambda doors, bid, job: doors.program.post(f"/api/v1/jobs/{job}/retry/"),
        "admin": lambda doors, bid, job: doors.browser.post(
            *_action("clustervet/job", "retry_failed", job)
        ),
    }
)
def test_a_retry_is_logged_once(doors, bid, door):
    doors.api("post", f"bids/{bid.pk}/dossier")
    Job.unscoped.update(status=Job.Status.FAILED)
    log = Log()
    for _ in range(2):
        door(doors, bid, Job.unscoped.get().pk)
    assert log.read() == by_procurer(doors, ("retried", "job", ""))


UPLOAD = {
    "page": lambda doors, bid, files: doors.post(
        f"/tenders/bids/{bid.pk}/evidence/", files=files, supplied_by="buyer"
    ),
    "api": lambda doors, bid, files: doors.api(
        "post", "evidence", cluster=bid.cluster_id, files=files, supplied_by="buyer"
    ),
    "admin": lambda doors, bid, files: doors.post(
        f"{ADMIN}/bid/{bid.pk}/upload/", files=files, supplied_by="buyer"
    ),
}


@each(UPLOAD)
def test_an_upload_has_one_limit_and_one_entry(doors, bid, door, monkeypatch):
    monkeypatch.setattr("clustervet.files.storage.MAX_FILE_BYTES", len(INCIDENTS))
    log = Log()
    assert list(door(doors, bid, [SimpleUploadedFile("big.csv", INCIDENTS + b"\n")])) == ["files"]
    for _ in range(2):
        assert door(doors, bid, [SimpleUploadedFile("faults.csv", INCIDENTS)]) == {}
    run_until_idle()
    assert log.read() == by_procurer(doors, ("uploaded", "upload", "For Invented Bidder: acme"))


def test_a_download_gives_one_entry_by_any_address(doors, bid, quick_pdfs):
    dossier, log = issue_dossier(bid), Log()
    entry = by_procurer(doors, ("downloaded", "dossier", f"{dossier.file_stem}.pdf"))
    for client, url in (
        (doors.browser, f"/tenders/dossiers/{dossier.pk}.pdf"),
        (doors.program, f"/api/v1/dossiers/{dossier.pk}/pdf/"),
        (doors.program, f"/api/v1/bids/{bid.pk}/dossier/"),
    ):
        assert client.head(url).status_code == client.get(url).status_code == 200
        assert log.read() == entry
