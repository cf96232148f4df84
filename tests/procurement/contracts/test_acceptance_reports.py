import io
from datetime import date

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.files.storage import read_bytes
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.services import NotYetError
from procurement.acceptance.snapshot import Acceptance
from procurement.contracts.statement import InService
from procurement.services.acceptance import issue_report, record_delivery, request_report
from procurement.services.contracts import enter_contract
from procurement.services.statements import days_in_service, issue_statement
from ratings.examples.delivery import delivered
from ratings.services.uploads import submit_upload
from tests.procurement.builders import bid_inputs
from tests.support import acceptance_archive, make_cluster, pdf_pages

TESTED = date(2026, 6, 12)


def sign(user, cluster=None):
    inputs = bid_inputs(
        tender={"need__gpus": 56, "need__start": "2026-06-01"},
        delivery__ready_on=None,
        price__tranches=[
            {"gpus": 32, "delivery": "2026-06-01"},
            {"gpus": 24, "delivery": "2026-06-05"},
        ],
    )
    signed = date(2026, 5, 1)
    return enter_contract(
        user.organisation, inputs.tender, inputs.bid, signed_on=signed, cluster=cluster
    )


@pytest.fixture
def tranche(procurer):
    return record_delivery(sign(procurer).tranches.first(), date(2026, 6, 11))


def upload(tranche, *, to=None, read=True, **changes):
    options = {"nodes": tranche.nodes, "tested_on": TESTED, "slug": "gpu"} | changes
    archive = acceptance_archive(delivered(tranche.tests.spec, **options))
    files = [("tests.zip", io.BytesIO(archive))]
    submit_upload(
        to or tranche.tests, files, hints=Hints(supplied_by="buyer"), owner=tranche.contract.owner
    )
    if read:
        run_until_idle()


def test_a_sound_tranche_is_accepted_once_its_files_are_read(tranche, quick_pdfs):
    upload(tranche, read=False)
    with pytest.raises(NotYetError):
        issue_report(tranche, as_of=TESTED)
    run_until_idle()
    report = issue_report(tranche, as_of=TESTED)
    contents = report.contents
    assert [(m.key, str(m.reason)) for m in contents.marks if m.status != "passed"] == []
    assert [node.name for node in contents.named_nodes] == [f"gpu-00{n}" for n in (1, 2, 3, 4)]
    assert schema.load(Acceptance, schema.dump(contents)) == contents
    assert issue_report(tranche, as_of=TESTED) == report
    issue_report(tranche, as_of=date(2026, 7, 1))
    tranche.refresh_from_db()
    assert (tranche.standing, tranche.accepted_on) == ("accepted", TESTED)
    with pytest.raises(InputError, match="after acceptance"):
        record_delivery(tranche, date(2026, 6, 13))


def test_a_faulty_tranche_is_rejected_until_it_passes_a_retest(tranche):
    upload(tranche, faulty_gpu=True, bandwidth_percent=60)
    rejection = issue_report(tranche, as_of=TESTED)
    assert (tranche.standing, tranche.accepted_on) == ("rejected", None)
    # Every adapter is slow, and the last node also fails its burn-in and its diagnostics.
    assert [len(node.failed) for node in rejection.contents.named_nodes] == [1, 1, 1, 3]
    first = pdf_pages(read_bytes(rejection.pdf))[0]
    # Ten days of a quarter of 32 GPUs at $2 an hour.
    assert all(text in first for text in ("Reject", "$3,840", "gpu-004"))

    upload(tranche, tested_on=date(2026, 6, 22))
    report = issue_report(tranche, as_of=date(2026, 6, 22))
    assert (report.version, report.verdict) == (2, "accept")
    health = next(mark for mark in report.contents.marks if mark.key == "dcgm.run")
    assert [(r.node, r.replaced) for r in health.results if r.status == "failed"] == [
        ("gpu-004", True)
    ]


def test_a_second_delivery_leaves_the_days_before_an_overturned_acceptance(tranche, quick_pdfs):
    issue_statement(tranche.contract, TESTED)
    upload(tranche)
    assert issue_report(tranche, as_of=date(2026, 7, 3)).verdict == "accept"
    upload(tranche, tested_on=date(2026, 8, 20), faulty_gpu=True)
    assert issue_report(tranche, as_of=date(2026, 8, 20)).verdict == "reject"
    record_delivery(tranche, date(2026, 9, 10))
    assert days_in_service(tranche) == (InService(4, date(2026, 6, 11), date(2026, 8, 20)),)
    # Four nodes from 11 June and the other three from 5 June, at $16 a node-hour.
    june = issue_statement(tranche.contract, TESTED).contents
    assert june.charges.gpu_fee.amount == (4 * 20 + 3 * 26) * 24 * 16


def test_the_job_reports_on_a_tranche_with_no_tests(tranche, procurer, quick_pdfs):
    job = request_report(tranche, user=procurer)
    run_until_idle()
    job.refresh_from_db()
    report = tranche.reports.get(pk=job.result["acceptance_report"])
    assert (report.verdict, report.contents.nodes_never_tested) == ("not_enough_evidence", 4)
    assert {mark.status for mark in report.contents.marks} == {"unknown"}


def test_neither_the_bids_files_nor_another_tranches_count(procurer, quick_pdfs):
    cluster = make_cluster(owner=procurer.organisation)
    profile = delivered(bid_inputs().bid.cluster, nodes=4, tested_on=TESTED, slug="gpu")
    files = [("bid.zip", io.BytesIO(acceptance_archive(profile)))]
    submit_upload(cluster, files, owner=procurer.organisation)
    run_until_idle()
    first, second = sign(procurer, cluster).tranches.all()
    upload(first)
    report = issue_report(first, as_of=TESTED).contents
    assert (report.verdict, report.files) == ("not_enough_evidence", ())
    assert {each.reason.code for each in report.unused_files} == {"tranche.from_bid"}

    upload(second, slug="new")
    upload(first, slug="new", nodes=3)
    assert issue_report(second, as_of=TESTED).verdict == "accept"
    assert issue_report(first, as_of=TESTED).contents.files == ()
