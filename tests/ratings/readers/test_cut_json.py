import json

from ratings.records import Outcome


def test_fio_cites_each_job(read, sample, measured):
    text = sample("fio/two-clients.json").replace('"groupid": 0', '"groupid": 1', 1)
    (reading,) = read("a note\n" + text)
    assert [rate.line for rate in measured(reading, "fio.read_mib_per_s")] == [11, 35]


def test_fio_keeps_whole_groups_and_grades_no_short_sum(read, sample, measured):
    report = json.loads(sample("fio/two-clients.json"))
    job = report.pop("client_stats")[0]
    del job["hostname"]
    report["jobs"] = [job | {"groupid": group} for group in (0, 1, 1)]
    text = json.dumps(report, indent=2)
    (reading,) = read(text[: text.rindex('"iops": 300')])
    assert (reading.complete, reading.summary["job_entries"]) == (False, 2)
    assert [rate.value for rate in measured(reading, "fio.read_mib_per_s")] == [300]
    assert {run.outcome for run in measured(reading, "fio.run")} == {Outcome.UNKNOWN}


def test_iperf3_is_unknown_and_not_failed(read, sample, measured):
    text = sample("iperf3/udp.json")
    (reading,) = read(text[: text.rindex('"end"')])
    assert not reading.complete
    assert [run.outcome for run in measured(reading, "iperf3.run")] == [Outcome.UNKNOWN]


def test_kubernetes_keeps_whole_events_and_counts_no_zero(read, sample, measured):
    text = sample("k8s-events/list.json")
    (reading,) = read(text[: text.index("NodeNotSchedulable")])
    assert (reading.complete, reading.summary) == (False, {"events": 1, "node_events": 1})
    assert not measured(reading, "k8s.cordoned_nodes")


def test_a_list_of_serving_runs_keeps_the_whole_ones(read, sample):
    text = sample("vllm-bench/inferencemax.json")
    (whole,) = read(text)
    (cut,) = read(text.rstrip().removesuffix("]") + ', {"hw": "h1')
    assert (cut.complete, cut.summary) == (False, whole.summary)


def test_a_log_may_start_with_zero_bytes(read, sample):
    text = sample("fio/two-groups.txt")
    assert read("\0" * 20 + text)[0].summary == read(text)[0].summary
