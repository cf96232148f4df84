"""The label `gpu` is the tool's index of a GPU, or its bus address where it prints no index."""

from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    # One for each node.
    "nvidia_smi.run": Metric(msg("metric.smi_run", "GPU listing")),
    "nvidia_smi.gpus": Metric(msg("metric.smi_gpus", "GPUs listed")),
    "nvidia_smi.driver_version": Metric(msg("metric.smi_driver", "GPU driver version")),
    # Labels: gpu. The model and MIG mode are texts.
    "nvidia_smi.model": Metric(msg("metric.smi_model", "GPU model")),
    "nvidia_smi.mig_mode": Metric(msg("metric.smi_mig", "GPU partitioning (MIG)")),
    "nvidia_smi.memory_mib": Metric(msg("metric.smi_memory", "GPU memory"), "MiB"),
    "nvidia_smi.temperature_c": Metric(msg("metric.smi_temperature", "GPU temperature"), "°C"),
    "nvidia_smi.power_limit_w": Metric(msg("metric.smi_power_limit", "GPU power limit"), "W"),
    # Counted since the driver was loaded.
    "nvidia_smi.uncorrectable_errors": Metric(
        msg("metric.smi_uncorrectable", "Uncorrectable GPU memory errors")
    ),
    "nvidia_smi.remapped_rows": Metric(
        msg("metric.smi_remapped", "GPU memory rows remapped after uncorrectable errors")
    ),
    # Labels: gpu. Verdicts, left out where the file does not say. ECC passes when it is on;
    # row_remap fails when a remap is pending or has failed; responding fails for ERR! or lost GPUs.
    "nvidia_smi.ecc": Metric(msg("metric.smi_ecc", "GPU memory error correction")),
    "nvidia_smi.row_remap": Metric(msg("metric.smi_row_remap", "GPU memory row remapping")),
    "nvidia_smi.responding": Metric(msg("metric.smi_responding", "GPU answers its driver")),
    # Labels: run, level (1 to 4, the deepest that the tests which ran belong to). Fails when any
    # test failed or the diagnostic could not run.
    "dcgm.run": Metric(msg("metric.dcgm_run", "GPU diagnostic run")),
    # Labels: run, test (lower case with underscores), gpu (absent for a test's overall verdict).
    # A skipped test is unknown.
    "dcgm.test": Metric(msg("metric.dcgm_test", "GPU diagnostic test")),
    # Labels: run, gpus, seconds (how long it ran, where the file shows it), precision (float,
    # double), tensor_cores (yes, no). Fails for a faulty GPU, a dead worker, no work, or a hang.
    "gpu_burn.run": Metric(msg("metric.burn_run", "GPU burn-in run")),
    "gpu_burn.duration_s": Metric(msg("metric.burn_duration", "GPU burn-in length"), "s"),
    # Labels: those of the run, and gpu. A GPU passes only if it is OK and was seen to do work.
    "gpu_burn.gpu": Metric(msg("metric.burn_gpu", "GPU burn-in verdict")),
    "gpu_burn.gflops": Metric(msg("metric.burn_gflops", "GPU burn-in throughput"), "Gflop/s"),
    "gpu_burn.max_temperature_c": Metric(
        msg("metric.burn_temperature", "Highest GPU temperature in burn-in"), "°C"
    ),
    # Labels: run, test, row, column (as in the printed matrix). The first three are the one-way
    # copy-engine tests; for host copies the column is the GPU.
    "nvbandwidth.host_to_device_gb_per_s": Metric(
        msg("metric.nvb_to_gpu", "Copy bandwidth from host to GPU"), "GB/s"
    ),
    "nvbandwidth.device_to_host_gb_per_s": Metric(
        msg("metric.nvb_to_host", "Copy bandwidth from GPU to host"), "GB/s"
    ),
    "nvbandwidth.device_to_device_gb_per_s": Metric(
        msg("metric.nvb_between_gpus", "Copy bandwidth between GPUs"), "GB/s"
    ),
    "nvbandwidth.other_gb_per_s": Metric(msg("metric.nvb_other", "Other copy bandwidth"), "GB/s"),
    "nvbandwidth.latency_ns": Metric(msg("metric.nvb_latency", "GPU memory access latency"), "ns"),
    # Labels: run.
    "nvbandwidth.run": Metric(msg("metric.nvb_run", "GPU copy test run")),
}
