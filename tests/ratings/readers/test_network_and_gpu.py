import json
from datetime import date
from pathlib import Path

import pytest

from ratings.readers.metrics import all_metrics
from ratings.records import Outcome

SAMPLES = Path(__file__).parents[1] / "samples"
PASSED, FAILED, UNKNOWN = Outcome.PASSED, Outcome.FAILED, Outcome.UNKNOWN
TEXT_SAMPLES = (
    "perftest/write-bw.log",
    "iperf3/tcp.txt",
    "ibstat/ibstat.txt",
    "nvidia-smi/table.txt",
    "dcgm-diag/table.txt",
    "gpu-burn/two-gpus.log",
    "nvbandwidth/two-gpus.txt",
)


def sample(name, until=None):
    text = (SAMPLES / name).read_text()
    return text[: text.index(until)] if until else text


@pytest.fixture
def one(read):
    def only(text, **hints):
        (reading,) = read(text, **hints)
        assert {m.metric for m in reading.records[1:]} <= set(all_metrics())
        return reading

    return only


def results(reading, metric):
    return [m for m in reading.records[1:] if m.metric == metric]


def found(reading, metric):
    return [m.outcome or m.text or m.value for m in results(reading, metric)]


@pytest.mark.parametrize("separator", ["", "$ next\n"])
def test_a_pasted_log_gives_each_tool_as_if_alone(read, one, separator):
    together = read(separator.join(map(sample, TEXT_SAMPLES)))
    assert [r.format for r in together] == [name.split("/")[0] for name in TEXT_SAMPLES]
    assert [r.summary for r in together] == [one(sample(name)).summary for name in TEXT_SAMPLES]


@pytest.mark.parametrize("name", [*TEXT_SAMPLES, "dcgm-diag/v4.json", "nvidia-smi/query.xml"])
def test_interleaved_hosts_are_kept_apart(one, name):
    lines = sample(name).splitlines()
    both = one("".join(f"gpu-00{n}: {line}\n" for line in lines for n in (1, 2)))
    alone = one(sample(name), node="gpu-002")
    assert both.records[0].nodes == 2
    assert [(m.metric, m.value, m.outcome) for m in both.records[1:] if m.node == "gpu-002"] == [
        (m.metric, m.value, m.outcome) for m in alone.records[1:] if m.node == "gpu-002"
    ]


@pytest.mark.parametrize(
    ("name", "until", "metric", "outcome"),
    [
        ("perftest/write-bw.log", " 32768", "perftest.run", FAILED),
        ("iperf3/tcp.txt", "[SUM]   0.00-10.00  sec  48.9", "iperf3.run", FAILED),
        ("iperf3/udp.json", '"intervals"', "iperf3.run", UNKNOWN),
        ("ibstat/ibstat.txt", "Rate: 10", "ibstat.run", UNKNOWN),
        ("nvidia-smi/table.txt", "| Processes", "nvidia_smi.run", UNKNOWN),
        ("nvidia-smi/query.xml", "<temperature>", "nvidia_smi.run", UNKNOWN),
        ("dcgm-diag/table.txt", "| GPU Memory", "dcgm.run", UNKNOWN),
        ("dcgm-diag/v4.json", '"diagnostic"', "dcgm.run", FAILED),
        ("gpu-burn/two-gpus.log", "100.0%", "gpu_burn.run", FAILED),
        ("nvbandwidth/two-gpus.txt", "memory latency", "nvbandwidth.run", FAILED),
        ("nvbandwidth/two-gpus.json", '"Waived"', "nvbandwidth.run", UNKNOWN),
    ],
)
def test_output_that_stops_early_never_passes(one, name, until, metric, outcome):
    reading = one(sample(name, until))
    assert found(reading, metric) == [outcome]
    assert not reading.complete
    assert reading.warnings


def test_perftest_megabytes_are_binary(one):
    reading = one(sample("perftest/write-bw.log"))
    _, large = results(reading, "perftest.bandwidth_gbit_per_s")
    assert (large.value, large.line) == (pytest.approx(377.48736), 10)
    assert large.labels == {
        "run": 1,
        "operation": "write",
        "device": "mlx5_3",
        "message_bytes": 65536,
    }
    assert reading.complete


def test_perftest_keeps_two_way_figures_apart(one):
    reading = one(sample("perftest/write-bw.log").replace("BW Test", "Bidirectional BW Test"))
    assert len(found(reading, "perftest.bidirectional_gbit_per_s")) == 2
    assert not found(reading, "perftest.bandwidth_gbit_per_s")


