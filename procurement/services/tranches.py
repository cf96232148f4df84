"""Keeps a contract's tranches, and the clusters that hold its files, in step with its terms."""

from dataclasses import replace

from clustervet import schema
from pricing.terms import Tranche as Delivery
from procurement.models import Contract, Tranche
from ratings.models import Cluster


def fit_tranches(contract: Contract) -> None:
    """A tranche that the terms no longer have is kept, with its tests and reports, as dropped."""
    # The cost model loads numpy, which a web process seldom needs.
    from procurement.acceptance.tranches import pair, plan_tranches

    amended = [(day, terms.inputs) for day, terms in contract.amended]
    plan = plan_tranches(contract.baseline.inputs, amended)
    rows = list(Tranche.unscoped.filter(contract=contract).order_by("dropped", "number"))
    places = pair(
        [Delivery(gpus=row.gpus, delivery=row.due_on) for row in rows],
        [Delivery(gpus=each.due.gpus, delivery=each.due.since) for each in plan],
    )
    count = len(rows)
    for planned, place in zip(plan, places, strict=True):
        if place is None:
            count += 1
        tranche = Tranche(contract=contract, number=count) if place is None else rows[place]
        due = planned.due
        tranche.gpus, tranche.nodes, tranche.due_on = due.gpus, due.nodes, due.since
        tranche.resized, tranche.dropped = [schema.dump(size) for size in planned.resized], False
        tests = Cluster() if place is None else tranche.tests
        name = f"tranche {tranche.number} as delivered"
        tranche.tests = describe_holder(tests, contract, name, due.nodes)
        # Its delivery and standing are written under another lock.
        columns = ["gpus", "nodes", "due_on", "resized", "dropped"]
        tranche.save(update_fields=None if place is None else columns)
    gone = [row.pk for place, row in enumerate(rows) if place not in places]
    Tranche.unscoped.filter(pk__in=gone).update(dropped=True)
    describe_holder(contract.fleet, contract, "in service", sum(each.due.nodes for each in plan))


def describe_holder(cluster: Cluster, contract: Contract, name: str, nodes: int | None) -> Cluster:
    """Saves it only if it differs, as each save adds to its history."""
    before = cluster.pk and (cluster.spec, cluster.provider_id)
    spec = contract.baseline.inputs.bid.cluster
    cluster.describe(replace(spec, name=f"{contract.title[:150]} ({name})", nodes=nodes))
    cluster.owner, cluster.provider = contract.owner, contract.cluster.provider
    if before != (cluster.spec, cluster.provider_id):
        cluster.save()
    return cluster
