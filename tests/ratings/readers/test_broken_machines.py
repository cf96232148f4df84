"""Output of broken machines is never read as healthy, nor that of healthy ones as broken."""

from datetime import UTC, date, datetime

import pytest

from clustervet.intake import document
from ratings.readers.drain_reasons import removal_kind
from ratings.records import Incident, Measurement, Window

MONTHS = {
    "timezone": "UTC",
    "nodes": 16,
    "watched_from": date(2026, 6, 1),
    "watched_to": date(2026, 12, 1),
}
JOB = "w: (g=0): rw=write, bs=(R) 1024KiB-1024KiB, (W) 1024KiB-1024KiB, ioengine={}, iodepth=1\n"
REPORT = (
    "w: (groupid=0, jobs=1): err= 0: pid={}: Mon Nov  2 08:00:00 2026\n"
    "  {}: IOPS=100, BW=100MiB/s (105MB/s)(6000MiB/60000msec)\nRun status group 0 (all jobs):\n"
)


def of(reading, kind):
    return [record for record in reading.records if isinstance(record, kind)]


def outcomes(reading, metric):
    return [each.outcome for each in of(reading, Measurement) if each.metric == metric]


def kernel(*messages, day="2026-11-03"):
    return "".join(f"{day}T08:00:00+0000 wren-1 kernel: {text}\n" for text in messages)


def tagged(host, text):
    return "".join(f"{host}: {line}\n" for line in text.split("\n")[:-1])


@pytest.mark.parametrize(
    ("message", "faults"),
    [
        ("amdgpu 0000:1b:00.0: amdgpu: 2 uncorrectable hardware errors detected in umc block", 1),
        ("amdgpu 0000:1b:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block", 0),
        ("[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring sdma0 timeout, signaled seq=4", 1),
        ("amdgpu 0000:1b:00.0: amdgpu: [gfxhub0] retry page fault (src_id:0 ring:0)", 0),
        ("NVRM: Check failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062)", 1),
        (
            "NVRM: Xid (PCI:0000:1b:00): 154, GPU recovery action changed from 0x0 (None) "
            "to 0x1 (GPU Reset Required)",
            1,
        ),
        ("NVRM: Xid (PCI:0000:1b:00): 146, TLW_RX Fatal XC1 i0 Link 02", 1),
        ("NVRM: Xid (PCI:0000:1b:00): 146, TLW_RX Nonfatal XC0 i0 Link 02", 0),
        ("NVRM: Xid (PCI:0000:1b:00): 121, corrected", 0),
        ("NVRM: Xid (PCI:0000:1b:00): 137, pid=7, name=python", 0),
        ("pcieport 0000:17:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Link", 1),
        ("pcieport 0000:17:00.0: AER: Corrected error received: 0000:17:00.0", 0),
        ("EDAC MC0: 1 UE memory read error on DIMM_A1", 1),
        ("EDAC MC0: 1 CE memory read error on DIMM_A1", 0),
        ("Kernel panic - not syncing: Fatal exception", 1),
    ],
)
def test_kernel_faults(read, measured, message, faults):
    (log,) = read(kernel(message))
    assert [each.value for each in measured(log, "kernel.faults")] == [faults]


def test_dmesg_for_humans_is_dated_by_its_last_minute(read):
    text = "[Nov 3 08:14] eth0: up\n[  +3.000100] NVRM: Xid (PCI:0000:1b:00): 79, lost\n"
    (fault,) = of(read(text, node="n1", year=2026, timezone="UTC")[0], Incident)
    assert fault.occurred_at == datetime(2026, 11, 3, 8, 14, tzinfo=UTC)


def test_a_bug_reports_copies_of_the_log_count_once(read):
    xid = "NVRM: Xid (PCI:0000:1b:00): 48, DBE\n"
    both = f"Nov  3 08:00:00 wren-1 kernel: [ 90.000001] {xid}" * 2
    text = f"  /var/log/kern.log:\n{both}  journalctl -b -0:\n{both}  dmesg:\n[ 90.000001] {xid}"
    assert read(text)[0].summary["xid_lines"] == 2