@pytest.mark.parametrize("average", ["45000.00", "377.49"])
@pytest.mark.parametrize("quote", ['"', ""])
def test_perftest_json_unit_follows_from_the_message_rate(one, average, quote):
    reading = one(sample("perftest/write-bw.json").replace("45000.00", average).replace('"', quote))
    assert found(reading, "perftest.bandwidth_gbit_per_s") == [pytest.approx(377.49, abs=0.01)]
    assert reading.complete


def test_perftest_latency_is_the_typical_column(one):
    header = "#bytes #iterations t_min[usec] t_max[usec] t_typical[usec] t_avg[usec]"
    reading = one(f" Send Latency Test\n{header}\n 2 1000 1.50 9.00 1.70 1.80\n-----\n")
    assert found(reading, "perftest.latency_us") == [1.7]


def test_iperf3_takes_the_sum_of_streams(one):
    reading = one(sample("iperf3/tcp.txt"))
    (received,) = results(reading, "iperf3.received_gbit_per_s")
    assert (received.value, received.line, received.labels["streams"]) == (41.8, 15, 2)
    assert found(reading, "iperf3.retransmits") == [7]


def test_iperf3_byte_rates_are_binary(one):
    reading = one("[  5]   0.00-10.00  sec  9.77 GBytes  1000 MBytes/sec   receiver\n")
    assert found(reading, "iperf3.received_gbit_per_s") == [pytest.approx(8.388608)]


@pytest.mark.parametrize("streamed", [False, True])
def test_iperf3_udp_loss_is_the_receivers(one, streamed):
    text = sample("iperf3/udp.json")
    if streamed:
        parts = json.loads(text)
        text = "\n".join(json.dumps({"event": e, "data": parts[e]}) for e in ("start", "end"))
    reading = one(text)
    assert found(reading, "iperf3.received_gbit_per_s") == [6]
    assert [(m.value, m.node) for m in results(reading, "iperf3.lost_pct")] == [(25, "gpu-001")]
    assert reading.records[0].tested_on == date(2026, 11, 3)


def test_only_an_infiniband_port_fails_by_being_down(one):
    reading = one(sample("ibstat/ibstat.txt"))
    assert found(reading, "ibstat.port") == [PASSED, FAILED, UNKNOWN]
    assert found(reading, "ibstat.rate_gbit_per_s") == [400]


def test_devinfo_rate_is_lanes_times_speed(one):
    reading = one(sample("ibstat/ibv-devinfo.txt"))
    assert found(reading, "ibstat.rate_gbit_per_s") == [200]
    assert reading.summary["infiniband_ports"] == 0


@pytest.mark.parametrize("name", ["table.txt", "query.txt", "query.xml", "query.csv"])
def test_every_smi_layout_tells_the_same(one, name):
    reading = one(sample(f"nvidia-smi/{name}"))
    expected = {
        "run": PASSED,
        "gpus": 1,
        "driver_version": "570.86.15",
        "model": "NVIDIA H200",
        "memory_mib": 143771,
        "temperature_c": 31,
        "power_limit_w": 700,
        "uncorrectable_errors": 2,
        "ecc": PASSED,
        "mig_mode": "Disabled",
    }
    assert {key: found(reading, f"nvidia_smi.{key}")[0] for key in expected} == expected
    assert found(reading, "nvidia_smi.row_remap") == ([FAILED] if name == "query.txt" else [])
    assert reading.records[0].tested_on == date(2026, 11, 3)
    assert "1650000000017" not in repr(reading)


def test_a_gpu_that_gives_no_reading_fails(one):
    reading = one(sample("nvidia-smi/table.txt").replace(" 31C", "ERR!"))
    assert found(reading, "nvidia_smi.responding") == [FAILED]
    assert not found(reading, "nvidia_smi.temperature_c")
    lost = one("Unable to determine the device handle for GPU0000:18:00.0: Unknown Error\n")
    assert found(lost, "nvidia_smi.run") == [FAILED]


def test_xml_entities_are_never_expanded(one, tmp_path):
    (tmp_path / "private").write_text("not for results")
    entity = f'[<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]'
    text = sample("nvidia-smi/query.xml").replace('SYSTEM "nvsmi_device_v12.dtd"', entity)
    reading = one(text.replace("NVIDIA H200", "&x;"))
    assert "not for results" not in repr(reading)
    assert not reading.complete


