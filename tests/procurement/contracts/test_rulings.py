"""Rulings, node names and a statement's own corrections, through the API."""

from datetime import date

import pytest

from clustervet.files.storage import read_bytes
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Claim, Ruling, Statement
from procurement.services.statements import issue_statement
from ratings.services.removal import remove
from tests.procurement.contracts.deeds import WHY, amend
from tests.procurement.contracts.uploads import hours, month_of, table, upload, xid
from tests.support import bearer

#: 480 of April's 46,080 node-hours, which earns 30% of $737,280.
LONG = ("n1", "04-02T00:00", "04-22T00:00")
BEGAN = "2027-04-02T00:00Z"


@pytest.fixture
def post(client, procurer):
    headers = bearer(procurer)

    def send(path, status=200, **body):
        body = {"reason": "As agreed."} | body
        answer = client.post(f"/api/v1/{path}/", body, "application/json", headers=headers)
        assert answer.status_code == status, answer.text
        run_until_idle()
        return answer.json()

    return send


@pytest.fixture
def april(signed):
    upload(signed, table(LONG))
    return issue_statement(signed, date(2027, 4, 1), provider_percent=99.9)


def newest(month=4):
    return Statement.unscoped.filter(month=date(2027, month, 1)).first()


def rule(post, verdict, status=201, occurred_at=BEGAN, **more):
    outage = {"statement": newest().pk, "node": "n1", "occurred_at": occurred_at}
    return post("rulings", status, verdict=verdict, **outage | more)


def test_an_exclusion_is_shown_with_its_reason_and_can_be_withdrawn(april, post):
    pdf = read_bytes(april.pdf)
    ruling = rule(post, "excluded")
    assert rule(post, "excluded", 200) == ruling
    assert (newest().version, newest().availability_percent) == (2, 100)
    assert newest().contents.entries[0].ruling.reason == "As agreed."
    assert (newest().reason, Claim.unscoped.get().state) == (
        "A ruling on an outage changed.",
        "dropped",
    )
    post(f"rulings/{ruling['id']}/withdraw")
    assert (newest().credit.amount, Claim.unscoped.get().state) == (221_184, "draft")
    post(f"rulings/{ruling['id']}/reinstate")
    assert (newest().version, newest().credit.amount) == (4, 0)
    assert read_bytes(Statement.unscoped.get(pk=april.pk).pdf) == pdf


def test_a_later_ruling_replaces_the_first_and_may_reach_into_the_next_month(signed, april, post):
    upload(signed, table(), since=(5, 1), until=(6, 1))
    month_of(signed, 5)
    first = rule(post, "excluded")
    rule(post, "ended", ended_at="2027-05-02T00:00Z")
    assert (hours(newest().contents), hours(newest(5).contents)) == ([29 * 24], [24])
    post(f"rulings/{first['id']}/reinstate", 409)


def test_a_ruling_outlives_its_file_and_a_log_that_starts_the_outage_sooner(signed, post):
    drain = (
        "NodeName|Start|End|State|Reason\nn1|2027-04-02T00:00:00|2027-04-22T00:00:00|DRAIN|ECC\n"
    )
    first = upload(signed, drain, "events.txt")
    month_of(signed)
    rule(post, "ended", ended_at="2027-04-02T05:00Z")
    upload(signed, xid("04-01T21:00", node="N1.dc.example"), "kern.log")
    assert hours(month_of(signed)) == [8]
    remove(first, **WHY)
    assert "statement.unmatched_rulings" in [each.code for each in month_of(signed).findings]
    upload(signed, drain.replace("ECC", "ECC errors"), "again.txt")
    assert hours(month_of(signed)) == [8]


def test_an_open_fault_is_counted_only_with_an_end(signed, post):
    upload(signed, table())
    upload(signed, xid("04-02T00:00"), "kern.log")
    month_of(signed)
    assert "ended_at" in rule(post, "counted", 400)["errors"]
    rule(post, "counted", ended_at="2027-04-22T00:00Z")
    assert (newest().credit.amount, newest().credit_is_minimum) == (221_184, False)
    rule(post, "excluded")
    assert newest().commitment_met is True


def test_counting_goes_before_the_sla_and_the_list_of_nodes(signed, april, post):
    amend(signed, terms__sla__exclusions=["GPU faults"])
    assert newest().credit.amount == 0
    post(f"tranches/{signed.tranches.get().pk}/nodes", names=["gpu-[01-64]"])
    assert newest().contents.entries[0].outside
    rule(post, "counted")
    assert newest().credit.amount == 221_184


@pytest.mark.parametrize(
    ("verdict", "given", "field"),
    [
        ("ended", {}, "ended_at"),
        ("ended", {"ended_at": "2027-04-01T00:00Z"}, "ended_at"),
        ("ended", {"ended_at": "2072-04-03T00:00Z"}, "ended_at"),
        ("excluded", {"ended_at": "2027-04-03T00:00Z"}, "ended_at"),
        ("excluded", {"node": "n2"}, "occurred_at"),
        ("excluded", {"reason": " "}, "reason"),
    ],
)
def test_a_ruling_that_makes_no_sense_is_refused(april, post, verdict, given, field):
    assert field in rule(post, verdict, 400, **given)["errors"]
    assert not Ruling.unscoped.exists()


def test_typed_names_decide_whose_outage_it_is(signed, april, post):
    path = f"tranches/{signed.tranches.get().pk}/nodes"
    assert "names" in post(path, 400, names=["gpu-[01-"])["errors"]
    assert len(post(path, names=["gpu-[01-64]"])["typed_names"]) == 64
    assert newest().contents.entries[0].outside
    post(path, names=["gpu-[01-64]", "N1"])
    assert (newest().version, newest().credit.amount) == (3, 221_184)


def test_a_correction_is_a_new_version_with_who_and_why(april, post, procurer):
    post(f"statements/{april.pk}/correct", 202, provider_percent=None, reason="It gave none.")
    corrected = newest()
    assert (corrected.version, corrected.provider_percent) == (2, None)
    assert (corrected.reason, corrected.issued_by) == ("It gave none.", procurer)
    assert post(f"statements/{april.pk}/correct", provider_percent=None)["id"] == corrected.pk
    post(f"statements/{april.pk}/withdraw", 409)


def test_a_withdrawn_month_stays_withdrawn_and_stops_counting_towards_termination(
    signed, april, post
):
    for month in (5, 6):
        row = (f"n{month}", f"0{month}-02T00:00", f"0{month}-22T00:00")
        upload(signed, table(row), since=(month, 1), until=(month + 1, 1))
        month_of(signed, month)
    assert newest(6).may_terminate
    assert post(f"statements/{april.pk}/withdraw")["withdrawn"]
    amend(signed, terms__price__per_gpu_hour="3")
    assert (newest(), newest().withdrawn, newest(6).may_terminate) == (april, True, False)
    assert signed.claims.get(month=april.month).state == "dropped"
    post(f"statements/{april.pk}/reinstate")
    assert (newest().credit.amount, newest().provider_percent) == (331_776, 99.9)
    assert newest(6).may_terminate
    assert signed.claims.get(month=april.month).state == "draft"


def test_logs_that_name_no_node_of_the_contract_prove_no_clean_month(signed, april, post):
    post(f"tranches/{signed.tranches.get().pk}/nodes", names=["serial-[01-64]"])
    assert (newest().availability_percent, newest().commitment_met) == (None, None)
    assert "statement.misnamed" in [each.code for each in newest().contents.findings]
    rule(post, "excluded")
    assert newest().commitment_met
