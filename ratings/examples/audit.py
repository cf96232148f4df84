"""The `audit.values.json` that cmax saves, less most of its ungraded inventory."""

import json
from collections.abc import Collection
from typing import Any

from ratings.examples.profile import Flaw, Profile
from ratings.hardware.geometry import gpus_per_node, is_nvl72

_MINIMUMS_DATED = "2026-11-26T00:00:00Z"
#: From cmax's table of that date: the minimum, a release below it, and the flaw that installs it.
_VERSIONS: dict[str, tuple[str, str, Flaw | None]] = {
    "nvidiaDriver": ("580.178.04", "580.126.09", "old-driver"),
    "cudaToolkit": ("13.4.92", "13.0", "old-driver"),
    "nvidiaContainerToolkit": ("1.19.1", "1.17.5", "escapable-toolkit"),
    "docker": ("29.10.1", "28.5.1", "old-runtimes"),
    "runc": ("1.3.6", "1.3.3", "old-runtimes"),
    "dcgm": ("4.5.3", "", None),
    "dcgmExporter": ("4.8.2", "", None),
}
_KERNEL = "6.8.0-146-generic"
_ABSENT = {"version": "not-installed", "status": "not_applicable"}


def driver_version(profile: Profile) -> str:
    current, old, flaw = _VERSIONS["nvidiaDriver"]
    return "6.16.6" if profile.device.amd else old if flaw in (profile.flaws or ()) else current


def audit_json(profile: Profile, flaws: Collection[Flaw]) -> str:
    slurm = profile.cluster.scheduler != "kubernetes"
    harness = "slurm" if slurm else "k8s"
    stamp = f"{profile.tested_on}T09:12:00Z"
    versions = _versions(profile, flaws)
    driver = driver_version(profile)
    data: dict[str, dict[str, Any]] = {
        "audit": {"timestamp": stamp, "clusterName": f"{profile.slug}-invented-example"},
        "nodes": {"total": profile.tested_nodes},
        "gpus": _gpus(profile, flaws, driver),
        "software": _software(profile, flaws),
        "containers": _containers(profile, versions),
        "securityVersions": versions,
        "networking": {
            "rdmaType": profile.cluster.fabric or "infiniband",
            "topologyConfigured": "no-topology" not in flaws,
        },
        "security": _security(profile, flaws),
        "healthChecks": _health(profile, flaws),
        "gpu_controls": {"vboost": {"checked": True, "allowed": True, "status": "allowed"}},
        "hbm_memory_exposure": {
            "status": "pass" if is_nvl72(profile.cluster) else "not_applicable"
        },
        "vm_iommu": {"status": "pass"},
        "arm_smmu_virtualization": {"status": "not_applicable"},
        "nccl_ib_qps": {"status": "pass"},
    }
    for block, values in (_slurm(profile, flaws) if slurm else _kubernetes()).items():
        data[block] = data.get(block, {}) | values
    cluster = {
        "gpu_model": profile.device.short_name,
        "nodes": profile.tested_nodes,
        "gpus_per_node": gpus_per_node(profile.cluster),
        "gpu_memory_mb": profile.device.memory_mb,
        "driver_version": driver,
        "gpu_direct_rdma": True,
        "orchestrator": harness,
        "environment": harness,
        "region": profile.cluster.region or "unknown",
        "audited_at": stamp,
    }
    values = {"schema_version": 1, "runner": "audit", "cluster": cluster, "audit_data": data}
    return json.dumps(values, indent=2) + "\n"


def _versions(profile: Profile, flaws: Collection[Flaw]) -> dict[str, Any]:
    versions: dict[str, Any] = {
        component: {
            "version": old if flaw in flaws else minimum,
            "status": "fail" if flaw in flaws else "pass",
            "minimum": minimum,
        }
        for component, (minimum, old, flaw) in _VERSIONS.items()
    }
    absent = ["dcgmExporter"] if "no-monitoring" in flaws else []
    if profile.device.amd:
        absent = [component for component in _VERSIONS if component not in ("docker", "runc")]
    card = {"device": "mlx5_0", "version": "28.46.3008", "status": "pass", "minimum": "46.3008"}
    return versions | {
        **dict.fromkeys(absent, _ABSENT),
        "connectxFirmware": {"status": "pass", "minimum": "46.3008", "devices": [card]},
        "virtioNetBluefield": _ABSENT | {"platformMode": "absent", "exposure": "none"},
        "dpuHostIsolation": _ABSENT | {"bluefieldPresent": False, "scanComplete": True},
        "floorsMetadata": {"schemaVersion": 1, "generated": _MINIMUMS_DATED},
    }


