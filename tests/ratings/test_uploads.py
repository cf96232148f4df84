"""Every way in ends in the same evidence and the same report."""

import gzip
import io
import json
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client

from clustervet.intake import registry
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from clustervet.jobs.services import NotYetError
from procurement.services.dossiers import issue_dossier
from procurement.services.folders import load_folder
from procurement.terms.folder import read_folder
from ratings.models import Evidence, Rating, Upload
from ratings.records import ClusterSpec
from ratings.scoring.contradictions import contradictions
from ratings.services.clusters import save_cluster
from ratings.services.gathering import gather
from ratings.services.upload_reports import report_on
from ratings.services.uploads import submit_upload
from tests.packing import tarred, zipped
from tests.support import (
    BID_TOML,
    INCIDENTS,
    SOUND_EVIDENCE,
    TENDER_TOML,
    bearer,
    make_bid,
    make_cluster,
)

pytestmark = pytest.mark.django_db
NCCL = (SOUND_EVIDENCE / "nccl/all_reduce-8-nodes.log").read_bytes()
FILES = {
    "a.csv": INCIDENTS,
    "b-copy.csv": INCIDENTS,
    "broken.zip": zipped({"x": NCCL})[:200],
    "cut.log": b"".join(NCCL.splitlines(True)[:-8]),
    "evidence.toml": b'[[files]]\npattern = "*.log"\ntested_on = 2026-11-05',
    "run.log.gz": gzip.compress(NCCL),
}
TRIAL = tarred(FILES)
OUTCOMES = ["new", "duplicate", "unread", "partial", "new"]
COUNTS = {"new": 2, "duplicate": 1, "partial": 1, "unread": 1, "pending": 0}


def post(user, cluster_id, content=TRIAL, **fields):
    form = {"cluster": cluster_id, "files": [SimpleUploadedFile("t.tgz", content)], **fields}
    return Client(headers=bearer(user)).post("/api/v1/evidence/", form)


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def test_the_api_unpacks_in_a_job_and_reports(analyst):
    api = Client(headers=bearer(analyst))
    response = post(analyst, make_cluster().pk, timezone="UTC")
    assert response.status_code == 202
    assert not Evidence.unscoped.exists()
    run_until_idle()

    result = api.get(response["Location"]).json()["result"]
    report = api.get(f"/api/v1/uploads/{result['upload']}/").json()["report"]
    assert result["counts"] == report["counts"] == COUNTS
    assert [file["outcome"] for file in report["files"]] == OUTCOMES
    assert "cut off" in report["files"][2]["notes"][0]["text"]
    log = api.get(f"/api/v1/evidence/{report['files'][4]['evidence']}/").json()
    assert log["hints"] == {"tested_on": "2026-11-05", "timezone": "UTC"}
    assert (log["name"], log["private"]) == ("t.tgz/run.log.gz", False)
    download = api.get(log["download"])
    assert b"".join(download.streaming_content) == NCCL
    assert download["Content-Disposition"].endswith('run.log"')


def test_a_job_that_runs_twice_reports_the_same_and_a_second_upload_adds_nothing(analyst):
    cluster = make_cluster()
    post(analyst, cluster.pk)
    run_until_idle()
    Job.unscoped.filter(task="ratings.ingest").update(status="queued", due_at="2000-01-01T00:00Z")
    run_until_idle()
    post(analyst, cluster.pk)
    run_until_idle()
    second, first = (report_on(upload).counts for upload in Upload.unscoped.all())
    assert first == COUNTS
    assert (second["duplicate"], second["unread"], Evidence.unscoped.count()) == (4, 1, 4)


def test_who_may_add_and_see_evidence(analyst, buyer, procurer, outsider):
    shared, private = make_cluster(), make_cluster("Private", owner=procurer.organisation)
    assert post(buyer, shared.pk).status_code == 403
    for user in (outsider, analyst):
        hidden, missing = post(user, private.pk), post(user, 10**6)
        assert (hidden.status_code, hidden.json()) == (400, missing.json())
    for user, cluster in ((procurer, shared), (procurer, private), (outsider, shared)):
        assert post(user, cluster.pk, INCIDENTS).status_code == 202
    run_until_idle()
    assert [report_on(upload).counts["new"] for upload in Upload.unscoped.all()] == [1, 1, 1]
    assert not Rating.unscoped.exists()

    evidence, upload = private.evidence.get().pk, private.uploads.get().pk
    for url in (f"evidence/{evidence}/", f"evidence/{evidence}/download/", f"uploads/{upload}/"):
        for user, status in ((procurer, 200), (outsider, 404), (analyst, 404), (buyer, 404)):
            assert Client(headers=bearer(user)).get(f"/api/v1/{url}").status_code == status


@pytest.mark.parametrize("field", [{"timezone": "Mars"}, {"time_zone": "UTC"}, {"files": []}])
def test_a_bad_field_is_named_and_nothing_is_kept(analyst, field):
    response = post(analyst, make_cluster().pk, **field)
    assert (response.status_code, list(response.json()["errors"])) == (400, list(field))
    assert not Upload.unscoped.exists()


def test_a_bids_upload_ends_in_a_report_for_its_organisation_only(client, procurer, analyst):
    procurer.is_staff = True
    procurer.save()
    client.force_login(procurer)
    bid, form = (
        make_bid(procurer),
        {"files": [SimpleUploadedFile("t.tgz", TRIAL)], "supplied_by": "buyer"},
    )
    report = client.post(f"/admin/procurement/bid/{bid.pk}/upload/", form)["Location"]
    with pytest.raises(NotYetError):
        issue_dossier(bid)
    run_until_idle()
    assert "already on record as t.tgz/a.csv" in client.get(report).text
    client.force_login(analyst)
    assert client.get(report).status_code == 404


