import json

import pytest

from ratings.records import Outcome

CONSOLE, LORA = "vllm-bench/console.txt", "mlperf-training/lora.txt"
TITAN, SERVER = "training-log/torchtitan.log", "mlperf-inference/server.txt"


def test_serving_takes_the_mean_throughput_and_not_the_peak(read, sample, measured):
    (reading,) = read(sample(CONSOLE))
    (rate,) = measured(reading, "serving.output_tok_per_s")
    assert (rate.value, rate.line, rate.labels["concurrency"]) == (1024, 6, 32)
    assert (reading.complete, reading.warnings) == (True, ())


@pytest.mark.parametrize(
    ("completed", "outcome"),
    [(1000, Outcome.PASSED), (990, Outcome.WARNING), (989, Outcome.FAILED), (0, Outcome.FAILED)],
)
def test_lost_requests_decide_the_outcome(read, measured, completed, outcome):
    run = {
        "num_prompts": 1000,
        "completed": completed,
        "output_throughput": 5,
        "request_rate": "inf",
    }
    (reading,) = read(json.dumps(run))
    assert measured(reading, "serving.run")[0].outcome is outcome
    assert reading.summary["failed_requests"] == 1000 - completed


def test_older_output_is_held_to_the_requests_that_its_command_asked_for(read, sample, measured):
    block = sample(CONSOLE).replace("Failed requests", "Other")
    (reading,) = read("$ vllm bench serve --num-prompts 400\n" + block + "$ ./again.sh\n" + block)
    assert [m.value for m in measured(reading, "serving.failed_requests_pct")] == [50]
    assert "does not say whether" in str(reading.warnings[-1])


def test_a_cut_json_line_is_reported(read):
    whole = json.dumps({"completed": 5, "failed": 0, "output_throughput": 9.5, "duration": 3})
    (reading,) = read(f"{whole}\n{whole[:-4]}")
    assert (reading.summary["runs"], reading.complete) == (1, False)


def test_inferencemax_latencies_are_in_seconds(read, sample, measured):
    (reading,) = read(sample("vllm-bench/inferencemax.json"))
    latencies = measured(reading, "serving.median_ttft_ms")
    assert [(m.value, m.line) for m in latencies] == [(50, 2), (250, 3)]
    assert (reading.summary["median_tpot_ms"], reading.records[0].gpu_models) == (16, ("H200",))


def test_only_a_successful_mlperf_run_has_a_time_to_train(read, sample, measured):
    log = sample(LORA)
    (reading,) = read(log + log.replace("success", "aborted") + log.rpartition(":::")[0])
    outcomes = [run.outcome for run in measured(reading, "mlperf_training.run")]
    assert outcomes == [Outcome.PASSED, Outcome.FAILED, Outcome.UNKNOWN]
    (time,) = measured(reading, "mlperf_training.time_to_train_s")
    assert (time.value, time.nodes, time.line) == (400.5, 4, 7)
    assert reading.summary["final_eval_accuracy"] == 0.92


def test_mlperf_inference_takes_completed_load_and_plain_latency(read, sample):
    (reading,) = read(sample(SERVER))
    assert reading.summary == {
        "runs": 1,
        "scenario": "Server",
        "valid": True,
        "samples_per_s": 50,
        "tokens_per_s": 15_000,
        "p99_latency_ms": 2500,
    }


def test_an_invalid_inference_run_fails_and_gives_no_figures(read, sample):
    (reading,) = read(sample(SERVER).replace("VALID", "INVALID"))
    assert [(m.metric, m.outcome) for m in reading.records[1:]] == [
        ("mlperf_inference.run", Outcome.FAILED)
    ]


def test_a_step_that_every_rank_prints_counts_once(read, sample, measured):
    lines = sample(TITAN).splitlines(keepends=True)
    (reading,) = read("".join(f"[rank{rank}]:{line}" for line in lines for rank in (0, 1)))
    (mfu,) = measured(reading, "training.mfu_pct")
    assert mfu.value == 35.19
    assert mfu.labels == {"framework": "torchtitan", "steps": 3, "gpus": 32, "run": 1}
    assert measured(reading, "training.duration_s")[0].value == 25
    assert reading.complete


def test_quantised_training_has_no_mfu(read, sample):
    (reading,) = read(sample(TITAN).replace("mfu: ", "mfu: N/A "))
    assert "median_mfu_pct" not in reading.summary
    assert reading.summary["median_tokens_per_s_per_gpu"] == 6000


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("Training completed", "", Outcome.UNKNOWN),
        ("Training completed", "Watchdog caught collective operation timeout", Outcome.FAILED),
        (
            "Training completed",
            "\n$ ./other.py\nTraceback (most recent call last)",
            Outcome.UNKNOWN,
        ),
        ("8.4000", "nan", Outcome.FAILED),
        ("loss:", "", Outcome.FAILED),
    ],
)
def test_how_training_ended(read, sample, measured, old, new, outcome):
    (reading,) = read(sample(TITAN).replace(old, new))
    assert [run.outcome for run in measured(reading, "training.run")] == [outcome]


def test_megatron_run_twice(read, sample, measured):
    log = sample("training-log/megatron.log")
    (reading,) = read(log + log.replace(" 09:", " 11:").replace("420.0", "210.0"))
    assert [m.value for m in measured(reading, "training.tflops_per_gpu")] == [415, 310]
    assert (reading.summary["median_step_time_ms"], reading.complete) == (60_500, True)


@pytest.mark.parametrize(
    ("device", "peak", "kept"),
    [
        ("NVIDIA B200", "3.120e+14", False),
        ("NVIDIA H200", None, False),
        ("NVIDIA B200", "2.250e+15", True),
        ("NVIDIA H100 80GB HBM3", None, True),
        ("NVIDIA A100-SXM4-80GB", "3.120e+14", True),
    ],
)
def test_an_mfu_against_another_gpus_peak_is_unknown(read, sample, measured, device, peak, kept):
    said = f"root - INFO - CUDA capacity: {device} with 79.11GiB memory\n"
    said += f"root - INFO - Peak FLOPS used for computing MFU: {peak}\n" if peak else ""
    (reading,) = read(said + sample(TITAN))
    assert bool(measured(reading, "training.mfu_pct")) == kept
    assert measured(reading, "training.tflops_per_gpu")
