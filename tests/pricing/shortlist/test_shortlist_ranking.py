import math
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest
from scipy.stats import gamma, norm

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import verbatim
from clustervet.money import Money
from clustervet.provenance import Basis, Figure
from pricing.costing.analysis import total_cost
from pricing.costing.results import Offer
from pricing.quotes import PriceBasis
from pricing.shortlist.ranking import Market
from pricing.shortlist.records import (
    Candidate,
    KnownPrice,
    Listed,
    PublishedRating,
    Shortlist,
    ShortlistInputs,
)
from pricing.terms import Need, Price
from ratings.records import ClusterEvidence, ClusterSpec
from ratings.scoring.admissible import reliability_of
from ratings.scoring.scorecard import Tier
from ratings.scoring.summary import RatingSummary

DAY = date(2026, 12, 1)
SPEC = ClusterSpec(gpu_model="H100 SXM", nodes=1024, region="Norway", scheduler="slurm")
SILENT = reliability_of(ClusterEvidence(cluster=SPEC), DAY)


def record(mtbf, detect, repair):
    def measured(value):
        return Figure(value, Basis.MEASURED, verbatim("Invented."))

    return replace(
        SILENT,
        watched_days=200,
        shape=20,
        rate_gpu_hours=mtbf * gamma.ppf(0.8, 20),
        planning_mtbf_hours=measured(mtbf),
        detection_minutes=measured(detect),
        repair_hours=measured(repair),
    )


def quote(usd, term=12, **rest):
    given = {"dated": DAY, "basis": PriceBasis.QUOTE} | rest
    return KnownPrice(usd=Money.rate(Decimal(usd), "USD"), term_months=term, **given)


def cluster(name, usd="2", known=SILENT, tier=Tier.GOLD, summary=None, **spec):
    summed = RatingSummary(reliability=known, **{"attested": True} | (summary or {}))
    return Candidate(
        listed=Listed(
            provider_id=1, provider="Invented", invented=True, cluster_id=1, cluster=name
        ),
        spec=replace(SPEC, **spec),
        rating=tier and PublishedRating(id=1, tier=tier, valid_until=DAY, summary=summed),
        quotes=(quote(usd),) if usd else (),
    )


def ask(*candidates, day=DAY, gpus=64, **inputs):
    return Market(candidates, day).shortlist(ShortlistInputs(gpus=gpus, **inputs))


def codes(row):
    return {reason.code for reason in row.reasons}


def full_cost(found, gpus, candidate, known):
    fees = ("tax_percent", "orchestration_premium_percent", "support_percent", "setup_fee")
    free = dict.fromkeys((*fees, "control_plane_per_month", "exit_fee"), 0)
    need = Need(
        gpus=gpus,
        start=DAY,
        term_months=12,
        jobs=found.jobs,
        setup_engineer_months=0,
        debugging_engineers=0,
    )
    price = Price(currency="USD", per_gpu_hour=candidate.quotes[0].usd.amount, **free)
    offer = Offer(name="x", price=price, cluster=candidate.spec, reliability=known)
    return total_cost(need, offer, as_of=DAY)


def test_cheap_and_unreliable_wins_for_inference_and_loses_for_a_large_job():
    both = (
        cluster("cheap", "2.05", record(8000, 90, 30)),
        cluster("sound", "2.85", record(6e4, 2, 1)),
    )
    serving = ask(*both, gpus=4096, workload="inference")
    training = ask(*both, gpus=4096)
    assert [row.cluster for row in serving.ranked] == ["cheap", "sound"]
    assert [row.cluster for row in training.ranked] == ["sound", "cheap"]
    assert schema.load(Shortlist, schema.dump(training)) == training


@pytest.mark.parametrize("workload", ["pretraining", "research", "inference"])
@pytest.mark.parametrize(("gpus", "job_gpus"), [(4, None), (512, 128), (4096, None)])
def test_it_agrees_with_the_cost_model_when_there_are_no_fees(workload, gpus, job_gpus):
    candidates = {
        "silent": cluster("silent"),
        "poor": cluster("poor", "1.7", record(6000, 120, 70)),
        "rack": cluster("rack", "5.4", record(30000, 3, 9), gpu_model="GB200"),
        "small": cluster("small", "3", record(50000, 1, 0.5), gpus_per_node=4),
    }
    found = ask(*candidates.values(), gpus=gpus, workload=workload, job_gpus=job_gpus)
    assert len(found.ranked) == 4
    for row in found.ranked:
        candidate = candidates[row.cluster]
        totals = full_cost(found, gpus, candidate, candidate.rating.summary.reliability)
        assert row.per_useful_gpu_hour == totals.per_useful_gpu_hour
        assert row.overhead_percent == pytest.approx(totals.overhead_percent)


