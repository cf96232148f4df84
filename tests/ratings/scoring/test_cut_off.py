"""A failure in a cut-off file counts, and its passes do not stand for what is missing."""

import gzip
import io
from datetime import date

import pytest

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from ratings.models import Evidence
from ratings.scoring.engine import score
from ratings.scoring.method import shipped_method
from ratings.services.gathering import gather
from ratings.services.uploads import submit_upload
from tests.diagnostics import FAILED, PASSED, from_pdsh
from tests.support import ROOT, SOUND_EVIDENCE, make_cluster

pytestmark = pytest.mark.django_db
SAMPLES = ROOT / "tests/ratings/samples"
NCCL = (SOUND_EVIDENCE / "nccl/all_reduce-8-nodes.log").read_bytes()


def lines(content, until):
    return b"".join(content.splitlines(True)[:until])


def cut_archive(content):
    """All of `content`, and nothing that says that it ended there."""
    return gzip.compress(content, compresslevel=0)[:-8]


def rated(*contents, **hints):
    """The statuses of the findings that cite a file, and the cluster's evidence."""
    cluster = make_cluster()
    files = [(f"{n}.log", io.BytesIO(content)) for n, content in enumerate(contents)]
    submit_upload(cluster, files, hints=Hints(**hints))
    run_until_idle()
    evidence = gather(cluster)
    as_of = evidence.files[0].tested_on
    findings = score(evidence, shipped_method(), as_of).findings
    return {each.status.value for each in findings if each.sources}, evidence


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (from_pdsh(PASSED, PASSED), "met"),
        (from_pdsh(PASSED, lines(PASSED, -1)), "unknown"),
        (from_pdsh(PASSED, lines(FAILED, -1)), "not_met"),
        (cut_archive(from_pdsh(PASSED, PASSED)), "unknown"),
        (cut_archive(from_pdsh(FAILED, PASSED)), "not_met"),
    ],
    ids=["whole", "cut", "cut with a failure", "archive", "archive with a failure"],
)
def test_a_diagnostic_of_several_nodes(content, expected):
    assert rated(content)[0] == {expected}


def test_the_whole_file_passes_beside_its_beginning():
    whole = from_pdsh(PASSED, PASSED)
    assert rated(lines(whole, -1), whole)[0] == {"met"}


@pytest.mark.parametrize(
    "sample", ["cmax-audit/report.txt", "fio/two-groups.txt", "ibstat/ibstat.txt"]
)
def test_what_stops_short_earns_nothing(sample):
    found, evidence = rated(lines((SAMPLES / sample).read_bytes(), -4))
    assert evidence.files[0].status == "partial"
    assert set() < found <= {"unknown", "not_met"}


@pytest.mark.parametrize(("pack", "expected"), [(bytes, {"not_met"}), (cut_archive, {"unknown"})])
def test_a_run_that_stops_has_hung_unless_its_archive_was_cut(pack, expected):
    assert rated(pack(lines(NCCL, -8)))[0] == expected


def test_a_whole_run_does_not_stand_for_the_one_that_is_cut_off_after_it():
    assert rated(NCCL + lines(NCCL, 3))[0] <= {"unknown", "not_met"}


@pytest.mark.parametrize(("end", "status"), [("", "partial"), ("    Processes : None\n", "read")])
def test_a_full_gpu_query_ends_with_its_processes(end, status):
    query = (
        "==============NVSMI LOG==============\nAttached GPUs : 1\nGPU 00000000:18:00.0\n"
        "    Product Name : NVIDIA H100\n    Product Brand : NVIDIA\n"
    )
    rated((query + end).encode())
    assert Evidence.unscoped.get().status == status


@pytest.mark.parametrize(("end", "windows"), [("", 0), ("\n", 1), (",", 1)])
def test_a_table_that_stops_within_a_row_keeps_its_faults_and_gives_no_rate(end, windows):
    table = "node,occurred_at,recovered_at\nn1,2026-11-02T01:00Z,\nn2,2026-11-03T01:00Z" + end
    period = {"watched_from": date(2026, 11, 1), "watched_to": date(2026, 12, 1)}
    _, evidence = rated(table.encode(), nodes=8, **period)
    assert (len(evidence.incidents), len(evidence.windows)) == (2, windows)
