"""The output of tools that examine one node, collected from several with pdsh."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, time, timedelta
from uuid import UUID

from ratings.examples.audit import driver_version
from ratings.examples.profile import BUSES, Profile, Trial, scatter
from ratings.hardware.geometry import gpus_per_node

_FAULTY_GPU = 2
_BURN_SUMMARIES = 4
_DIAGNOSTICS = {
    "Deployment": ("software",),
    "Hardware": ("memory", "diagnostic"),
    "Integration": ("pcie",),
    "Stress": ("memory_bandwidth", "targeted_stress", "targeted_power"),
}
_SMI_COLUMNS = (
    "index, name, driver_version, memory.total [MiB], temperature.gpu, power.limit [W], "
    "ecc.mode.current, mig.mode.current, ecc.errors.uncorrected.volatile.total, "
    "remapped_rows.uncorrectable, remapped_rows.pending, remapped_rows.failure"
)


def gpu_burn(profile: Profile, trial: Trial) -> str:
    """Of the tool's many progress records, a few are kept."""
    gpus, seconds = range(gpus_per_node(profile.cluster)), trial.burn_in_hours * 3600
    began = datetime.combine(profile.tested_on, time(0, 30))
    memory = profile.device.memory_mb - 470

    def lines(host: str) -> Iterator[str]:
        chance = profile.chance(f"burn {host}")
        faulty = _faulty_gpu(profile, trial, host)
        speeds = [scatter(chance, profile.device.peak_tflops * 380, 2) for _ in gpus]
        for gpu in gpus:
            uuid = UUID(bytes=bytes(int(chance.random() * 256) for _ in range(16)))
            yield f"GPU {gpu}: {profile.device.name} (UUID: GPU-{uuid})"
        yield f"Burning for {seconds} seconds."
        for gpu in gpus:
            yield (
                f"Initialized device {gpu} with {memory} MB of memory ({memory - 530} MB "
                f"available, using {int((memory - 530) * 0.9)} MB of it), using FLOATS, "
                "using Tensor Cores"
            )
        for summary in range(1, _BURN_SUMMARIES + 1):
            share = summary / _BURN_SUMMARIES
            # One unit of work multiplies two matrices of 8,192 rows: 1,100 Gflop.
            work = " - ".join(f"{s * seconds * share / 1100:.0f} ({s:.0f} Gflop/s)" for s in speeds)
            errors = " - ".join("96  (WARNING!)" if gpu == faulty else "0" for gpu in gpus)
            heat = " - ".join(f"{scatter(chance, 68, 8):.0f} C" for _ in gpus)
            yield f"{share:.1%}  proc'd: {work}   errors: {errors}   temps: {heat}"
            moment = began + timedelta(seconds=seconds * share)
            yield f"\tSummary at:   {moment.ctime()[:-4]}UTC {moment.year}"
        yield f"Tested {len(gpus)} GPUs:"
        for gpu in gpus:
            yield f"\tGPU {gpu}: {'FAULTY' if gpu == faulty else 'OK'}"

    return _collected(profile, lines)


def dcgm_diag(profile: Profile, trial: Trial) -> str:
    gpus = range(gpus_per_node(profile.cluster))
    rule = f"+{'-' * 27}+{'-' * 48}+"

    def row(name: str, result: str) -> str:
        return f"| {name:26}| {result:47}|"

    def section(title: str) -> str:
        return f"+{f'-----  {title}  ':-<27}+{'-' * 48}+"

    def lines(host: str) -> Iterator[str]:
        faulty = _faulty_gpu(profile, trial, host)
        yield "Successfully ran diagnostic for group."
        yield from (rule, row("Diagnostic", "Result"), rule.replace("-", "="), section("Metadata"))
        yield row("DCGM Version", "4.5.3")
        yield row("Driver Version Detected", driver_version(profile))
        for title, tests in _DIAGNOSTICS.items():
            yield section(title)
            for test in tests:
                failed = faulty if test == "diagnostic" else None
                yield row(test, "Pass" if failed is None else "Fail")
                for gpu in gpus if failed is not None else ():
                    yield row("", f"GPU{gpu}: {'Fail' if gpu == failed else 'Pass'}")
        yield rule

    return _collected(profile, lines)


def nvidia_smi(profile: Profile) -> str:
    device = profile.device

    def lines(host: str) -> Iterator[str]:
        chance = profile.chance(f"smi {host}")
        yield f"pci.bus_id, {_SMI_COLUMNS}"
        for gpu in range(gpus_per_node(profile.cluster)):
            yield (
                f"00000000:{BUSES[gpu].upper()}:00.0, {gpu}, {device.name}, "
                f"{driver_version(profile)}, {device.memory_mb} MiB, "
                f"{scatter(chance, 32, 12):.0f}, {device.power_limit_w}.00 W, "
                "Enabled, Disabled, 0, 0, No, No"
            )

    return _collected(profile, lines)


def ibstat(profile: Profile) -> str:
    layer = "InfiniBand" if profile.cluster.fabric == "infiniband" else "Ethernet"
    lines = [
        line
        for card in range(gpus_per_node(profile.cluster))
        for line in (
            f"CA 'mlx5_{card}'",
            "\tCA type: MT4129",
            "\tNumber of ports: 1",
            "\tPort 1:",
            "\t\tState: Active",
            "\t\tPhysical state: LinkUp",
            f"\t\tRate: {profile.cluster.fabric_gbit_per_gpu or 400}",
            f"\t\tLink layer: {layer}",
        )
    ]
    return _collected(profile, lambda host: lines)


def perftest(profile: Profile) -> str:
    rule = "-" * 87
    share = min(profile.bandwidth_percent or 100, 100) / 100
    peak = (profile.cluster.fabric_gbit_per_gpu or 400) * 0.97 * share

    def lines(host: str) -> Iterator[str]:
        chance = profile.chance(f"perftest {host}")
        yield from (rule, f"{'':20}RDMA_Write BW Test")
        yield " Dual-port       : OFF\t\tDevice         : mlx5_0"
        yield " Number of qps   : 2\t\tTransport type : IB"
        yield f" Link type       : {'IB' if profile.cluster.fabric == 'infiniband' else 'Ethernet'}"
        yield rule
        yield " #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]"
        for size in (2**16, 2**20, 2**23):
            gbit = scatter(chance, peak * size / (size + 1500), 0.3)
            rate = gbit * 1e3 / 8 / size
            yield f" {size:<10} {5000:<16} {gbit * 1.001:<18.2f} {gbit:<7.2f}\t\t   {rate:.6f}"
        yield rule

    return _collected(profile, lines)


def _faulty_gpu(profile: Profile, trial: Trial, host: str) -> int | None:
    return _FAULTY_GPU if trial.faulty_gpu and host == profile.examined_hosts[-1] else None


def _collected(profile: Profile, lines: Callable[[str], Iterable[str]]) -> str:
    return "".join(f"{host}: {line}\n" for host in profile.examined_hosts for line in lines(host))
