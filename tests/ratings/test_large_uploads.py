"""The files of a large upload share jobs, and end as they would have with a job each."""

import io
import zipfile
from datetime import date
from itertools import product
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_next, run_until_idle
from clustervet.jobs.models import Job
from ratings.examples.bidders import BIDDERS
from ratings.examples.evidence import example_files
from ratings.models import Evidence
from ratings.occasions import Occasion, find_repeats
from ratings.services import evidence, readings
from ratings.services.gathering import gather
from ratings.services.upload_reports import report_on
from ratings.services.uploads import submit_upload, unpack_upload
from tests.support import INCIDENTS, make_cluster

pytestmark = pytest.mark.django_db
READINGS = Job.unscoped.filter(task="ratings.read_evidence")


def send(cluster, files, **hints):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return submit_upload(cluster, [("tests.zip", packed)], hints=Hints(**hints))


def logs(count):
    return {f"{n:03}.csv": INCIDENTS.replace(b"n2", b"node%d" % n) for n in range(count)}


def counts(upload):
    run_until_idle()
    upload.refresh_from_db()
    return {key: n for key, n in report_on(upload).counts.items() if n}


@pytest.fixture
def sharing(monkeypatch):
    monkeypatch.setattr(evidence, "_READ_SINGLY", 1)
    monkeypatch.setattr(evidence, "_JOB_FILES", 4)


def test_files_read_together_give_what_they_give_singly(request):
    files = {file.name: file.content for file in example_files(BIDDERS[1])[:7]}
    files |= {"again.json": files["audit.values.json"], "junk.txt": b"?", **logs(2)}
    singly, together = make_cluster(name="A"), make_cluster(name="B")
    expected = counts(send(singly, files))
    jobs = READINGS.count()
    request.getfixturevalue("sharing")
    assert counts(send(together, files)) == expected == {"new": 9, "duplicate": 1, "unread": 1}
    assert (jobs, READINGS.count() - jobs) == (10, 3)
    one, other = gather(singly), gather(together)
    assert (one.files, one.incidents) == (other.files, other.incidents)
    assert one.incidents


def test_unpacking_takes_no_query_for_each_file():
    def queries(count):
        upload = send(make_cluster(name=f"{count}"), logs(count))
        with CaptureQueriesContext(connection) as made:
            unpack_upload(upload)
        return len(made)

    assert queries(200) < queries(50) + 10


def test_a_job_holds_only_so_many_bytes(sharing, monkeypatch):
    monkeypatch.setattr(evidence, "_JOB_BYTES", 2 * len(logs(1)["000.csv"]))
    assert counts(send(make_cluster(), logs(5))) == {"new": 5}
    assert [len(job.arguments.get("also", ())) for job in READINGS.order_by("id")] == [1, 1, 0]


def test_a_file_that_fails_its_job_takes_no_other_with_it(sharing, monkeypatch):
    def read(stored):
        if stored.name.endswith("002.csv"):
            raise RuntimeError
        return readings.read_stored(stored)

    cluster = make_cluster()
    with monkeypatch.context() as patch:
        patch.setattr(evidence, "read_stored", read)
        assert counts(send(cluster, logs(6))) == {"new": 5, "unread": 1}
    assert counts(send(cluster, logs(6))) == {"duplicate": 6}
    assert set(cluster.evidence.values_list("status", flat=True)) == {"read"}


def test_files_whose_worker_died_are_read_singly(sharing):
    upload = unpack_upload(send(make_cluster(), logs(3)))
    READINGS.update(attempts=1)
    run_next()
    assert len({each.job_id for each in Evidence.unscoped.all()}) == 3
    assert counts(upload) == {"new": 3}


def test_sending_it_all_again_with_other_details_corrects_every_file(sharing):
    cluster = make_cluster()
    counts(send(cluster, logs(6), supplied_by="provider"))
    assert counts(send(cluster, logs(6), supplied_by="analyst")) == {"duplicate": 6}
    assert [file.supplied_by for file in gather(cluster).files] == ["analyst"] * 6
    assert (READINGS.count(), cluster.evidence.filter(occasion=None).count()) == (4, 0)


def test_repeats_found_by_node_are_those_found_by_comparing_every_pair():
    def in_pairs(occasions):
        counting, repeats = {}, {}
        for at, occasion in enumerate(occasions):
            if same := [n for n, other in counting.items() if occasion.repeats(other)]:
                repeats[at] = same[0]
                continue
            repeats |= {n: at for n, other in counting.items() if other.repeats(occasion)}
            counting = {n: other for n, other in counting.items() if n not in repeats}
            counting[at] = occasion
        return repeats

    nodes = None, "a", "A", "a.one", "a.two", "b", "."
    covered = (), ("a",), ("b",), ("B", "a"), ("a.one", "b")
    every = [
        Occasion(node=node, covered=names, tested_on=day)
        for node, names, day in product(nodes, covered, (None, date(2026, 1, 1)))
    ]
    chance = Random(0)
    for _ in range(300):
        occasions = chance.choices(every, k=8)
        assert find_repeats(occasions) == in_pairs(occasions)
