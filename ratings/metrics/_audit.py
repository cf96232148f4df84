from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    "audit.fact.environment": Metric(msg("metric.environment", "Audited environment")),
    "audit.fact.harness": Metric(msg("metric.harness", "Audited scheduler")),
    "audit.fact.virtualized": Metric(msg("metric.virtualized", "Runs in a virtual machine")),
    "audit.fact.health_program": Metric(msg("metric.health_program", "Scheduled health checks")),
    "audit.fact.auto_remediation": Metric(msg("metric.remediation", "Automatic remediation")),
    "audit.fact.prometheus": Metric(msg("metric.prometheus", "Prometheus installed")),
    "audit.fact.grafana": Metric(msg("metric.grafana", "Grafana installed")),
    "audit.fact.node_exporter": Metric(msg("metric.node_exporter", "Node exporter installed")),
    "audit.fact.rdma_type": Metric(msg("metric.rdma_type", "RDMA fabric")),
    "audit.fact.xid_count": Metric(msg("metric.xid_count", "Xid errors in the kernel log")),
    "audit.fact.idle_temp_c": Metric(msg("metric.idle_temp", "Hottest idle GPU"), "°C"),
}

_COMPONENTS = {
    "nvidiaDriver": "NVIDIA driver",
    "nvidiaContainerToolkit": "NVIDIA Container Toolkit",
    "cudaToolkit": "CUDA Toolkit",
    "runc": "runc",
    "docker": "Docker",
    "connectxFirmware": "ConnectX firmware",
    "dcgm": "DCGM",
    "dcgmExporter": "DCGM exporter",
    "virtioNetBluefield": "BlueField virtio-net",
}
for _key, _name in _COMPONENTS.items():
    METRICS[f"audit.version.{_key}"] = Metric(msg("metric.version", "{name} version", name=_name))
    METRICS[f"audit.securityVersions.{_key}.status"] = Metric(
        msg("metric.patched", "{name} security updates", name=_name)
    )

# cmax gives no verdict on these.
METRICS["audit.version.rocm"] = Metric(msg("metric.version", "{name} version", name="ROCm"))
METRICS["audit.version.amdDriver"] = Metric(
    msg("metric.version", "{name} version", name="AMD driver")
)

_CHECKS = {
    "securityVersions.virtioNetBluefield.exposure": msg(
        "metric.bluefield", "BlueField virtio-net exposure"
    ),
    "securityVersions.dpuHostIsolation.status": msg("metric.dpu", "DPU isolated from the host"),
    "security.januscape.status": msg("metric.januscape", "Januscape VM escape closed"),
    "security.guestKernel.newerInstalled": msg("metric.kernel", "Newest installed kernel running"),
    "security.fragnesia.status": msg("metric.fragnesia", "Fragnesia kernel fix"),
    "bmc-ipmi": msg("metric.bmc", "BMC closed to tenants"),
    "ufm-profile": msg("metric.ufm", "InfiniBand UFM secured profile"),
    "pcie-passthrough": msg("metric.pcie", "PCIe passthrough isolation"),
    "nvlink-boundary": msg("metric.nvlink", "NVLink tenant boundary"),
    "gpus.gdrcopy.installed": msg("metric.gdrcopy", "GDRCopy installed"),
    "gpus.gpuDirectRdmaPath": msg("metric.gpudirect", "Current GPUDirect RDMA path"),
    "gpus.gpuDirectRdmaPath.nvidiaPeermemLegacy": msg(
        "metric.peermem", "No reliance on nvidia_peermem"
    ),
    "gpus.pcieAcs.enabled": msg("metric.acs", "PCIe ACS off between GPU and NIC"),
    "gpu_controls.vboost.allowed": msg("metric.vboost", "Tenant control of vBoost"),
    "hbm_memory_exposure.status": msg("metric.hbm", "HBM kept out of host memory"),
    "vm_iommu.status": msg("metric.iommu", "IOMMU passthrough"),
    "arm_smmu_virtualization.status": msg("metric.smmu", "Arm SMMU virtualisation"),
    "software.nvhpc.status": msg("metric.nvhpc", "Current NVIDIA HPC SDK"),
    "software.ncu.installed": msg("metric.ncu", "Nsight Compute installed"),
    "software.ncu.profilingEnabled": msg("metric.profiling", "GPU profiling allowed"),
    "software.lmod.modulesStatus": msg("metric.lmod", "Lmod modules"),
    "software.cudaVisibleDevicesStatus": msg("metric.cuda_devices", "GPU assignment to jobs"),
    "software.nccl.installed": msg("metric.nccl", "NCCL installed"),
    "software.perf.installed": msg("metric.perf", "Linux perf installed"),
    "software.perf.perfEventParanoid": msg("metric.perf_events", "Access to perf events"),
    "software.perf.kptrRestrict": msg("metric.kptr", "Kernel symbols for profiling"),
    "containers.nvidiaContainerToolkit": msg(
        "metric.toolkit", "NVIDIA Container Toolkit installed"
    ),
    "containers.enroot": msg("metric.enroot", "Enroot installed"),
    "containers.enrootImportWorks": msg("metric.enroot_import", "Enroot image import"),
    "containers.dockerOnWorkers": msg("metric.docker", "Docker on workers"),
    "containers.singularity": msg("metric.singularity", "Singularity or Apptainer installed"),
    "containers.workerCheckOk": msg("metric.worker", "Container check on a worker"),
    "containers.pyxisRuntimeWorks": msg("metric.pyxis", "Pyxis containers"),
    "kubelet_cpu_manager_policy.status": msg("metric.cpu_manager", "Kubelet CPU manager policy"),
    "slurm.accounting.sacctAvailable": msg("metric.sacct", "Slurm accounting"),
    "nccl_topo_file.status": msg("metric.topo_file", "NCCL topology file in containers"),
    "nccl_ib_qps.status": msg("metric.queue_pairs", "NCCL queue pairs"),
    "networking.topologyConfigured": msg("metric.topology", "Topology-aware scheduling"),
    "networking.hcaNamingValid": msg("metric.hca", "Standard adapter names"),
    "networking.ncclAutoConfig": msg("metric.nccl_config", "NCCL configured by default"),
    "storage.rwxStatus": msg("metric.rwx", "ReadWriteMany storage"),
    "healthChecks.nhcInstalled": msg("metric.nhc", "Node Health Check installed"),
    "healthChecks.monitoringStack.dcgmExporter": msg("metric.exporter", "DCGM exporter running"),
    "healthChecks.dcgmInstalled": msg("metric.dcgm", "DCGM installed"),
    "healthChecks.dcgmSlurm": msg("metric.dcgm_slurm", "DCGM in Slurm health checks"),
    "access.sudoAvailable": msg("metric.sudo", "Access to sudo"),
    "access.userManagement": msg("metric.users", "User and group management"),
    "access.sshToComputeNodes": msg("metric.ssh", "SSH to compute nodes"),
    "access.externalIdp.detected": msg("metric.idp", "External identity provider"),
    "access.slurmCommandsOk": msg("metric.slurm_commands", "Working Slurm commands"),
}
METRICS.update({f"audit.{key}": Metric(title) for key, title in _CHECKS.items()})