def dcgm_verdicts(reading):
    tests = results(reading, "dcgm.test")
    return {(m.labels["test"], m.labels.get("gpu")): m.outcome for m in tests}


def test_dcgm_names_the_gpu_that_failed(one):
    reading = one(sample("dcgm-diag/table.txt"))
    assert dcgm_verdicts(reading) == {
        ("inforom", None): PASSED,
        ("memory", None): FAILED,
        ("memory", 0): PASSED,
        ("memory", 1): FAILED,
        ("memory", 2): PASSED,
        ("targeted_power", None): UNKNOWN,
    }
    assert results(reading, "dcgm.run")[0].labels["level"] == 2


def test_a_dcgm_test_can_fail_while_every_gpu_passes(one):
    verdicts = dcgm_verdicts(one(sample("dcgm-diag/v4.json")))
    assert [verdicts["pcie", gpu] for gpu in (None, 0, 1)] == [FAILED, PASSED, PASSED]


def test_a_diagnostic_that_could_not_run_fails(one):
    reading = one('{"DCGM Diagnostic": {"runtime_error": "No GPUs"}}')
    assert found(reading, "dcgm.run") == [FAILED]


def test_gpu_burn_gives_length_and_figures_by_gpu(one):
    reading = one(sample("gpu-burn/two-gpus.log"))
    assert found(reading, "gpu_burn.duration_s") == [600]
    assert found(reading, "gpu_burn.gflops") == [50900, 49800]
    assert found(reading, "gpu_burn.max_temperature_c") == [72, 78]
    assert reading.complete


@pytest.mark.parametrize(
    ("old", "new", "seconds"), [("100.0%", "75.0%", 450), ("Burning for 600 seconds.", "", 300)]
)
def test_gpu_burn_counts_only_the_time_it_was_seen_to_run(one, old, new, seconds):
    reading = one(sample("gpu-burn/two-gpus.log").replace(old, new))
    assert found(reading, "gpu_burn.duration_s") == [seconds]


@pytest.mark.parametrize(
    "changes",
    [
        {"8800 (50000": "0 (0", "17600 (49800": "0 (0"},
        {"for 600 seconds": "for 28800 seconds", "17600": "8800"},
        {"0 - 0   temps: 71": "0 - 12  (WARNING!)  temps: 71"},
        {"0 - 0   temps: 72": "0 - 0  (DIED!)  temps: 72"},
    ],
)
def test_gpu_burn_ok_is_not_taken_on_trust(one, changes):
    text = sample("gpu-burn/two-gpus.log")
    for old, new in changes.items():
        text = text.replace(old, new)
    assert found(one(text), "gpu_burn.gpu") == [PASSED, FAILED]


def test_a_retry_does_not_hide_a_burn_that_hung(one):
    reading = one(sample("gpu-burn/two-gpus.log", "Tested") + sample("gpu-burn/two-gpus.log"))
    assert found(reading, "gpu_burn.run") == [FAILED, PASSED]


def test_nvbandwidth_gives_cells_and_not_sums(one):
    reading = one(sample("nvbandwidth/two-gpus.txt"))
    cells = results(reading, "nvbandwidth.device_to_device_gb_per_s")
    assert [(m.labels["row"], m.labels["column"], m.value) for m in cells] == [
        (0, 1, 390),
        (1, 0, 120),
    ]
    assert found(reading, "nvbandwidth.latency_ns") == [700, 710]


def test_a_waived_nvbandwidth_test_is_no_error(one):
    reading = one(sample("nvbandwidth/two-gpus.json"))
    assert found(reading, "nvbandwidth.host_to_device_gb_per_s") == [55.1, 27.4]
    assert [(m.outcome, m.node) for m in results(reading, "nvbandwidth.run")] == [
        (PASSED, "gpu-001")
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (", ", ";"),
        (", ", "\t"),
        ("name", '"Name"'),
        ("\n", ",\n"),
        ("\n", "\n" + "-," * 10 + "-\n"),
    ],
)
def test_a_query_saved_from_a_spreadsheet_reads_the_same(one, old, new):
    text = sample("nvidia-smi/query.csv")
    assert one(text.replace(old, new)).summary == one(text).summary


@pytest.mark.parametrize("name", ["dcgm-diag/v4.json", "iperf3/udp.json"])
def test_the_order_of_json_keys_changes_nothing(one, name):
    backwards = dict(reversed(json.loads(sample(name)).items()))
    assert one(json.dumps(backwards)).summary == one(sample(name)).summary