@pytest.mark.parametrize(
    ("text", "days", "nodes"),
    [
        (
            kernel("Linux version 6.8", day="2026-11-21") + kernel("eth0: up", day="2026-11-30"),
            9,
            1,
        ),
        (kernel("eth0: up", day="2026-06-01") + kernel("eth0: up", day="2026-06-11"), 10, 16),
        (kernel("eth0: up", day="2026-06-01") + kernel("eth0: up", day="2026-11-30"), 183, 16),
        ("[2026-11-28T00:00:00] sched: Allocate JobId=1\n[2026-11-30T12:00:00] sched: x\n", 3, 16),
        (
            "JobID|State|Start|End|NodeList\n7|COMPLETED|2026-11-29T00:00:00|2026-11-30T09:00:00|n1\n",
            2,
            16,
        ),
        ("[    1.000000] Linux version 6.8\n[    2.000000] eth0: up\n", None, None),
        (
            "$ sacctmgr -P show event\nCluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n",
            None,
            None,
        ),
    ],
)
def test_a_log_vouches_only_for_what_it_watched(read, text, days, nodes):
    found = [((w.end - w.start).days, w.nodes) for w in of(read(text, **MONTHS)[0], Window)]
    assert found == ([(days, nodes)] if days else [])


def test_every_part_of_a_long_log_is_read(read, sample, monkeypatch):
    monkeypatch.setattr(document, "MAX_HELD_BYTES", 1_000_000)
    filler = "".join(kernel(f"eth0: renamed from veth{n:x}") for n in range(20_000))
    burn = "Burning for 60 seconds.\nTested 1 GPUs:\n" + "\n" * 3 + "\tGPU 0: FAULTY\n"
    late = kernel("NVRM: Xid (PCI:0000:1b:00): 79, lost")
    log, burnt = read(filler + tagged("wren-2", burn * 2) + filler + late)
    assert (log.summary["xid_codes"], burnt.summary["faulty_gpus"]) == ([79], 2)
    chatter = "".join(f"n1:7:7 [0] NCCL INFO Channel {n:02}/0 via P2P\n" for n in range(30_000))
    run = sample("nccl-tests/all-reduce.log")
    assert read(chatter + run)[0].summary == read(run)[0].summary


@pytest.mark.parametrize(
    "name", ["ibstat/ibstatus.txt", "nvlink/two-gpus.txt", "amd-smi/metric.txt"]
)
@pytest.mark.parametrize(
    "trouble",
    ["wren-2: bash: line 1: tool: command not found\n", "pdsh@login: wren-2: command timeout\n"],
)
def test_a_node_that_could_not_run_the_tool_has_failed(read, sample, name, trouble):
    (found,) = read(tagged("wren-1", sample(name)) + trouble, watched_nodes="wren-[1-3]")
    runs = {e.node: e.outcome for e in of(found, Measurement) if e.metric.endswith(".run")}
    assert (runs, found.complete) == ({"wren-1": "passed", "wren-2": "failed"}, False)
    assert "gave no result (1 in all): wren-3" in str(found.warnings[1])


def test_progress_records_keep_the_tag_of_their_line(read):
    step = "\r{}.0%  proc'd: {} (900 Gflop/s)   errors: 0   temps: 60 C "
    steps = "".join(step.format(n, n) for n in range(1, 101))
    burn = f"Burning for 60 seconds.\n{steps}\nTested 1 GPUs:\n\tGPU 0: OK\n"
    (found,) = read(tagged("wren-1", burn) + tagged("wren-2", burn))
    assert outcomes(found, "gpu_burn.run") == ["passed", "passed"]


@pytest.mark.parametrize(
    ("reason", "planned"),
    [
        *[
            (text, False)
            for text in (
                "fan died, swap scheduled",
                "port 3 down, ticket updated",
                "loose patch cable",
                "too hot, powered down",
                "NHC: maintenance ticket 9",
                "디스크 장애, 점검 예정",
            )
        ],
        *[
            (text, True)
            for text in (
                "planned maintenance, ticket 9",
                "ops: kernel update",
                "scaling down",
                "정기 점검",
            )
        ],
    ],
)
def test_one_word_does_not_make_a_fault_planned(reason, planned):
    assert (removal_kind(reason, "DRAIN") == "planned") is planned


def test_slurm_takes_nodes_out_without_naming_a_state(read):
    text = (
        "[2026-11-03T01:00:00] validate_node_specs: Node n1 unexpectedly rebooted boot_time=1\n"
        "[2026-11-03T02:00:00] update_node: node n2 reason set to: health check failed\n"
        "[2026-11-03T03:00:00] update_node: node n2 reason set to: ticket 9\n"
    )
    assert read(text, timezone="UTC")[0].summary["out_events"] == 2