def test_the_range_puts_every_input_at_one_end():
    known = record(20000, 10, 5)
    candidate = cluster("a", "2", known)
    found = ask(candidate, gpus=2048)
    (row,) = found.ranked
    ends = (row.per_useful_gpu_hour_low, 0.1, 0.8), (row.per_useful_gpu_hour_high, 0.9, 1.25)
    for cost, quantile, factor in ends:
        median, z = gamma.median(20), norm.ppf(quantile)
        spread = math.hypot(math.log(gamma.ppf(quantile, 20) / median), 0.3 * z)
        faults = median * math.exp(math.copysign(spread, z))
        moved = record(known.rate_gpu_hours / faults, 10 * factor, 5 * factor)
        assert cost == full_cost(found, 2048, candidate, moved).per_useful_gpu_hour


@pytest.mark.parametrize(
    ("made", "inputs", "code"),
    [
        ({"nodes": 7}, {}, "size"),
        ({"nodes": None}, {}, "size_unknown"),
        ({"gpu_model": "H100 PCIe"}, {"gpu_models": ("h100 sxm",)}, "gpu"),
        ({"gpu_model": "H100"}, {"gpu_models": ("H100 SXM",)}, "gpu_unknown"),
        ({"gpu_model": "B200"}, {"gpu_models": ("H100",)}, "gpu"),
        ({"region": "Japan"}, {"regions": ("norway", "Chile")}, "region"),
        ({"region": None}, {"regions": ("Norway",)}, "region_unknown"),
        ({"scheduler": "none"}, {"scheduler": "slurm"}, "scheduler"),
        ({"scheduler": None}, {"scheduler": "slurm"}, "scheduler_unknown"),
        ({"tier": Tier.UNDERPERFORMING}, {}, "underperforming"),
        ({"tier": Tier.SILVER}, {"minimum_tier": "gold"}, "tier"),
        ({"summary": {"attested": False}}, {"data_sensitivity": "internal"}, "attestation"),
        ({"summary": {"open_security_checks": 1}}, {"data_sensitivity": "regulated"}, "security"),
        ({}, {"incident_history_days": 200}, "history"),
        ({"usd": None}, {}, "price"),
        ({"usd": None, "tier": None}, {}, "nothing"),
        ({"known": record(100, 5, 5)}, {"gpus": 4096}, "endless"),
    ],
)
def test_a_cluster_is_left_out_with_its_reason(made, inputs, code):
    found = ask(cluster("out", **made), cluster("in", known=record(5e4, 2, 1)), **inputs)
    assert [row.cluster for row in found.ranked] == ["in"]
    (group,) = found.left_out
    assert (group.reason.code, group.clusters[0].cluster) == (f"shortlist.out.{code}", "out")
    assert not found.untested


def test_untested_offers_stand_apart_and_say_what_could_not_be_checked():
    found = ask(
        cluster("dear", "3", tier=None, nodes=None),
        cluster("cheap", "1", tier=Tier.UNAVAILABLE, gpu_model="H200"),
        cluster("small", "1", tier=None, nodes=1),
        minimum_tier="gold",
    )
    assert not found.ranked
    assert [row.cluster for row in found.untested] == ["cheap", "dear"]
    assert {"shortlist.out.size_unknown", "shortlist.out.tier_unknown"} < codes(found.untested[1])
    assert [group.clusters[0].cluster for group in found.left_out] == ["small"]


@pytest.mark.parametrize(("term", "usd"), [(0, 3), (6, 3), (7, 2), (12, 2), (60, 1)])
def test_the_nearest_term_is_used_and_a_tie_goes_to_the_shorter(term, usd):
    quotes = quote("1", 36), quote("2", 12), quote("3", 0)
    (row,) = ask(replace(cluster("a"), quotes=quotes), term_months=term).ranked
    assert row.price.per_gpu_hour.amount == usd
    assert ("shortlist.price.other_term" in codes(row)) == (term not in (0, 12))


def test_a_quote_for_its_own_region_is_preferred():
    quotes = quote("1", region="Japan"), quote("2", region="Chile"), quote("9", region="norway")
    assert ask(replace(cluster("a"), quotes=quotes)).ranked[0].price.per_gpu_hour.amount == 9


def test_old_prices_and_evidence_are_marked():
    dates = {"newest_evidence": date(2027, 3, 1), "oldest_evidence": date(2027, 2, 1)}
    (row,) = ask(cluster("a", summary=dates), day=date(2027, 3, 11)).ranked
    assert (row.expired, row.evidence_age_days, row.oldest_evidence_age_days) == (True, 10, 38)
    assert {"shortlist.price.old", "shortlist.reason.expired"} < codes(row)


def test_the_limit_cuts_lists_and_not_counts():
    found = ask(*[cluster("a")] * 3, *[cluster("b", nodes=1)] * 4, limit=2)
    assert (found.ranked_count, len(found.ranked)) == (3, 2)
    assert (found.left_out[0].count, len(found.left_out[0].clusters)) == (4, 2)


@pytest.mark.parametrize("inputs", [{"job_gpus": 65}, {"gpu_models": ("Abacus",)}])
def test_bad_inputs_are_refused_even_on_an_empty_catalogue(inputs):
    with pytest.raises(InputError) as refusal:
        ask(**inputs)
    assert [problem.place for problem in refusal.value.problems] == list(inputs)
