"""Expected costs are worked out by hand: 730 days of 24 hours, discounted monthly at 12%."""

from dataclasses import replace
from datetime import date

import pytest

from procurement.assessment.assess import assess_bid
from procurement.comparison.ranking import compare_bids
from procurement.rendering.comparison import render_comparison
from tests.procurement.builders import bid_inputs, no_evidence
from tests.procurement.test_bid_shapes import PLAIN, TENDER
from tests.support import pdf_pages

JOBS = {"need__jobs": [{"name": "Small", "job_gpus": 256, "share_percent": 100}]}
HOURS = 24 * (date(2029, 2, 1) - date(2027, 2, 1)).days


def bid(name, price, tender=JOBS, **changes):
    own = {
        "provider": f"{name.title()} Invented",
        "parties__signing_entity": f"{name.title()} Invented Ltd",
        "parties__hardware_owner": f"{name.title()} Invented Ltd",
        "parties__site_operator": f"{name.title()} Invented Ltd",
        "cluster__site": name,
        "price__per_gpu_hour": price,
    }
    return assess_bid(bid_inputs(name, tender=TENDER | tender, **(PLAIN | own | changes)))


def sizes(split):
    return dict(zip(split.bids, (share.gpus for share in split.cost.shares), strict=True))


def test_two_cheap_halves_beat_the_best_whole_bid():
    halves = [bid(name, "1.90", price__gpus=512) for name in ("east", "west")]
    comparison = compare_bids([bid("whole", "2.20"), *halves])
    best = comparison.splits[0]
    assert (comparison.recommended, sizes(best)) == ("whole", {"east": 512, "west": 512})
    assert best.cost.cover.amount == 0
    assert best.cost.committed_cash.amount == sum(h.decision.committed_cash.amount for h in halves)
    alone = sum(h.cost.totals.present_value.amount for h in halves)
    assert best.cost.present_value.amount == pytest.approx(alone, abs=1)
    # Thirty cents on each hour, less the second supplier's fixed charges.
    assert 0.5 < -float(best.extra.amount) / (0.30 * 1024 * HOURS * 0.89) < 1.05
    assert "split award" in str(comparison.recommendation[-1])
    assert "the rest still supply 50%" in str(best.remarks[1])


@pytest.mark.parametrize(("fewest", "taken"), [(None, []), (768, [768]), (128, [512])])
def test_a_bid_is_cut_only_as_far_as_its_smallest_order(fewest, taken):
    bids = [bid("whole", "2.20", price__fewest_gpus=fewest), bid("part", "1.50", price__gpus=512)]
    assert list(map(sizes, compare_bids(bids).splits)) == [{"whole": n, "part": 512} for n in taken]


def test_three_thirds_and_a_later_start():
    thirds = [
        bid(name, "2", price__gpus=gpus) for name, gpus in zip("abc", (512, 256, 256), strict=True)
    ]
    assert sizes(compare_bids(thirds).splits[0]) == {"a": 512, "b": 256, "c": 256}
    late = {"price__starts_on": "2028-02-01", "price__term_months": 12}
    relay = compare_bids([bid("first", "2", price__term_months=12), bid("then", "2", **late)])
    assert relay.splits[0].cost.cover.amount == 0


@pytest.mark.parametrize(
    "tender",
    [
        {"need__jobs": [{"name": "Large", "job_gpus": 1024, "share_percent": 100}]},
        JOBS | {"must_haves__one_supplier": True},
    ],
)
def test_no_split_where_a_job_would_span_clusters_or_one_supplier_is_demanded(tender):
    halves = [bid(name, "1.90", tender, price__gpus=512) for name in ("east", "west")]
    assert compare_bids([bid("whole", "2.20", tender, price__fewest_gpus=8), *halves]).splits == ()


def test_two_suppliers_on_one_site_protect_against_nothing():
    site = {"price__gpus": 512, "cluster__site": "Hall 1", "parties__site_operator": "Hall Ltd"}
    (split,) = compare_bids([bid("east", "2", **site), bid("west", "2", **site)]).splits
    assert "not independent" in str(split.remarks[1])


def test_bids_with_no_evidence_get_a_provisional_order_on_terms():
    bids = [bid(name, price, evidence=no_evidence()) for name, price in (("a", "2.40"), ("b", "2"))]
    comparison = compare_bids([*bids, bid("tested", "2.20")])
    order = [(each.name, each.place, each.to_test) for each in comparison.provisional]
    assert order == [("b", 1, True), ("tested", 2, False), ("a", 3, True)]
    assert comparison.recommended == "tested"
    assert compare_bids([bid("tested", "2.20")]).provisional == ()


