from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    # vLLM, SGLang and InferenceMAX. Labels, where stated: model, framework, precision, gpu_model,
    # concurrency, request_rate, input_tokens, output_tokens, run.
    "serving.output_tok_per_s": Metric(
        msg("metric.serving_output", "Serving output throughput"), "tokens/s"
    ),
    "serving.total_tok_per_s_per_gpu": Metric(
        msg("metric.serving_per_gpu", "Serving throughput per GPU, with prompts"), "tokens/s"
    ),
    "serving.median_ttft_ms": Metric(msg("metric.ttft", "Time to first token, median"), "ms"),
    "serving.p99_ttft_ms": Metric(
        msg("metric.ttft_p99", "Time to first token, 99th percentile"), "ms"
    ),
    "serving.median_tpot_ms": Metric(msg("metric.tpot", "Time per output token, median"), "ms"),
    "serving.p99_tpot_ms": Metric(
        msg("metric.tpot_p99", "Time per output token, 99th percentile"), "ms"
    ),
    "serving.failed_requests_pct": Metric(msg("metric.serving_failed", "Failed requests"), "%"),
    "serving.duration_s": Metric(msg("metric.serving_duration", "Length of the serving test"), "s"),
    # Failed if no request succeeded or over 1% were lost; a warning if fewer were lost.
    "serving.run": Metric(msg("metric.serving_run", "Serving test run")),
    # The time is given only for a run that reached its target.
    # Labels: benchmark, global_batch_size, run.
    "mlperf_training.time_to_train_s": Metric(
        msg("metric.mlperf_time", "MLPerf time to train"), "s"
    ),
    "mlperf_training.run": Metric(msg("metric.mlperf_training_run", "MLPerf training run")),
    # The figures are given only for a valid run. Labels: scenario, run.
    "mlperf_inference.samples_per_s": Metric(
        msg("metric.mlperf_samples", "MLPerf inference samples"), "samples/s"
    ),
    "mlperf_inference.tokens_per_s": Metric(
        msg("metric.mlperf_tokens", "MLPerf inference tokens"), "tokens/s"
    ),
    "mlperf_inference.p99_latency_ms": Metric(
        msg("metric.mlperf_p99", "MLPerf inference latency, 99th percentile"), "ms"
    ),
    "mlperf_inference.run": Metric(msg("metric.mlperf_inference_run", "MLPerf inference run")),
    # Medians of the logged steps. Labels: framework (torchtitan or megatron), steps, gpus, run.
    "training.mfu_pct": Metric(msg("metric.mfu", "Model FLOPS utilisation"), "%"),
    "training.tflops_per_gpu": Metric(msg("metric.tflops", "Training speed per GPU"), "TFLOPS"),
    "training.tokens_per_s_per_gpu": Metric(
        msg("metric.training_tokens", "Training throughput per GPU"), "tokens/s"
    ),
    "training.step_time_ms": Metric(msg("metric.step_time", "Training step time"), "ms"),
    # From the first logged step to the last.
    "training.duration_s": Metric(msg("metric.training_duration", "Length of training"), "s"),
    "training.run": Metric(msg("metric.training_run", "Training run")),
}
