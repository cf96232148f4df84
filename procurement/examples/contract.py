"""An invented contract that has run for three months, for the demo."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from clustervet import schema
from clustervet.accounts.models import Organisation, User
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from clustervet.progress import track
from pricing.costing.months import add_months
from procurement.examples.billing import load_example_billing
from procurement.examples.monitoring import load_live_month
from procurement.models import Contract, Tranche
from procurement.services.acceptance import issue_report, record_delivery
from procurement.services.contracts import enter_contract
from procurement.services.statements import issue_statement
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.examples.delivery import acceptance_files, delivered
from ratings.services.evidence import add_evidence

_TITLE = "64 H100 SXM GPUs for research (invented)"
_NODES = 4
#: For each month, the provider's own figure, and each fault's node, cause, day and hours down.
_MONTHS: tuple[tuple[float, list[tuple[int, str, int, float]]], ...] = (
    (99.98, [(1, "Xid 79", 9, 0.7)]),
    (99.9, [(3, "Xid 48", 4, 0.8), (2, "Scheduled maintenance", 18, 4)]),
    (99.6, [(2, "Xid 119", 6, 61), (4, "InfiniBand link flap", 21, 9)]),
)


def load_example_contract(owner: Organisation, user: User, today: date) -> Contract:
    """One tranche accepted and one rejected, three statements, a claim and a live month."""
    if existing := Contract.objects.owned_by(owner).filter(title=_TITLE).first():
        return existing
    start = add_months(today.replace(day=1), -len(_MONTHS))
    need = {"gpus": 16 * _NODES, "start": start, "term_months": 12, "workload": "research"}
    contract = enter_contract(
        owner,
        schema.load(TenderTerms, {"title": _TITLE, "invented": True, "need": need}),
        _terms(start),
        signed_on=add_months(start, -2),
        reference="EXAMPLE-001",
        user=user,
    )
    first, second = contract.tranches.all()
    _test(first, first.due_on, user, faulty=False)
    _test(second, second.due_on + timedelta(days=12), user, faulty=True)
    for number, (provider_percent, faults) in enumerate(track(_MONTHS, "Writing the statements")):
        month = add_months(start, number)
        hints = Hints(nodes=_NODES, watched_from=month, watched_to=add_months(month, 1))
        name = f"incidents-{month:%Y-%m}.csv"
        add_evidence(
            contract.fleet,
            _log(month, faults),
            name=name,
            hints=replace(hints, supplied_by="buyer"),
            owner=owner,
        )
        run_until_idle()
        issue_statement(contract, month, provider_percent=provider_percent, user=user)
    load_example_billing(contract, user)
    load_live_month(contract, [f"ant1-{node + 1:03}" for node in range(_NODES)], user)
    return contract


def _terms(start: date) -> BidTerms:
    included = ("tax_percent", "orchestration_premium_percent", "support_percent", "setup_fee")
    deliveries = (start - timedelta(days=7), add_months(start, 2))
    terms = {
        "provider": "Ant Example Compute",
        "invented": True,
        "parties": {"signing_entity": "Ant Example Compute Ltd."},
        "cluster": {
            "site": "Anthill",
            "gpu_model": "H100 SXM",
            "nodes": 2 * _NODES,
            "form": "hgx",
            "gpus_per_node": 8,
            "fabric": "infiniband",
            "fabric_gbit_per_gpu": 400,
            "scheduler": "slurm",
        },
        "price": {
            "currency": "USD",
            "per_gpu_hour": "2.60",
            "tranches": [{"gpus": 8 * _NODES, "delivery": day} for day in deliveries],
            **dict.fromkeys((*included, "control_plane_per_month"), 0),
        },
        "sla": {
            "scope": "node",
            "down_means": "gpu-or-fabric-fault",
            "commitment_percent": 99.5,
            "exclusions": ["Scheduled maintenance"],
            "credit_steps": [
                {"below_percent": 99.5, "credit_percent": 10},
                {"below_percent": 95, "credit_percent": 30},
            ],
            "credit_base": "affected-nodes",
            "claim_deadline_days": 35,
            "detection_minutes": 5,
            "replacement_hours": 2,
        },
        "delivery": {
            "deemed_acceptance_days": 14,
            "billing_starts": "acceptance",
            "delay_damages_percent": 25,
            "delay_damages_cap_days": 60,
            "long_stop": add_months(start, 6),
        },
        "exit": {"on_chronic_breach": True, "chronic_breach_months": 3},
        "renewal": {
            "automatic": True,
            "term_months": 12,
            "notice_days": 180,
            "price": "capped",
            "rise_percent": 8,
        },
        "citations": {"sla": {"document": "Invented service agreement", "page": 7}},
    }
    return schema.load(BidTerms, terms)


def _test(tranche: Tranche, day: date, user: User, *, faulty: bool) -> None:
    record_delivery(tranche, day)
    profile = delivered(
        tranche.tests.spec,
        nodes=tranche.nodes,
        tested_on=day + timedelta(days=2),
        slug=f"ant{tranche.number}",
        faulty_gpu=faulty,
        bandwidth_percent=60 if faulty else 100,
    )
    owner = tranche.contract.owner
    for file in acceptance_files(profile):
        add_evidence(
            tranche.tests,
            file.content,
            name=file.name,
            hints=replace(file.hints, supplied_by="buyer"),
            owner=owner,
        )
    run_until_idle()
    issue_report(tranche, as_of=day + timedelta(days=3), user=user)


def _log(month: date, faults: Sequence[tuple[int, str, int, float]]) -> bytes:
    rows = ["node,cause,kind,occurred_at,detected_at,recovered_at,resumed_at"]
    for node, cause, day, hours in faults:
        at = datetime.combine(month.replace(day=day), time(3, 10), UTC)
        back = at + timedelta(hours=hours)
        times = (at, at + timedelta(minutes=2), back, min(back, at + timedelta(hours=1)))
        kind = "planned" if "maintenance" in cause else "node"
        rows.append(",".join([f"ant1-{node:03}", cause, kind, *(t.isoformat() for t in times)]))
    return "\n".join([*rows, ""]).encode()