BROKER = {
    "parties__reseller": True,
    "parties__guarantor": "none",
    "parties__hardware_owner": "Owner Invented Inc.",
    "capacity__gpus_uncommitted": 2304,
}


def test_a_broker_carries_the_risk_of_the_hardwares_owner():
    broker = bid("broker", "2.10", **BROKER)
    assert broker.risks.financing.level == "unknown"
    weak = {
        "finances__agency_rating": "B+",
        "finances__gpu_backed_loans": True,
        "exit__lender_non_disturbance": False,
        "capacity__gpus_uncommitted": 256,
    }
    owner = bid("owner", "2.30", **weak)
    comparison = compare_bids([broker, owner, bid("sound", "2.20")])
    scored = next(each for each in comparison.bids if each.name == "broker")
    levels = {line.area: line.level for line in scored.decision.risks}
    assert levels["financing"] == owner.risks.financing.level != "low"
    assert (levels["capacity"], comparison.recommended) == ("high", "sound")
    (resale,) = comparison.resales
    assert any("says 2,304, but Owner Invented says 256" in str(q) for q in resale.questions)


@pytest.mark.parametrize(
    ("owner", "flagged"),
    [("Seoul Telecom Corp", True), ("Seoul AI Brokers SPV II Co., Ltd.", False)],
)
def test_a_shared_word_does_not_make_two_companies_one(owner, flagged):
    names = {"provider": "Seoul AI Brokers", "parties__signing_entity": "Seoul AI Brokers Ltd"}
    others = {"parties__hardware_owner": owner, "parties__site_operator": owner}
    risks = bid("x", "2", parties__guarantor="none", **names, **others).risks
    assert ("capacity.undisclosed_reseller" in {flag.rule for flag in risks.flags}) is flagged
    assert (risks.financing.level == "unknown") is flagged


def test_the_price_to_win_wins_and_two_cents_more_does_not():
    leader, flaws = bid("a", "2.20"), {"sla__log_access": False, "sla__sole_remedy": True}
    price = compare_bids([leader, bid("b", "2.40", **flaws)]).bids[1].price_to_win.amount
    assert compare_bids([leader, bid("b", str(price), **flaws)]).recommended == "b"
    assert (
        compare_bids([leader, bid("b", f"{float(price) + 0.02:.2f}", **flaws)]).recommended != "b"
    )


@pytest.mark.parametrize(("reference", "gpus"), [(None, 1024), ("H100 SXM", 472)])
def test_a_faster_gpu_wins_the_comparison_at_a_higher_price(reference, gpus):
    tender = JOBS | {"need__gpu_models": [], "need__reference_gpu": reference}
    fast = bid("fast", "3.50", tender, cluster__gpu_model="B200")
    comparison = compare_bids([bid("plain", "2.20", tender), fast])
    best = min(comparison.bids, key=lambda each: each.ranked_cost.amount)
    own = fast.cost.totals.need.per_useful_gpu_hour.amount
    assert float(best.ranked_cost.amount) == pytest.approx(float(own) / 2.19, abs=1e-3)
    assert (best.name, fast.cost.gpus, fast.acceptance.gpus) == ("fast", gpus, gpus)
    assert comparison.cost.cheapest == "Fast Invented"
    assert "an hour's work of one healthy H100 SXM" in " ".join(
        pdf_pages(render_comparison(comparison))[0].split()
    )


def test_a_bid_with_no_history_does_not_win_on_its_silence():
    def with_faults(name, price, count):
        sound = bid(name, price).inputs
        first, (window,) = sound.evidence.incidents[0], sound.evidence.windows
        step = (window.end - window.start) / (count + 1)
        bare = replace(
            first, detected_at=None, isolated_at=None, resumed_at=None, recovered_at=None
        )
        faults = tuple(replace(bare, occurred_at=window.start + n * step) for n in range(count))
        evidence = replace(sound.evidence, incidents=faults, windows=(window,) if count else ())
        return assess_bid(replace(sound, evidence=evidence))

    honest, silent = with_faults("honest", "2.20", 1500), with_faults("silent", "2.22", 0)
    alone = [each.cost.totals.need.per_reference_hour.amount for each in (silent, honest)]
    assert alone[0] < alone[1]
    comparison = compare_bids([honest, silent])
    assert comparison.cost.cheapest == "Honest Invented"
    assert "worst rate disclosed" in str(
        next(b for b in comparison.bids if b.name == "silent").fit[-1]
    )
