"""Each example bid's whole cost analysis, against the time that its dossier takes to render.

Run `python benchmarks/cost_analysis.py`. It exits with 1 if the goal is missed. The bids come
without their evidence, which shortens the dossier and leaves the analysis as long as ever.
"""

import os
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from datetime import date
from functools import partial

import django

GOAL = 0.1


def fastest(step: Callable[[], object], runs: int) -> float:
    return min(timeit.repeat(step, timer=time.process_time, number=1, repeat=runs))


def measure() -> int:
    from clustervet.paths import FIXTURES
    from pricing.costing.analysis import analyse
    from pricing.costing.uncertainty import DRAWS
    from procurement.assessment.freeze import freeze
    from procurement.assessment.inputs import BidInputs
    from procurement.assessment.repricing import offer_of, rates_of
    from procurement.rendering.dossier import render_dossier
    from procurement.terms.folder import read_folder
    from ratings.records import ClusterEvidence
    from ratings.scoring.method import shipped_method

    folder = read_folder(FIXTURES / "example-tender")
    tender = folder.terms
    ratios: list[float] = []
    as_of = tender.as_of or date(2026, 12, 1)
    for bid in folder.bids:
        evidence = ClusterEvidence(cluster=bid.terms.cluster)
        inputs = BidInputs(bid.name, as_of, tender, bid.terms, evidence, shipped_method(), (), ())
        snapshot = freeze(inputs)
        offer = offer_of(inputs, snapshot.reliability)
        cost = fastest(partial(analyse, tender.need, offer, rates=rates_of(inputs), as_of=as_of), 3)
        # The first rendering also loads the renderer, which would flatter the ratio.
        pdf = fastest(partial(render_dossier, snapshot, number=bid.name), 1 if ratios else 2)
        ratios.append(cost / pdf)
        print(
            f"{bid.name:<12} analysis with {DRAWS:,} draws {cost:.3f} s, PDF {pdf:.2f} s, "
            f"{ratios[-1]:.3f}× (goal under {GOAL}×)"
        )
    return int(max(ratios) >= GOAL)


def main() -> int:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CLUSTERVET_HOME=home, DJANGO_SETTINGS_MODULE="clustervet.settings")
        django.setup()
        return measure()


if __name__ == "__main__":
    sys.exit(main())
