"""Each example bid's whole cost analysis, against the time that its dossier takes to render.

The bids come without their evidence, which shortens the dossier and leaves the analysis as long.
"""

import sys
from functools import partial

from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.home import throwaway_home

GOAL = 0.1


def main() -> int:
    options(__doc__).parse_args()
    throwaway_home()

    from clustervet.paths import FIXTURES
    from pricing.costing.analysis import analyse
    from pricing.costing.uncertainty import DRAWS
    from procurement.assessment.assess import assess_bid
    from procurement.assessment.inputs import BidInputs
    from procurement.assessment.repricing import offer_of, rates_of
    from procurement.rendering.dossier import render_dossier
    from procurement.terms.folder import read_folder
    from ratings.records import ClusterEvidence
    from ratings.scoring.method import shipped_method

    report = Report(f"A cost analysis with {DRAWS:,} draws", 1)
    folder = read_folder(FIXTURES / "example-tender")
    tender, as_of = folder.terms, folder.terms.as_of
    assert as_of
    for number, bid in enumerate(folder.bids):
        evidence = ClusterEvidence(cluster=bid.terms.cluster)
        inputs = BidInputs(bid.name, as_of, tender, bid.terms, evidence, shipped_method(), (), ())
        snapshot = assess_bid(inputs)
        offer = offer_of(inputs, snapshot.reliability)
        analysis = partial(analyse, tender.need, offer, rates=rates_of(inputs), as_of=as_of)
        rendering = partial(render_dossier, snapshot, number=bid.name)
        # The first rendering also loads the renderer, which would flatter the ratio.
        ratio = cpu_seconds(analysis) / cpu_seconds(rendering, repeat=1 if number else 2)
        report.at_most(f"Of {bid.name}, against its PDF", ratio, GOAL)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())
