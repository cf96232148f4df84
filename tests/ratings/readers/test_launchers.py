"""One tool on several nodes at once, its lines interleaved and tagged by task."""

import random
from collections import Counter
from pathlib import Path

import pytest

from ratings.records import Measurement

SAMPLES = Path(__file__).parents[1] / "samples"
ON_EACH_NODE = (
    *("amd-smi", "dcgm-diag", "fio", "gpu-burn", "ib-counters", "ibstat", "iperf3"),
    *("mlperf-inference", "nvbandwidth", "nvidia-smi", "nvlink", "perftest", "vllm-bench"),
)
FILES = [path for name in ON_EACH_NODE for path in sorted((SAMPLES / name).iterdir())]
TAGS = {"srun": "{:2}: ", "mpirun": "[1,{}]<stdout>:", "kubectl": "[pod/check-{}/main] "}
QUEUED = "srun: job 7 queued and waiting for resources\n"


def launched(outputs, tag="{}: "):
    waiting = [[f"{tag.format(n)}{x}\n" for x in each.splitlines()] for n, each in outputs.items()]
    turns = [lines for lines in waiting for _ in lines]
    random.Random(3).shuffle(turns)
    return "".join(lines.pop(0) for lines in turns)


def results(reading):
    found = (each for each in reading.records if isinstance(each, Measurement))
    return Counter((each.metric, each.value, each.outcome, each.text) for each in found)


@pytest.mark.parametrize("launcher", TAGS)
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_each_task_reads_as_it_would_alone(read, path, launcher):
    text = path.read_text()
    (alone,) = read(text)
    (together,) = read(QUEUED + launched(dict.fromkeys(range(3), text), TAGS[launcher]))
    assert (results(together).keys(), together.complete) == (results(alone).keys(), alone.complete)


def test_a_task_is_not_taken_for_a_node(read, sample, measured):
    (reading,) = read(launched(dict.fromkeys(range(4), sample("gpu-burn/two-gpus.log"))))
    assert [(run.node, run.outcome) for run in measured(reading, "gpu_burn.run")] == [
        ("", "passed")
    ] * 4
    assert reading.records[0].nodes is None


@pytest.mark.parametrize(
    ("complaint", "remark", "failures"),
    [
        ("gpu_burn: command not found", "srun: error: n3: task 2: Exited with exit code 127", 1),
        ("", "srun: error: n3: tasks 2-3: Killed", 2),
        ("Loading cuda/12.8", "", 0),
        ("", "srun: error: n1: task 0: Exited with exit code 1", 0),
    ],
)  # fmt: skip
def test_a_task_that_could_not_run_the_tool_has_failed(
    read, sample, measured, complaint, remark, failures
):
    burn = sample("gpu-burn/two-gpus.log")
    (reading,) = read(launched({0: burn, 1: burn, 2: complaint}) + remark)
    outcomes = [run.outcome for run in measured(reading, "gpu_burn.run")]
    assert outcomes == ["passed"] * 2 + ["failed"] * failures


@pytest.mark.parametrize("tag", ["{}: ", "gpu-{}: "])
def test_one_nodes_fio_report_is_not_taken_for_an_interim_report_of_another(read, measured, tag):
    def report(kib_per_s, second):
        job = f'"jobname": "w", "write": {{"bw": {kib_per_s}, "iops": 9, "runtime": 60000}}'
        return f'{{\n"fio version": "fio-3.33",\n"timestamp": {second},\n"jobs": [{{{job}}}]\n}}'

    outputs = {0: report(1024, 1_790_000_000), 1: report(8192, 1_790_000_001)}
    (reading,) = read(launched(outputs, tag))
    assert sorted(each.value for each in measured(reading, "fio.write_mib_per_s")) == [1, 8]


def test_numbered_lines_are_one_output(read, sample):
    text = sample("dcgm-diag/table.txt")
    listing = "".join(f"{n}: {line}\n" for n, line in enumerate(text.splitlines(), 1))
    assert results(read(listing)[0]) == results(read(text)[0])
