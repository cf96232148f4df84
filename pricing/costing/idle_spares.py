"""Nodes that are paid for and not needed stand by as spares, so no others are rented for that."""

from dataclasses import replace

import numpy as np

from pricing.costing.factors import AS_PLANNED, Factors
from pricing.costing.formulas import Values
from pricing.costing.model import fleet_of, mix_of
from pricing.costing.overhead import least_overhead, paid_spares
from pricing.costing.plan import Plan


def spared_by_surplus(plan: Plan, factors: Factors = AS_PLANNED) -> Values:
    """The overhead that they save, as a share of the fee for the GPUs that meet the need."""
    coverage, fleet = plan.coverage, fleet_of(plan, factors)
    idle = (coverage.supplied * plan.tariff.minimum - coverage.met) // fleet.geometry.node_gpus
    levels = np.unique(idle[(idle > 0) & (coverage.met > 0)])
    if not levels.size:
        return 0.0
    mix = mix_of(plan, factors)
    alone, wanted = least_overhead(mix, fleet).share, paid_spares(fleet)
    # A node that stands by forgoes whatever else the buyer says that it is worth.
    worth = float(plan.need.surplus_per_gpu_hour) / (plan.headline * (1 + plan.tariff.tax))
    spared: Values = 0.0
    for nodes in levels:
        helped = replace(fleet, free_spare_nodes=fleet.free_spare_nodes + int(nodes))
        forgone = worth * np.minimum(nodes, wanted) * fleet.geometry.node_gpus / fleet.gpus
        saved = np.maximum(alone - least_overhead(mix, helped).share - forgone, 0)
        spared = spared + saved * float(coverage.met[idle == nodes].sum() / coverage.met.sum())
    return spared