def _gpus(profile: Profile, flaws: Collection[Flaw], driver: str) -> dict[str, Any]:
    amd = profile.device.amd
    return {
        "total": profile.tested_nodes * gpus_per_node(profile.cluster),
        "nodeCount": profile.tested_nodes,
        "perNode": gpus_per_node(profile.cluster),
        "model": profile.device.name.replace(" ", "-"),
        "memoryMB": str(profile.device.memory_mb),
        "driverVersion": driver,
        "gpuDirectRdma": True,
        "gpuDirectRdmaPath": {"dmaBuf": True, "nvidiaOpen": not amd, "nvidiaPeermemLegacy": False},
        "pcieAcs": {"scoped": True, "enabled": "true" if "pcie-acs" in flaws else "false"},
        "gdrcopy": {"installed": not amd},
        "amd": {"present": amd, "model": profile.device.short_name if amd else "none"},
        "dmesgErrors": {"xidsCount": "0", "lastXid": "none", "amdgpuErrorsCount": "0"},
    }


def _software(profile: Profile, flaws: Collection[Flaw]) -> dict[str, Any]:
    allowed = "no-profiling" not in flaws
    return {
        "ncu": {
            "installed": not profile.device.amd,
            "profilingEnabled": allowed,
            "hardwareCounterAccess": "granted" if allowed else "denied",
        },
        "perf": {
            "installed": True,
            "perfEventParanoid": "0" if allowed else "4",
            "kptrRestrict": "0" if allowed else "1",
        },
        "cudaVisibleDevicesStatus": "pass",
        "workerCheckOk": True,
        "workerNode": profile.host(0),
    }


def _containers(profile: Profile, versions: dict[str, Any]) -> dict[str, Any]:
    return {
        "workerCheckOk": True,
        "dockerOnWorkers": True,
        "dockerVersion": versions["docker"]["version"],
        "runcVersion": versions["runc"]["version"],
        "nvidiaContainerToolkit": not profile.device.amd,
        "nvidiaContainerToolkitVersion": versions["nvidiaContainerToolkit"]["version"],
    }


def _security(profile: Profile, flaws: Collection[Flaw]) -> dict[str, Any]:
    stale = "pending-reboot" in flaws
    nvidia = not profile.device.amd
    bmc: dict[str, Any] = {"exposed": "exposed-bmc" in flaws}
    if profile.cluster.scheduler == "kubernetes":
        nodes = profile.tested_nodes
        bmc |= {"nodesTotal": nodes, "nodesChecked": nodes, "nodeCoverageComplete": True}
    return {
        "bmcIpmi": bmc,
        "virtualization": {"type": "none", "guest": False},
        "guestKernel": {
            "running": "6.8.0-137-generic" if stale else _KERNEL,
            "newestInstalled": _KERNEL,
            "newerInstalled": stale,
        },
        "fragnesia": {"status": "pass"},
        "januscape": {"exposed": False, "status": "not-exposed"},
        # A tenant cannot see these three from inside, so even a faultless cluster gets warnings.
        "ufmSecuredBareMetalCloud": {
            "applicable": profile.cluster.fabric == "infiniband",
            "status": "manual",
        },
        "pciePassthrough": {"hostVerificationRequired": True},
        "nvlinkBoundary": {
            "nvidiaGpuPresent": nvidia,
            "nvlinkExposed": nvidia,
            "targetIsVm": False,
            "domainExclusive": "unknown",
        },
    }


def _health(profile: Profile, flaws: Collection[Flaw]) -> dict[str, Any]:
    watched = "no-monitoring" not in flaws
    stack = dict.fromkeys(("prometheus", "nodeExporter", "grafana"), watched)
    return {"monitoringStack": stack | {"dcgmExporter": watched and not profile.device.amd}}


def _slurm(profile: Profile, flaws: Collection[Flaw]) -> dict[str, dict[str, Any]]:
    checked = "no-health-checks" not in flaws
    nvidia = not profile.device.amd
    return {
        "slurm": {"version": "25.11.4", "accounting": {"sacctAvailable": True}},
        "software": {
            "nccl": {"installed": nvidia, "version": "2.28.9" if nvidia else "not-found"},
            "nvhpc": {"status": "pass", "version": "26.9"} if nvidia else _ABSENT,
            "lmod": {"installed": True, "modulesStatus": "pass"},
        },
        "containers": dict.fromkeys(
            ("pyxis", "pyxisRuntimeWorks", "enroot", "enrootImportWorks", "singularity"), True
        ),
        "networking": {"hcaNamingValid": True, "ncclAutoConfig": "no-topology" not in flaws},
        "healthChecks": {
            "programConfigured": checked,
            "nhcInstalled": checked,
            "dcgmInstalled": nvidia,
            "dcgmSlurm": checked and nvidia,
            "autoRemediation": {"configured": checked},
        },
        "access": {
            "sudoAvailable": True,
            "sshToComputeNodes": True,
            "slurmCommandsOk": True,
            "userManagement": {"useradd": True, "groupadd": True},
            "externalIdp": {"detected": "no-sign-on" not in flaws},
        },
        "nccl_topo_file": {"status": "not_applicable"},
        "storage": {"rwxStatus": "not_applicable"},
    }


def _kubernetes() -> dict[str, dict[str, Any]]:
    return {
        "kubernetes": {"version": "v1.35.1"},
        "access": {"helm": {"installed": True}, "rbac": {"summary": "cluster-admin"}},
        "storage": {"rwxCapable": True, "rwxStatus": "pass"},
        "kubelet_cpu_manager_policy": {"status": "pass"},
    }
