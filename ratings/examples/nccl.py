"""Logs of nccl-tests, or of rccl-tests on AMD."""

from random import Random

from ratings.examples.profile import BUSES, Profile, scatter
from ratings.hardware.geometry import geometry_of, gpus_per_node

COLLECTIVES = ("all_reduce", "all_gather", "reduce_scatter", "alltoall")
_SIZES = tuple(2**power for power in range(25, 35))
#: The share of the cards' line rate that a healthy fabric delivers to a large collective.
_FABRIC_EFFICIENCY = 0.93
_ACROSS_RACKS_GB_PER_S = 790
_HEADINGS = (
    f"#{'out-of-place':>74}{'in-place':>31}",
    "#       size         count      type   redop    root"
    + "     time   algbw   busbw  #wrong" * 2,
    f"#{'(B)':>11}{'(elements)':>14}{'':26}" + "     (us)  (GB/s)  (GB/s)        " * 2,
)


def nccl_log(profile: Profile, collective: str, nodes: int, bandwidth_percent: float) -> str:
    chance = profile.chance(f"{collective} {nodes}")
    ranks = nodes * gpus_per_node(profile.cluster)
    peak = _healthy_busbw(profile, collective, nodes) * bandwidth_percent / 100
    rows = [_row(chance, collective, size, ranks, peak) for size in _SIZES]
    tool = "rccl" if profile.device.amd else "nccl"
    lines = [
        f"# {tool}-tests version 2.17.8 {tool}-headers=22809 {tool}-library=22809",
        f"# Collective test starting: {collective}_perf",
        f"# nThread 1 nGpus 1 minBytes {_SIZES[0]} maxBytes {_SIZES[-1]} step: 2(factor) "
        "warmup iters: 5 iters: 50 agg iters: 1 validation: 1 graph: 0",
        "#",
        "# Using devices",
        *_devices(profile, chance, nodes),
        "#",
        *(heading.rstrip() for heading in _HEADINGS),
        *(text for text, _ in rows),
        "# Out of bounds values : 0 OK",
        f"# Avg bus bandwidth    : {sum(busbw for _, busbw in rows) / len(rows):g}",
        "#",
        f"# Collective test concluded: {collective}_perf",
    ]
    return "\n".join(lines) + "\n"


def _healthy_busbw(profile: Profile, collective: str, nodes: int) -> float:
    cluster = profile.cluster
    linked_nodes = geometry_of(cluster).domain_nodes
    if nodes <= linked_nodes:
        # Only all-reduce gains from reduction inside the switches.
        return profile.device.link_busbw_gb_per_s * (1 if collective == "all_reduce" else 0.78)
    card = (cluster.fabric_gbit_per_gpu or 400) / 8 * _FABRIC_EFFICIENCY
    if collective == "alltoall":
        # Each GPU sends all but its neighbours' share through its own card.
        ranks = nodes * gpus_per_node(cluster)
        return card * (ranks - 1) / (ranks - linked_nodes * gpus_per_node(cluster))
    if linked_nodes > 1:
        return _ACROSS_RACKS_GB_PER_S
    return min(card * linked_nodes * gpus_per_node(cluster), profile.device.link_busbw_gb_per_s)


def _devices(profile: Profile, chance: Random, nodes: int) -> list[str]:
    gpus = gpus_per_node(profile.cluster)
    first_pids = [10_000 + int(chance.random() * 80_000) for _ in range(nodes)]
    return [
        f"#  Rank {node * gpus + gpu:2} Group  0 Pid {pid + gpu:6} on {profile.host(node):>10} "
        f"device {gpu:2} [0000:{BUSES[gpu]}:00] {profile.device.name}"
        for node, pid in enumerate(first_pids)
        for gpu in range(gpus)
    ]


def _row(chance: Random, collective: str, size: int, ranks: int, peak: float) -> tuple[str, float]:
    """The printed row, and the mean bus bandwidth of its two placements."""
    shards = 1 if collective == "all_reduce" else ranks
    count = size // 4 // shards
    size = count * 4 * shards
    factor = (2 if collective == "all_reduce" else 1) * (ranks - 1) / ranks
    redop = "sum" if "reduce" in collective else "none"
    text = f"{size:12}  {count:12}  {'float':>8}  {redop:>6}  {-1:6}"
    total = 0.0
    for wrong in ("0", "N/A" if collective == "alltoall" else "0"):
        exact_us = scatter(chance, 60 + 2 * ranks + size * factor / peak / 1e3, 0.6)
        places = 2 if exact_us < 1e4 else 1 if exact_us < 1e5 else 0
        time_us = round(exact_us, places)
        algbw = size / time_us / 1e3
        text += f"  {time_us:7.{places}f}  {algbw:6.2f}  {algbw * factor:6.2f}  {wrong:>6}"
        total += algbw * factor
    return text, total / 2
