"""The qualities of an invented cluster, from which its evidence is written."""

from dataclasses import dataclass
from datetime import date
from random import Random
from typing import Literal

from ratings.records import ClusterSpec

#: What an audit can find wrong. Without any, every check passes that cmax can settle.
Flaw = Literal[
    "old-driver",
    "old-runtimes",
    "escapable-toolkit",
    "exposed-bmc",
    "pending-reboot",
    "no-health-checks",
    "no-monitoring",
    "no-topology",
    "no-profiling",
    "no-sign-on",
    "pcie-acs",
]


@dataclass(frozen=True)
class Device:
    """A GPU as the tools print it, and its all-reduce bus bandwidth over the scale-up links."""

    name: str
    short_name: str
    memory_mb: int
    link_busbw_gb_per_s: float
    #: Dense BF16, roughly as the maker gives it.
    peak_tflops: float
    power_limit_w: int

    @property
    def amd(self) -> bool:
        return self.name.startswith("AMD")


_DEVICES = {
    "h100-sxm": Device("NVIDIA H100 80GB HBM3", "H100", 81559, 478, 989, 700),
    "h200-sxm": Device("NVIDIA H200", "H200", 143771, 478, 989, 700),
    "b200": Device("NVIDIA B200", "B200", 183359, 830, 2250, 1000),
    "b300": Device("NVIDIA B300 SXM6 AC", "B300", 275040, 830, 2250, 1100),
    "gb200": Device("NVIDIA GB200", "GB200", 189471, 840, 2500, 1200),
    "gb300": Device("NVIDIA GB300", "GB300", 284208, 840, 2500, 1400),
    "mi300x": Device("AMD Instinct MI300X", "MI300X", 196592, 318, 1300, 750),
    "mi355x": Device("AMD Instinct MI355X", "MI355X", 294896, 365, 2500, 1400),
}
BUSES = ("19", "3b", "4c", "5d", "9b", "bb", "cb", "db")


@dataclass(frozen=True, kw_only=True)
class Operations:
    """How often nodes fail, and the mean times of the response."""

    gpu_mtbf_hours: float
    detect_minutes: float
    #: From detection until the scheduler stops using the node.
    isolate_minutes: float
    #: From isolation until a working node is back.
    repair_hours: float
    provider_detects_percent: float = 100
    #: Up to the end of the trial, a few days after the tests.
    watched_days: int = 183
    watched_nodes: int = 64
    injected_faults: int = 4
    #: For how many of the last watched days there are also a kernel log and Slurm's events.
    logged_days: int = 0


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What a thorough trial adds to the audit and the benchmarks."""

    burn_in_hours: int = 8
    #: One GPU miscalculates during the burn-in, and fails its diagnostics.
    faulty_gpu: bool = False
    mfu_percent: float = 42
    #: From shared storage; the other start-up times follow from it.
    import_torch_s: float = 1.6
    job_resumes: bool = True
    enforces_network_policy: bool = True


@dataclass(frozen=True)
class Document:
    name: str
    title: str
    lines: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """A quality left as None leaves its evidence unwritten."""

    provider: str
    #: Starts each host name, and seeds the scatter in the results.
    slug: str
    cluster: ClusterSpec
    tested_on: date
    tested_nodes: int = 8
    examined_nodes: int = 4
    flaws: tuple[Flaw, ...] | None = ()
    #: Collective bandwidth as a share of what healthy hardware reaches.
    bandwidth_percent: float | None = 100
    #: One client's sequential reads; the other storage results follow from it.
    storage_mib_per_s: float | None = 10_000
    operations: Operations | None = None
    trial: Trial | None = None
    documents: tuple[Document, ...] = ()

    @property
    def device(self) -> Device:
        model = (self.cluster.gpu_model or "").lower().replace(" ", "-").removesuffix("-nvl72")
        return _DEVICES.get(f"{model}-sxm") or _DEVICES[model]

    @property
    def examined_hosts(self) -> list[str]:
        """The nodes on which the tools for a single node ran."""
        return [self.host(index) for index in range(min(self.tested_nodes, self.examined_nodes))]

    def host(self, index: int) -> str:
        return f"{self.slug}-{index + 1:03}"

    def chance(self, purpose: str) -> Random:
        """Call only `random()` on it: Python keeps that sequence the same in every version."""
        return Random(f"{self.slug} {purpose}")


def scatter(chance: Random, value: float, percent: float) -> float:
    return value * (1 + (2 * chance.random() - 1) * percent / 100)
