import json

import pytest

from ratings.records import Outcome

TEXT, JSON = "fio/two-groups.txt", "fio/two-clients.json"


def test_text_gives_each_group_in_its_own_units(read, sample, measured):
    (reading,) = read(sample(TEXT), storage_tier="scratch")
    (write,) = measured(reading, "fio.write_mib_per_s")
    assert (write.value, write.line) == (2048, 6)
    assert write.labels == {
        "pattern": "sequential",
        "block_bytes": 2**20,
        "storage_tier": "scratch",
        "clients": 1,
        "run": 1,
    }
    assert measured(reading, "fio.read_iops")[0].value == 25_600
    assert [p99.value for p99 in measured(reading, "fio.clat_p99_us")] == [12_000, 90]


def test_clients_add_up_once(read, sample, measured):
    (reading,) = read("note: a warning first\n" + sample(JSON))
    (rate,) = measured(reading, "fio.read_mib_per_s")
    assert (rate.value, rate.nodes, rate.labels["clients"]) == (800, 2, 2)
    assert reading.summary["worst_clat_p99_us"] == 5000
    assert "write_mib_per_s" not in reading.summary


@pytest.mark.parametrize(("seconds_later", "runs"), [(5, 1), (61, 2)])
def test_a_status_report_is_told_from_a_second_run(read, sample, measured, seconds_later, runs):
    later = json.loads(sample(JSON))
    later["timestamp"] += seconds_later
    (reading,) = read(sample(JSON) + json.dumps(later))
    assert len(measured(reading, "fio.run")) == runs


def test_an_error_fails_only_its_group(read, sample, measured):
    (reading,) = read(sample(TEXT).replace("err= 0: pid=701", "err=28: pid=701"))
    assert [run.outcome for run in measured(reading, "fio.run")] == [Outcome.PASSED, Outcome.FAILED]


def test_cut_output_keeps_what_it_holds(read, sample):
    (text,) = read(sample(TEXT).partition("load: (groupid")[0])
    (documents,) = read(sample(JSON) + sample(JSON)[:200])
    assert (text.summary["write_mib_per_s"], text.complete) == (2048, False)
    assert (documents.summary["read_mib_per_s"], documents.complete) == (800, False)
