"""Whether the buyer's model fits in an offer's GPUs."""

from clustervet.i18n.messages import Message, msg
from pricing.costing.speeds import in_own_gpus, usual_variant
from pricing.terms import Need
from ratings.hardware.geometry import geometry_of
from ratings.records import ClusterSpec


def memory_fit(need: Need, model_gb: float, cluster: ClusterSpec) -> tuple[bool | None, Message]:
    """None where the GPU's memory is not known."""
    gpu = usual_variant(cluster.gpu_model)
    if not (gpu and gpu.memory_gb):
        return None, msg("memory.unknown", "Its GPU's memory is unknown. Name the exact variant.")
    gpus = in_own_gpus(need, cluster).gpus
    usual = geometry_of(cluster).domain_gpus if need.workload == "inference" else gpus
    gpus = min(need.model_gpus or usual, gpus)
    held = gpus * gpu.memory_gb
    return held >= model_gb, msg(
        "memory.held",
        "One copy of the model needs {needed:,g} GB, and may take {gpus:,} × {gpu}, which hold "
        "{held:,} GB.",
        needed=model_gb,
        gpus=gpus,
        gpu=gpu.name,
        held=held,
    )
