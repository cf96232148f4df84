"""A diagnostic that names no host is held to the node and day that it was given for."""

import io
from datetime import date

import pytest

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Contract, Tranche
from procurement.services.acceptance import issue_report
from ratings.services.moving import move
from ratings.services.uploads import submit_upload
from tests.diagnostics import FAILED, PASSED, diagnosed, from_pdsh
from tests.packing import zipped
from tests.support import make_cluster


def send(contract, cluster, nodes, **results):
    archive = io.BytesIO(zipped(diagnosed(nodes, **results)))
    sent = submit_upload(
        cluster, [("d.zip", archive)], hints=Hints(supplied_by="buyer"), owner=contract.owner
    )
    run_until_idle()
    return sent


def health(tranche):
    """How many nodes passed and failed it, and how many files were left unused."""
    report = issue_report(tranche, as_of=date(2026, 12, 28)).contents
    (mark,) = (each for each in report.marks if each.key == "dcgm.run")
    failed = sum(each.status == "failed" for each in report.named_nodes)
    return mark.nodes_passed, failed, len(report.unused_files)


@pytest.fixture
def second(signed):
    tests = make_cluster("Invented B", owner=signed.owner)
    return Tranche.objects.create(
        contract=signed, number=2, gpus=32, nodes=4, due_on=date(2027, 2, 1), tests=tests
    )


def test_forty_like_nodes_of_which_ten_fail(signed):
    tranche = signed.tranches.get()
    send(signed, tranche.tests, range(40), failing=range(10))
    assert health(tranche) == (30, 10, 0)


def test_another_tranches_nodes_count_unless_they_are_the_same_nodes(signed, second):
    send(signed, signed.tranches.get(number=1).tests, range(3))
    send(signed, second.tests, range(2, 6), day="2026-12-21")
    assert health(second) == (3, 0, 1)


def test_a_new_run_counts_though_the_bid_had_its_bytes(signed):
    tranche = signed.tranches.get()
    in_bid = send(signed, signed.cluster, range(2))
    Contract.unscoped.update(created_at=in_bid.uploaded_at.replace(year=2099))
    tranche = Tranche.unscoped.get()
    send(signed, tranche.tests, range(3))
    assert health(tranche) == (1, 0, 2)
    send(signed, tranche.tests, range(3), day="2026-12-22")
    assert health(tranche) == (3, 0, 2)


def test_tests_that_are_moved_count_for_the_other_tranche_alone(signed, second):
    first = signed.tranches.get(number=1)
    sent = send(signed, first.tests, range(4))
    assert health(first) == (4, 0, 0)
    move(sent, second.tests, reason="The wrong tranche.", user=None)
    run_until_idle()
    assert first.reports.get().stale_causes == ["evidence"]
    assert (health(first), health(second)) == ((0, 0, 0), (4, 0, 0))


def test_in_a_cut_off_file_a_whole_run_stands_for_its_own_node(signed):
    tranche = signed.tranches.get()
    cut = from_pdsh(PASSED, FAILED, PASSED, PASSED)[:-100]
    hints = Hints(tested_on=date(2026, 12, 20), supplied_by="buyer")
    submit_upload(tranche.tests, [("all.txt", io.BytesIO(cut))], hints=hints, owner=signed.owner)
    run_until_idle()
    assert health(tranche) == (2, 1, 0)
