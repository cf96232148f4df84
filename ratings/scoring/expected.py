"""The bandwidth and speed that healthy hardware should reach."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, log
from typing import Annotated, Literal

from pydantic import Field

from clustervet.i18n.messages import Message, msg
from clustervet.schema import Name, Percent, PositiveCount, PositiveQuantity, Text, Typed
from ratings.hardware.geometry import geometry_of, gpus_per_node, is_nvl72
from ratings.hardware.gpus import gpu_variant
from ratings.records import ClusterSpec

Reference = Literal[
    "port_gbit_per_s", "host_link_gb_per_s", "matmul_tflops", "matmul_mfu_pct", "node_gpus"
]


@dataclass(frozen=True, kw_only=True)
class DomainBandwidth(Typed):
    """All-reduce bus bandwidth inside one HGX node or one NVL72 rack."""

    gpus: tuple[Name, ...]
    gb_per_s: PositiveQuantity
    #: Inside one tray of a rack.
    tray_gb_per_s: PositiveQuantity | None = None
    source: Text


@dataclass(frozen=True, kw_only=True)
class RackBandwidth(Typed):
    """Bus bandwidth across NVL72 racks, which no line rate predicts."""

    gpus: tuple[Name, ...]
    collective: Name
    #: Pairs of racks and GB/s, smallest first.
    measured: Annotated[tuple[tuple[PositiveCount, PositiveQuantity], ...], Field(min_length=1)]
    #: The network speed per GPU that they were measured at. A slower one scales them down.
    gbit_per_gpu: PositiveQuantity
    source: Text

    def at(self, racks: int) -> float:
        """On a straight line between the logarithms, and level beyond the ends."""
        for (few, more), (many, less) in pairwise(self.measured):
            if few < racks <= many:
                return float(more * (less / more) ** (log(racks / few) / log(many / few)))
        return self.measured[0 if racks <= self.measured[0][0] else -1][1]


@dataclass(frozen=True, kw_only=True)
class GpuSpeed(Typed):
    """One GPU's dense BF16 speed, rated and as measured, and its link to the host."""

    gpus: tuple[Name, ...]
    peak_tflops: PositiveQuantity
    matmul_tflops: PositiveQuantity
    host_link_gb_per_s: PositiveQuantity | None = None
    source: Text


@dataclass(frozen=True, kw_only=True)
class ExpectedPerformance(Typed):
    """What healthy hardware reaches. It is part of the method, since it decides tiers."""

    #: The share of the network's line rate that a collective should reach.
    fabric_percent: Percent
    fabric_source: Text
    domains: tuple[DomainBandwidth, ...]
    racks: tuple[RackBandwidth, ...] = ()
    speeds: tuple[GpuSpeed, ...] = ()
    #: A faster network may give each GPU several ports, so no port is held to more than this.
    max_port_gbit_per_s: PositiveQuantity | None = None


@dataclass(frozen=True)
class Expectation:
    """`gb_per_s` is None where nothing can be expected, and `reason` then says why."""

    gb_per_s: float | None
    reason: Message


def expected_busbw(
    expected: ExpectedPerformance, cluster: ClusterSpec, collective: str, nodes: int
) -> Expectation:
    """Bus bandwidth at large messages, for a run that uses every GPU of `nodes` nodes."""
    gpu = gpu_variant(cluster.gpu_model or "")
    if gpu is None:
        return Expectation(None, _NO_VARIANT)
    domain = next((row for row in expected.domains if gpu.id in row.gpus), None)
    if nodes <= geometry_of(cluster).domain_nodes:
        if domain is None or collective != "all_reduce":
            return Expectation(None, _NO_REFERENCE)
        reason = msg("expected.domain", "Reference figure: {source}.", source=domain.source)
        return Expectation((nodes == 1 and domain.tray_gb_per_s) or domain.gb_per_s, reason)
    if cluster.fabric_gbit_per_gpu is None:
        return Expectation(None, _NO_LINE_RATE)
    if is_nvl72(cluster):
        rows = (
            row for row in expected.racks if gpu.id in row.gpus and row.collective == collective
        )
        if (row := next(rows, None)) is None:
            return Expectation(None, _NO_REFERENCE)
        racks = ceil(nodes / geometry_of(cluster).domain_nodes)
        reason = msg("expected.domain", "Reference figure: {source}.", source=row.source)
        return Expectation(
            row.at(racks) * min(cluster.fabric_gbit_per_gpu / row.gbit_per_gpu, 1), reason
        )
    per_node = gpus_per_node(cluster)
    per_gpu = cluster.fabric_gbit_per_gpu / 8 * expected.fabric_percent / 100
    if collective == "alltoall":
        # Each GPU has only its own link, but traffic to its node's other GPUs stays inside.
        ranks = nodes * per_node
        figure = per_gpu * (ranks - 1) / (ranks - per_node)
    elif collective in ("all_reduce", "all_gather", "reduce_scatter"):
        figure = per_gpu * per_node
    else:
        return Expectation(None, _NO_REFERENCE)
    reason = msg(
        "expected.fabric",
        "Derived from {percent:g}% of {gbit:,} Gbit/s per GPU ({source}).",
        percent=expected.fabric_percent,
        gbit=cluster.fabric_gbit_per_gpu,
        source=expected.fabric_source,
    )
    # Two nodes exchange so little that they can outrun the links inside one.
    return Expectation(min(figure, domain.gb_per_s) if domain and nodes > 2 else figure, reason)


def reference_figure(
    expected: ExpectedPerformance, cluster: ClusterSpec, reference: Reference
) -> tuple[float | None, Message]:
    """The figure and where it comes from, or None and why there is none."""
    if reference == "node_gpus":
        return gpus_per_node(cluster), msg("expected.node_gpus", "Those are the GPUs of one node.")
    if reference == "port_gbit_per_s":
        if (stated := cluster.fabric_gbit_per_gpu) is None:
            return None, _NO_LINE_RATE
        return min(stated, expected.max_port_gbit_per_s or stated), _FROM_LINE_RATE
    gpu = gpu_variant(cluster.gpu_model or "")
    if gpu is None:
        return None, _NO_VARIANT
    row = next((row for row in expected.speeds if gpu.id in row.gpus), None)
    if row is None:
        return None, _NO_REFERENCE
    if reference == "host_link_gb_per_s":
        return row.host_link_gb_per_s, _FROM_PCIE if row.host_link_gb_per_s else _NO_REFERENCE
    scale = 100 / row.peak_tflops if reference == "matmul_mfu_pct" else 1
    reason = msg("expected.domain", "Reference figure: {source}.", source=row.source)
    return row.matmul_tflops * scale, reason


_FROM_LINE_RATE = msg("expected.port", "Derived from the cluster's network speed per GPU.")


_FROM_PCIE = msg("expected.pcie", "Derived from the nominal speed of the GPU's PCIe link.")


_NO_VARIANT = msg(
    "expected.no_variant", "The cluster's GPU variant, such as H100 SXM, is not stated or known."
)


_NO_REFERENCE = msg(
    "expected.no_reference", "The method has no reference figure for this test on this hardware."
)


_NO_LINE_RATE = msg("expected.no_line_rate", "The cluster's network speed per GPU is not stated.")
