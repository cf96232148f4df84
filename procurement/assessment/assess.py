"""Computes everything in a dossier from one bid's inputs."""

from pricing.costing.analysis import analyse
from pricing.indices.series import place_in_index
from procurement.assessment.acceptance_plan import plan_acceptance
from procurement.assessment.asks import what_to_negotiate
from procurement.assessment.decision import decide
from procurement.assessment.inputs import BidInputs
from procurement.assessment.must_haves import check_must_haves
from procurement.assessment.questions import questions_for_bidder
from procurement.assessment.repricing import offer_of, rates_of
from procurement.assessment.snapshot import CALCULATION_VERSION, Snapshot
from procurement.risks.assess import assess_risks
from procurement.risks.results import Risks
from procurement.terms.bid import BidTerms
from procurement.upgrades import FORMAT_VERSION
from ratings.scoring.admissible import reliability_of
from ratings.scoring.engine import score


def assess_bid(inputs: BidInputs) -> Snapshot:
    """Reads no database and no clock, so the same inputs give the same snapshot."""
    need, as_of, rates = inputs.tender.need, inputs.as_of, rates_of(inputs)
    rating = score(inputs.evidence, inputs.method, as_of)
    reliability = reliability_of(inputs.evidence, as_of)
    offer = offer_of(inputs, reliability)
    cost = analyse(need, offer, rates=rates, as_of=as_of, assumptions=inputs.assumptions)
    price_index = place_in_index(
        cost.paid_per_gpu_hour,
        inputs.bid.cluster.gpu_model or "",
        cost.term_months,
        inputs.prices,
        as_of,
        rates=rates,
    )

    def risks_of(bid: BidTerms) -> Risks:
        return assess_risks(
            tender=inputs.tender,
            bid=bid,
            evidence=inputs.evidence,
            scorecard=rating,
            cost=cost,
            prices=inputs.prices,
            rates=rates,
            as_of=as_of,
            rules=inputs.rules,
            filings=inputs.filings,
        )

    risks = risks_of(inputs.bid)
    must_haves = check_must_haves(inputs, rating, reliability.watched_days, risks.financing)
    return Snapshot(
        format_version=FORMAT_VERSION,
        calculation_version=CALCULATION_VERSION,
        inputs=inputs,
        rating=rating,
        reliability=reliability,
        cost=cost,
        price_index=price_index,
        risks=risks,
        must_haves=must_haves,
        decision=decide(rating, cost, risks, must_haves),
        asks=what_to_negotiate(inputs, offer, cost, price_index, risks, risks_of),
        questions=questions_for_bidder(inputs, rating, reliability, cost, risks, must_haves),
        acceptance=plan_acceptance(inputs),
    )
