"""Equal bytes are kept once, and count once for each node, day or period that gave them."""

from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from procurement.services.folders import load_folder
from procurement.terms.folder import read_folder
from ratings.models import Evidence, Upload
from ratings.services.evidence import add_evidence
from ratings.services.gathering import gather
from ratings.services.upload_reports import report_on
from tests.diagnostics import FAILED, PASSED, diagnosed, verdicts
from tests.packing import zipped
from tests.support import (
    BID_TOML,
    INCIDENTS,
    ROOT,
    TENDER_TOML,
    bearer,
    make_bid,
    make_cluster,
)

pytestmark = pytest.mark.django_db
FILES = diagnosed(range(8), failing={2, 5})
EXPECTED = {"passed": 6, "failed": 2}
FIO = (ROOT / "tests/ratings/samples/fio/two-groups.txt").read_bytes()


def by_command(bid, user, tmp_path):
    (path := tmp_path / "d.zip").write_bytes(zipped(FILES))
    options = {"cluster": str(bid.cluster_id), "organisation": user.organisation.name}
    call_command("ingest", path, **options)


def by_page(bid, user, tmp_path):
    client = Client()
    client.force_login(user)
    files = [SimpleUploadedFile("d.zip", zipped(FILES))]
    client.post(f"/tenders/bids/{bid.pk}/evidence/", {"files": files, "supplied_by": "buyer"})


def by_api(bid, user, tmp_path):
    form = {"cluster": bid.cluster_id, "files": [SimpleUploadedFile("d.zip", zipped(FILES))]}
    Client(headers=bearer(user)).post("/api/v1/evidence/", form)


@pytest.mark.parametrize("send", [by_command, by_page, by_api])
def test_like_nodes_each_count_once_however_often_they_are_sent(procurer, tmp_path, send):
    bid = make_bid(procurer)
    for outcome in ("new", "duplicate"):
        send(bid, procurer, tmp_path)
        run_until_idle()
        assert verdicts(bid.cluster, procurer.organisation) == EXPECTED
        assert report_on(Upload.unscoped.first()).files[1].outcome == outcome
    assert Evidence.unscoped.count() == 8
    assert Evidence.unscoped.values("file").distinct().order_by().count() == 2


def test_like_nodes_in_a_tender_folder(procurer, tmp_path):
    (evidence := tmp_path / "bids/first/evidence").mkdir(parents=True)
    (tmp_path / "tender.toml").write_text(TENDER_TOML)
    (evidence.parent / "bid.toml").write_text(BID_TOML)
    (evidence / "d.zip").write_bytes(zipped(FILES))
    for _ in range(2):
        bid = load_folder(read_folder(tmp_path), procurer.organisation).bids.get()
        run_until_idle()
        assert verdicts(bid.cluster, procurer.organisation) == EXPECTED
        assert bid.notes == []


def send(cluster, content, name="out.txt", **hints):
    evidence = add_evidence(cluster, content, name=name, hints=Hints(**hints)).evidence
    run_until_idle()
    return evidence


def test_one_name_serves_several_nodes_and_a_respelt_node_is_one():
    cluster = make_cluster()
    for node in ("gpu-01", "gpu-02", "GPU-01"):
        send(cluster, FAILED, node=node)
    send(cluster, FAILED, name="copy.txt")
    assert verdicts(cluster) == {"failed": 2}


def test_a_retest_that_reads_the_same_counts_for_its_own_day():
    cluster = make_cluster()
    for day in (1, 9):
        send(cluster, PASSED, node="gpu-01", tested_on=date(2026, 11, day))
    assert sorted(file.tested_on.day for file in gather(cluster).files) == [1, 9]


@pytest.mark.parametrize("stored_by_an_old_release", [False, True])
def test_measured_figures_sent_with_another_day_are_corrected(stored_by_an_old_release):
    cluster = make_cluster()
    send(cluster, FIO, storage_tier="local", tested_on=date(2026, 11, 1))
    if stored_by_an_old_release:
        Evidence.unscoped.update(occasion=None)
    send(cluster, FIO, storage_tier="shared", tested_on=date(2026, 11, 9))
    assert Evidence.unscoped.get().hints == {"storage_tier": "shared", "tested_on": "2026-11-09"}


def test_a_renamed_copy_of_measured_figures_is_no_retest():
    cluster = make_cluster()
    send(cluster, FIO, tested_on=date(2026, 11, 1))
    send(cluster, FIO, name="again.txt", tested_on=date(2026, 12, 1))
    assert [file.name for file in gather(cluster).files] == ["out.txt"]


def test_a_log_that_names_its_nodes_is_no_other_nodes_log():
    cluster = make_cluster()
    for node in ("gpu-01", "gpu-02"):
        send(cluster, INCIDENTS, name=f"{node}.csv", node=node, timezone="UTC")
    assert len(gather(cluster).files) == 1


def test_a_log_without_faults_counts_for_each_period():
    cluster, header = make_cluster(), INCIDENTS.splitlines(True)[0]
    for month in (9, 10, 10):
        period = {"watched_from": date(2026, month, 1), "watched_to": date(2026, month + 1, 1)}
        send(cluster, header, nodes=8, timezone="UTC", **period)
    assert sorted(window.start.month for window in gather(cluster).windows) == [9, 10]
