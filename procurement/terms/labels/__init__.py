"""What each key of a bid is called, for the workbook and for forms."""

from clustervet.messages import Message, msg
from procurement.terms.labels import _offer, _service, _standing
from procurement.terms.labels._label import Label, Unit

__all__ = ["CHOICES", "LABELS", "Label", "Unit"]

#: By dotted key, in the order of a form: groups ("sla"), terms ("sla.scope"), lists
#: ("price.tranches") and the keys of a list's entries ("price.tranches.gpus").
LABELS: dict[str, Label] = _offer.LABELS | _service.LABELS | _standing.LABELS

#: The wording of each value that a term with fixed choices can take.
CHOICES: dict[str, Message] = {
    "hgx": msg("term.choice.hgx", "HGX nodes"),
    "nvl72": msg("term.choice.nvl72", "NVL72 racks"),
    "infiniband": msg("term.choice.infiniband", "InfiniBand"),
    "roce": msg("term.choice.roce", "RoCE"),
    "efa": msg("term.choice.efa", "EFA"),
    "ethernet": msg("term.choice.ethernet", "Ethernet"),
    "slurm": msg("term.choice.slurm", "Slurm"),
    "kubernetes": msg("term.choice.kubernetes", "Kubernetes"),
    "none": msg("term.choice.none", "None"),
    "TB": msg("term.choice.tb", "TB"),
    "TiB": msg("term.choice.tib", "TiB"),
    "GB": msg("term.choice.gb", "GB"),
    "GiB": msg("term.choice.gib", "GiB"),
    "first-months": msg("term.choice.first_months", "In the first months"),
    "evenly": msg("term.choice.evenly", "Evenly over the term"),
    "last-months": msg("term.choice.last_months", "In the last months"),
    "escrow": msg("term.choice.escrow", "Escrow"),
    "guarantee": msg("term.choice.guarantee", "Guarantee"),
    "letter-of-credit": msg("term.choice.letter_of_credit", "Letter of credit"),
    "node": msg("term.choice.node", "Each node"),
    "rack": msg("term.choice.rack", "Each rack"),
    "cluster": msg("term.choice.cluster", "The whole cluster"),
    "connectivity": msg("term.choice.connectivity", "Lost connectivity only"),
    "gpu-fault": msg("term.choice.gpu_fault", "A GPU fault"),
    "gpu-or-fabric-fault": msg("term.choice.gpu_or_fabric_fault", "A GPU or fabric fault"),
    "affected-nodes": msg("term.choice.affected_nodes", "The affected nodes' fees"),
    "monthly-fee": msg("term.choice.monthly_fee", "The whole monthly fee"),
    "provider": msg("term.choice.provider", "The provider"),
    "customer": msg("term.choice.customer", "The customer"),
    "signature": msg("term.choice.signature", "At signature"),
    "delivery": msg("term.choice.delivery", "At delivery"),
    "acceptance": msg("term.choice.acceptance", "At acceptance"),
    "yes": msg("term.choice.yes", "Yes"),
    "partly": msg("term.choice.partly", "Partly"),
    "no": msg("term.choice.no", "No"),
    "not-applicable": msg("term.choice.not_applicable", "Not applicable"),
}
