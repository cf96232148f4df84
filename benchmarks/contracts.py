"""An invented contract of any size."""

from datetime import date

from clustervet import schema
from clustervet.accounts.models import Organisation
from pricing.costing.months import add_months
from procurement.models import Contract
from procurement.services.contracts import enter_contract
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms


def signed_contract(nodes: int, *, start: date, months: int) -> Contract:
    """One tranche of H100 nodes, due at the start, under an SLA on each node."""
    need = {"gpus": 8 * nodes, "start": start, "term_months": months}
    title = f"Invented contract {Contract.unscoped.count() + 1}"
    cluster = {"gpu_model": "H100 SXM", "nodes": nodes, "form": "hgx", "gpus_per_node": 8}
    network = {"fabric": "infiniband", "fabric_gbit_per_gpu": 400, "scheduler": "slurm"}
    terms = {
        "provider": "Invented Compute",
        "invented": True,
        "cluster": cluster | network,
        "price": {
            "currency": "USD",
            "per_gpu_hour": "2.60",
            "tranches": [{"gpus": 8 * nodes, "delivery": start}],
        },
        "sla": {
            "scope": "node",
            "down_means": "gpu-or-fabric-fault",
            "commitment_percent": 99.5,
            "credit_steps": [{"below_percent": 99.5, "credit_percent": 10}],
            "credit_base": "affected-nodes",
            "claim_deadline_days": 35,
        },
    }
    return enter_contract(
        Organisation.objects.get_or_create(name="Benchmark")[0],
        schema.load(TenderTerms, {"title": title, "invented": True, "need": need}),
        schema.load(BidTerms, terms),
        signed_on=add_months(start, -1),
    )
