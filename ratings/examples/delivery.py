"""The acceptance tests of an invented tranche: a result for every pass mark, on every node."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from clustervet.intake.hints import Hints
from ratings.examples.evidence import ExampleFile, example_files
from ratings.examples.nccl import nccl_log
from ratings.examples.profile import Operations, Profile, Trial, scatter
from ratings.hardware.geometry import gpus_per_node, is_nvl72
from ratings.records import ClusterSpec

_PROMPT_RESPONSE = Operations(
    gpu_mtbf_hours=60_000,
    detect_minutes=0.7,
    isolate_minutes=0.3,
    repair_hours=0.3,
    watched_days=0,
    injected_faults=2,
)


def delivered(
    cluster: ClusterSpec,
    *,
    nodes: int,
    tested_on: date,
    slug: str,
    faulty_gpu: bool = False,
    bandwidth_percent: float = 100,
) -> Profile:
    """It passes unless told otherwise. `slug` starts its host names; give each tranche its own."""
    return Profile(
        provider="Example",
        slug=slug,
        cluster=cluster,
        tested_on=tested_on,
        tested_nodes=nodes,
        examined_nodes=nodes,
        flaws=None,
        bandwidth_percent=bandwidth_percent,
        storage_mib_per_s=16_000,
        operations=_PROMPT_RESPONSE,
        trial=Trial(faulty_gpu=faulty_gpu, mfu_percent=43),
    )


def acceptance_files(profile: Profile) -> tuple[ExampleFile, ...]:
    hints = Hints(tested_on=profile.tested_on)
    common = [file for file in example_files(profile) if not file.name.endswith("-1-node.log")]
    own = [ExampleFile(name, text.encode(), hints) for name, text in _other_tests(profile)]
    return (*common, *own)


def _other_tests(profile: Profile) -> Iterator[tuple[str, str]]:
    for host in profile.examined_hosts:
        log = nccl_log(replace(profile, slug=host), "all_reduce", 1, 100)
        yield f"nccl/all_reduce-{host}.log", log.replace(f"{host}-001", host)
    yield "nodes/nvbandwidth.log", _nvbandwidth(profile)
    yield "mdtest.log", _mdtest(profile)
    yield "iperf3.log", _iperf3(profile)
    yield "vllm-bench.log", _serving(profile)


def _nvbandwidth(profile: Profile) -> str:
    chance, gpus = profile.chance("nvbandwidth"), range(gpus_per_node(profile.cluster))
    peak = 200 if is_nvl72(profile.cluster) else 54
    test = "host_to_device_memcpy_ce"

    def lines() -> Iterator[str]:
        speeds = [scatter(chance, peak, 1) for _ in gpus]
        yield "nvbandwidth Version: v0.8"
        yield f"Running {test}."
        yield "memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)"
        yield "  " + "".join(f"{gpu:10}" for gpu in gpus)
        yield " 0" + "".join(f"{speed:10.2f}" for speed in speeds)
        yield f"SUM {test} {sum(speeds):.2f}"

    return "".join(f"{host}: {line}\n" for host in profile.examined_hosts for line in lines())


def _mdtest(profile: Profile) -> str:
    chance, nodes = profile.chance("mdtest"), profile.tested_nodes
    day = f"{profile.tested_on:%m/%d/%Y}"
    rates = {"File creation": 42_000, "File stat": 160_000, "File removal": 38_000}
    rows = "".join(
        f"   {name:22}" + f"{scatter(chance, rate, 5):15.3f}" * 3 + f"{0:15.3f}\n"
        for name, rate in rates.items()
    )
    return (
        f"-- started at {day} 13:20:00 --\n\n"
        f"mdtest-4.0.0 was launched with {16 * nodes} total task(s) on {nodes} node(s)\n\n"
        "SUMMARY rate (in ops/sec): (of 1 iterations)\n"
        f"   {'Operation':22}{'Max':>15}{'Min':>15}{'Mean':>15}{'Std Dev':>15}\n"
        f"{rows}-- finished at {day} 13:24:00 --\n"
    )


def _iperf3(profile: Profile) -> str:
    gbit = scatter(profile.chance("iperf3"), 36, 4)
    total = f"[  5]   0.00-10.00  sec  {gbit * 1e10 / 8 / 2**30:.1f} GBytes  {gbit:.1f} Gbits/sec"
    return (
        f"Connecting to host {profile.host(0)}, port 5201\n"
        "[ ID] Interval           Transfer     Bitrate         Retr\n"
        f"{total}    0             sender\n{total}                  receiver\n\niperf Done.\n"
    )


def _serving(profile: Profile) -> str:
    tokens_per_s = scatter(profile.chance("serving"), 5_200, 4)
    rows = {
        "Successful requests": "20000",
        "Failed requests": "0",
        "Benchmark duration (s)": f"{20_000 * 1024 / tokens_per_s:.2f}",
        "Output token throughput (tok/s)": f"{tokens_per_s:.2f}",
        "Median TTFT (ms)": "88.10",
        "P99 TTFT (ms)": "241.70",
        "Median TPOT (ms)": "11.90",
        "P99 TPOT (ms)": "14.20",
    }
    table = "".join(f"{name + ':':41}{value}\n" for name, value in rows.items())
    return f"{' Serving Benchmark Result ':=^50}\n{table}{'=' * 50}\n"