@pytest.mark.parametrize(
    ("reason", "message", "faults"),
    [
        ("GpuLinkHasIssues", "", 1),
        ("GpuLinkHasNoIssues", "", 0),
        ("NodeHasNoDiskPressure", "", 0),
        ("HardwareReady", "XID-79 was seen", 1),
        ("HardwareReady", "XID-121 was seen", 0),
    ],
)
def test_node_agents_report_faults_in_their_own_words(read, reason, message, faults):
    event = (
        '{"kind": "Event", "involvedObject": {"kind": "Node", "name": "n1"}, "reason": "%s",'
        ' "message": "%s", "lastTimestamp": "2026-11-03T08:00:00Z"}'
    )
    assert len(of(read(event % (reason, message))[0], Incident)) == faults


@pytest.mark.parametrize(
    ("column", "value", "outcome"),
    [
        ("gpu_recovery_action", "Reset", "failed"),
        ("gpu_recovery_action", "None", "passed"),
        ("fabric.state", "In Progress", "failed"),
        ("fabric.status", "Success", "passed"),
        ("clocks_throttle_reasons.hw_slowdown", "Active", "failed"),
        ("clocks_event_reasons.hw_slowdown", "Not Active", "passed"),
        ("retired_pages.pending", "Yes", "failed"),
    ],
)
def test_a_gpu_that_answers_may_still_be_unfit(read, column, value, outcome):
    (found,) = read(f"index, driver_version, {column}\n0, 580.1.1, {value}\n")
    assert outcomes(found, "nvidia_smi.fit") == [outcome]


@pytest.mark.parametrize(
    ("text", "outcome", "rates"),
    [
        (JOB.format("libaio") + REPORT.format(1, "mixed"), "passed", [100]),
        (JOB.format("null") + REPORT.format(1, "write"), "unknown", []),
        (
            JOB.format("sync") + "fio: terminating on signal 2\n" + REPORT.format(1, "write"),
            "unknown",
            [],
        ),
        (
            JOB.format("sync") + "fio: pid=2, got signal=9\n" + REPORT.format(1, "write"),
            "failed",
            [100],
        ),
        (
            "".join(f"<{h}> {JOB.format('sync')}" for h in "ab")
            + "".join(f"<{h}> \n{REPORT.format(1, 'write')}" for h in "ab"),
            "passed",
            [200],
        ),
    ],
)
def test_fio_runs(read, measured, text, outcome, rates):
    (found,) = read(text)
    assert outcomes(found, "fio.run") == [outcome]
    assert [each.value for each in measured(found, "fio.write_mib_per_s")] == rates


@pytest.mark.parametrize(
    ("text", "metric", "outcome"),
    [
        ("Failed to initialize NVML: Unknown Error\n", "nvidia_smi.run", "failed"),
        ("Process 1: FAILED in mdtest_stat, unable to stat file\n", "mdtest.run", "failed"),
        (
            "== ROCm System Management Interface ==\n== Concise Info ==\n"
            "0    N/A   N/A     None  None  0%  unknown  0%   0%\n",
            "amd_smi.run",
            "failed",
        ),
        (
            "| AMD-SMI 26.2.2 |\n"
            "| 0000:03:00.0  AMD Instinct MI300X | 1 %  50 °C   2   144/750 W |\n",
            "amd_smi.gpu",
            "failed",
        ),
        ("No IB devices found\n", "ibstat.run", "failed"),
        ("Burning for 10 secs\nNo CUDA devices\n", "gpu_burn.run", "failed"),
        ("nThread 1 nGpus 1\nn1: Test CUDA failure common.cu:1 'x'\n", "nccl.run", "failed"),
        ("Error: Diagnostic could not be run while DCGM is paused.\n", "dcgm.run", "failed"),
        (
            "ERROR:root:Driver not initialized (amdgpu not found in modules)\n",
            "amd_smi.run",
            "failed",
        ),
        ("# TYPE DCGM_FI_DEV_GPU_TEMP gauge\n", "dcgm_exporter.run", "failed"),
        (
            "| Diagnostic | Result |\n| memory | Pass |\n| Warning: GPU1 | low memory |\n+--+--+\n",
            "dcgm.run",
            "warning",
        ),
        (
            "Result is : VALID\n2 ERRORS encountered. See detailed log.\n",
            "mlperf_inference.run",
            "warning",
        ),
        (" iteration 9/ 9 | consumed samples: 1 | grad norm: nan |\n", "training.run", "failed"),
        (
            "Successful requests:  9\nMedian TTFT (ms): 0.00\nP99 TTFT (ms): 80.1\n",
            "serving.run",
            "failed",
        ),
        (
            "MPI Coordinated Test of Parallel I/O\nWARNING: fsync(3) failed\n"
            "Max Write: 9.0 MiB/sec\n",
            "ior.run",
            "failed",
        ),
        (
            "mdtest was launched with 1 total task(s) on 1 node(s)\n"
            "WARNING: unable to stat file x\n"
            "SUMMARY rate: (of 1 iterations)\n File stat : 9.0 9.0 9.0 0.0\n-- finished at\n",
            "mdtest.run",
            "failed",
        ),
    ],
)
def test_runs_that_went_wrong(read, text, metric, outcome):
    assert outcomes(read(text)[0], metric) == [outcome]