def test_the_upload_page_offers_the_measurements_template(analyst_client):
    url = "/admin/ratings/upload/measurements.csv"
    assert url in analyst_client.get("/admin/ratings/evidence/add/").text
    assert "measurement,value" in analyst_client.get(url).text.splitlines()[0].lower()


def test_the_command_takes_a_folder(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    make_cluster()
    report = json.loads(command("ingest", tmp_path, "--cluster", "invented cloud: north", "--json"))
    assert [file["outcome"] for file in report["files"]] == OUTCOMES
    assert Rating.unscoped.count() == 1
    assert "New: 0. Duplicate: 4." in command("ingest", tmp_path, "--cluster", "North")
    with pytest.raises(CommandError, match="cannot be opened"):
        command("ingest", tmp_path / "missing", "--cluster", "North")
    with pytest.raises(CommandError, match="no cluster is called South"):
        command("ingest", tmp_path, "--cluster", "South")


def test_inspect_gives_one_line_for_an_archive(tmp_path):
    (tmp_path / "t").write_bytes(TRIAL)
    line = json.loads(command("inspect", tmp_path / "t", "--json"))
    assert [part["format"] for part in line["parts"]] == ["incident-table"] * 2 + ["nccl-tests"] * 2
    assert "broken.zip: the ZIP is cut off" in line["warnings"][-1]


def test_a_tender_folders_patterns_reach_into_archives(tmp_path, procurer):
    bid = tmp_path / "bids/a"
    (bid / "evidence").mkdir(parents=True)
    (tmp_path / "tender.toml").write_text(TENDER_TOML)
    (bid / "bid.toml").write_text(BID_TOML)
    (bid / "evidence.toml").write_text(
        '[[files]]\npattern = "nccl/*"\nnodes = 8\n[[files]]\npattern = "none"\nnodes = 1'
    )
    (bid / "evidence/t.zip").write_bytes(zipped({"nccl/run.log": NCCL}))
    notes = load_folder(read_folder(tmp_path), procurer.organisation).bids.get().notes
    assert [note["params"]["pattern"] for note in notes] == ["none"]
    assert list(Evidence.unscoped.values_list("name", "hints")) == [
        ("t.zip/nccl/run.log", {"nodes": 8})
    ]


def test_reread_takes_only_outdated_and_unread_files(monkeypatch):
    submit_upload(make_cluster(), [("t", io.BytesIO(TRIAL))])
    run_until_idle()

    def names(*flags):
        return [file["name"] for file in json.loads(command("reread", "--json", *flags))["files"]]

    assert names() == ["t/broken.zip"]
    improved = replace(registry._READERS["incident-table"], version=999)
    monkeypatch.setitem(registry._READERS, "incident-table", improved)
    assert names() == ["t/a.csv", "t/broken.zip"]
    assert names() == ["t/broken.zip"]
    assert len(names("--all")) == 4


@pytest.mark.parametrize(
    ("gpu", "fate"), [("MI300X", "evidence.not_used"), ("H200", "evidence.still_used")]
)
def test_a_contradiction_is_stored_with_the_evidence_and_says_if_the_file_counts(gpu, fate):
    cluster = make_cluster()
    cluster.gpu_model, cluster.nodes = gpu, 4
    cluster.save()
    submit_upload(cluster, [("run.log", io.BytesIO(NCCL))])
    run_until_idle()
    codes = [note.code for note in gather(cluster).files[0].notes]
    assert codes[-3:] == ["evidence.other_gpu", fate, "evidence.more_nodes"]

    cluster.gpu_model, cluster.nodes = "H100 SXM", 512
    save_cluster(cluster, user=None)
    assert [note.code for note in gather(cluster).files[0].notes] == codes[:-3]
    cluster.gpu_model, cluster.nodes = gpu, 4
    save_cluster(cluster, user=None)
    assert [note.code for note in gather(cluster).files[0].notes] == codes


@pytest.mark.parametrize(
    ("stated", "shown", "differ"),
    [
        ("H100 SXM", "NVIDIA H100 80GB HBM3", False),
        ("H100", "NVIDIA H100 PCIe", False),
        ("H100 SXM", "NVIDIA H100 PCIe", True),
        ("H100 SXM", "NVIDIA H200", True),
        ("H100 SXM", "NVIDIA Graphics Device", False),
        (None, "NVIDIA H200", False),
    ],
)
def test_only_known_models_contradict(stated, shown, differ):
    cluster = ClusterSpec(gpu_model=stated, nodes=8)
    assert bool(contradictions(cluster, gpu_models=[shown], nodes=8)) is differ


def test_a_cut_gz_stays_partial_and_gives_its_incidents_but_no_failure_rate(analyst, tmp_path):
    # Uncompressed, so the cut falls within the second row's last cell.
    cut = gzip.compress(INCIDENTS, compresslevel=0)[:-12]
    watched = {"nodes": 8, "watched_from": "2026-11-01", "watched_to": "2026-12-01"}
    post(analyst, make_cluster().pk, cut, **watched)
    run_until_idle()
    command("reread", "--all")
    evidence = Evidence.unscoped.get()
    assert [file.outcome for file in report_on(Upload.unscoped.get()).files] == ["partial"]
    assert [note.code for note in evidence.messages] == ["archive.cut_off", "evidence.cut_no_rate"]
    assert [incident.node for incident in evidence.incidents.all()] == ["n1"]
    assert not evidence.watchedwindows.exists()

    (tmp_path / "cut.gz").write_bytes(cut)
    seen = json.loads(command("inspect", "--json", tmp_path / "cut.gz"))
    assert (seen["complete"], seen["summary"]["incidents"]) == (False, 1)
    assert "archive was cut off" in seen["warnings"][0]