def test_copies_of_nccl_tests_that_ran_alone_are_told_apart(read):
    head = "# nThread 1 nGpus 2\n"
    ranks = "".join(
        f"# Rank {n} Group 0 Pid 7 on {host} device {n} [0x1] NVIDIA H100\n"
        for host in "ab"
        for n in (0, 1)
    )
    row = " 1073741824 268435456 float sum -1 4000.0 268.4 268.4 0 4000.0 268.4 268.4 0\n"
    (found,) = read(head * 2 + ranks + row * 2 + "# Out of bounds values : 0 OK\n" * 2)
    runs = [(e.outcome, e.nodes) for e in of(found, Measurement) if e.metric == "nccl.run"]
    assert (runs, "MPI=1" in str(found.warnings[0])) == ([("passed", 1)] * 2, True)


def test_a_quoted_reply_reads_like_the_output(read, sample):
    text = sample("nccl-tests/all-reduce.log")
    assert read("".join(f"> {line}\n" for line in text.splitlines())) == read(text)


def test_a_cell_may_list_nodes(read):
    cells = ("gpu-[01-16]", '"gpu-20, gpu-21"', "node 12")
    rows = "".join(f"{cell},2026-11-03T09:00Z\n" for cell in cells)
    assert read(f"node,occurred_at\n{rows}")[0].summary["nodes"] == 19


@pytest.mark.parametrize(
    ("name", "sound", "broken", "metric"),
    [
        ("nvlink/two-gpus.txt", "Link 3: 26.562 GB/s", "Link 3: <inactive>", "nvlink.gpu"),
        ("amd-smi/metric.txt", "UNCORRECTABLE_COUNT: 0", "UNCORRECTABLE_COUNT: 1", "amd_smi.gpu"),
        (
            "amd-smi/metric.json",
            'uncorrectable_count": 0',
            'uncorrectable_count": 4',
            "amd_smi.gpu",
        ),
        (
            "dcgm-exporter/two-gpus.txt",
            "DEV_GPU_TEMP{",
            "DEV_ECC_DBE_VOL_TOTAL{",
            "dcgm_exporter.gpu",
        ),
    ],
)
def test_one_broken_gpu_among_sound_ones(read, sample, name, sound, broken, metric):
    assert outcomes(read(sample(name))[0], metric) == ["passed", "passed"]
    assert outcomes(read(sample(name).replace(sound, broken, 1))[0], metric) == ["failed", "passed"]


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [((0,), "passed"), ((7,), "warning"), ((7, 7), "passed"), ((7, 8), "failed")],
)
def test_only_a_rise_dates_a_ports_errors(read, sample, counts, outcome):
    text = sample("ib-counters/perfquery.txt")
    readings = (text.replace("Counter:..............0", f"Counter:....{n}") for n in counts)
    assert outcomes(read("$ perfquery\n".join(readings))[0], "ib_counters.port") == [outcome]


@pytest.mark.parametrize(("name", "percent"), [("sinfo.txt", 25), ("scontrol.txt", 100 / 3)])
def test_nodes_out_of_service_leave_out_planned_work(read, sample, measured, name, percent):
    (share,) = measured(read(sample(f"node-state/{name}"))[0], "node_state.out_pct")
    assert share.value == pytest.approx(percent)


def test_the_controllers_lines_in_syslog_take_the_year_that_is_given(read):
    line = "Nov  3 12:00:00 head slurmctld[80]: drain_nodes: node n1 state set to DRAIN\n"
    (fault,) = of(read(line, year=2026, timezone="Asia/Seoul")[0], Incident)
    assert fault.occurred_at == datetime(2026, 11, 3, 3, tzinfo=UTC)


def test_a_node_pasted_with_no_break_spaces_is_not_dropped(read):
    text = "NodeName=n1 Arch=x86_64\n   State=DOWN\n\nNodeName=n2 Arch=x86_64\n   State=IDLE\n"
    (reading,) = read(text.replace(" ", "\xa0", 1))
    assert outcomes(reading, "node_state.node") == ["failed", "passed"]
