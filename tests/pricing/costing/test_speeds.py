"""With no fees, failures or engineers, an hour of work costs the price over the speed."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import ClassVar

import numpy as np
import pytest

from pricing.costing.assumptions import shipped_assumptions
from pricing.costing.offers import calculate_cost, load_cost_inputs
from pricing.costing.plan import make_plan
from pricing.costing.results import Offer
from pricing.costing.uncertainty import cost_ranges, drawn_factors
from pricing.terms import Need, Price

FEES = """tax_percent orchestration_premium_percent support_percent control_plane_per_month
setup_fee exit_fee"""
NEED = {
    "gpus": 256,
    "start": "2027-01-01",
    "term_months": 12,
    "workload": "inference",
    "setup_engineer_months": 0,
    "debugging_engineers": 0,
}


def compared(prices, terms=(), **need):
    offers = [
        {
            "name": model,
            "cluster": {"gpu_model": model},
            "price": {"per_gpu_hour": price, **dict.fromkeys(FEES.split(), 0)},
            "reliability": {"mtbf_hours": 1e9, "basis": "assumed"},
            **dict(terms),
        }
        for model, price in prices.items()
    ]
    inputs = load_cost_inputs({"need": NEED | need, "offers": offers})
    return calculate_cost(inputs, today=date(2026, 12, 1))


def work_costs(result):
    needs = {each.name: each.totals.need for each in result.comparison.standings}
    return {
        n: e.per_reference_hour and float(e.per_reference_hour.amount) for n, e in needs.items()
    }


@pytest.mark.parametrize(
    ("times", "need", "speed", "winner"),
    [
        (1.75, {}, 3.25, "B200"),
        (4, {}, 3.25, "H100 SXM"),
        (1.75, {"speeds": {"B200": 1.5}}, 1.5, "H100 SXM"),
    ],
)
def test_offers_rank_on_the_work_that_they_do(times, need, speed, winner):
    result = compared({"B200": round(2.40 * times, 2), "H100 SXM": 2.40}, **need)
    assert result.comparison.cheapest == winner
    expected = {"H100 SXM": 2.40, "B200": 2.40 * times / speed}
    assert work_costs(result) == pytest.approx(expected, abs=1e-3)
    own = {each.name: each.analysis.totals.per_useful_gpu_hour.amount for each in result.offers}
    assert float(own["B200"]) == pytest.approx(2.40 * times, abs=1e-3)
    (flip,) = (each for each in result.comparison.flips if each.key == "speed")
    assert str(flip.flips_at) == f"{times:.2f}×"


def test_an_unknown_speed_is_not_ranked_across_models_and_says_what_to_run():
    result = compared({"H100 SXM": 2.40, "Gaudi 3": 0.10})
    assert (result.comparison.cheapest, work_costs(result)["Gaudi 3"]) == ("H100 SXM", None)
    assert "need.speeds" in str(result.offers[1].analysis.fit[0])
    assert work_costs(compared({"Gaudi 3": 0.10})) == pytest.approx({"Gaudi 3": 0.10}, abs=1e-3)


def test_a_need_in_reference_gpus_is_met_by_fewer_faster_ones():
    result = compared({"B200": 4.20, "H100 SXM": 2.40}, reference_gpu="H100 SXM")
    fast, plain = (each.analysis for each in result.offers)
    # 256 ÷ 3.25 is 78.8, which is ten nodes.
    assert (fast.gpus, plain.gpus) == (80, 256)
    assert float(fast.totals.committed_cash.amount) == pytest.approx(80 * 8760 * 4.20)
    assert fast.totals.need.cover_gpu_hours == 0


def test_cover_for_a_faster_gpu_costs_as_much_for_the_same_work():
    late = {"ready_on": "2027-02-01"}
    result = compared({"B200": 4.20, "H100 SXM": 2.40}, late, cover_per_gpu_hour=3)
    prices = {e.name: e.totals.need.cover_per_gpu_hour.amount for e in result.comparison.standings}
    assert prices == {"H100 SXM": 3, "B200": Decimal("9.75")}


def test_work_is_priced_by_the_token_and_by_the_run():
    result = compared(
        {"B200": 3.90, "H100 SXM": 2.40}, tokens_per_gpu_second=500, run_gpu_hours=1e4
    )
    fast, plain = (each.totals.need for each in result.comparison.standings)
    # An H100's hour is 1.8 million tokens, and costs 3.90 ÷ 3.25 = 1.20 on the B200.
    per_million = [float(each.per_million_tokens.amount) for each in (fast, plain)]
    assert per_million == pytest.approx([1.20 / 1.8, 2.40 / 1.8], abs=1e-3)
    assert float(fast.per_run.amount) == pytest.approx(12_000, rel=1e-4)


@pytest.mark.parametrize(
    ("need", "winner"),
    [({"model_gb": 640}, "H100 SXM"), ({"model_gb": 641}, "H200 SXM"),
     ({"model_gb": 641, "model_gpus": 16}, "H100 SXM"), ({"model_gb": 1200}, None)],
)  # fmt: skip
def test_a_model_that_does_not_fit_rules_a_gpu_out(need, winner):
    """A node holds 8 × 80 GB of H100, or 8 × 141 GB of H200."""
    assert compared({"H100 SXM": 1, "H200 SXM": 3}, **need).comparison.cheapest == winner


def test_outages_of_the_fabric_widen_the_range_of_a_large_job():
    def median(one_fault_in):
        usual = shipped_assumptions()
        outages = replace(usual.wide_outages, one_fault_in=one_fault_in)
        need = Need(gpus=1024, start=date(2027, 1, 1), term_months=12)
        offer = Offer(name="A", price=Price(currency="USD", per_gpu_hour=Decimal(2)))
        plan = make_plan(need, offer, (), need.start, replace(usual, wide_outages=outages))
        return np.mean(drawn_factors(plan).stopped), cost_ranges(plan)[0].p90.amount

    (stopped, high), (never, low) = median(73), median(1e12)
    # The prior's mean is a fault in 20,000 hours. Drift and the length's spread add 5% and 16%.
    assert stopped == pytest.approx(1024 / 20_000 / 73 * 48 * 1.046 * 1.158, rel=0.1)
    assert (never, high > low) == (0, True)


class TestOwning:
    OWN: ClassVar = {
        "price_per_gpu": 30_000,
        "network_percent": 10,
        "kw_per_gpu": 1.5,
        "per_kwh": 0.1,
        "colocation_per_kw_month": 200,
        "engineers": 2,
        "spares_percent": 2,
        "resale_percent": 50,
    }

    def owning(self, rent=2.40, model="H100 SXM", **need):
        need = {"own": self.OWN, "tax_recoverable": True, "engineer_cost_per_year": 150_000} | need
        return compared({model: rent}, **need).owning

    def test_its_cash_is_that_of_a_spreadsheet(self):
        lines = {line.key: float(line.amount.amount) for line in self.owning().lines}
        assert lines == pytest.approx(
            {
                "purchase": 7_680_000,
                "network": 768_000,
                "power": 384 * 8760 * 0.1,
                "colocation": 384 * 200 * 12,
                "staff": 300_000,
                "spares": 168_960,
                "resale": -4_224_000,
            }
        )

    def test_financing_is_the_purchase_now_against_the_resale_later(self):
        free, financed = (
            float(self.owning(discount_rate_percent=rate).present_cost.amount) for rate in (0, 10)
        )
        running = 384 * (876 + 2400) + 300_000 + 168_960 + 256 * 6 * 12
        monthly = sum(1.1 ** (-month / 12) for month in range(1, 13)) / 12
        # Failures at the default rate add about half a percent to single-node serving.
        assert free == pytest.approx(1.005 * (8_448_000 - 4_224_000 + running), rel=0.003)
        assert financed == pytest.approx(
            1.005 * (8_448_000 - 4_224_000 / 1.1 + running * monthly), rel=0.003
        )

    def test_it_wins_from_the_term_and_the_use_that_it_names(self):
        own = {key: value for key, value in self.OWN.items() if key != "resale_percent"}
        months = self.owning(2.30, own=own).wins_from_months
        shorter, enough = (self.owning(own=own, term_months=n) for n in (months - 1, months))
        assert shorter.per_reference_hour.amount > 2.30 >= enough.per_reference_hour.amount
        use = self.owning(4).wins_from_use_percent
        tied = self.owning(expected_use_percent=use).per_reference_hour.amount
        assert float(tied) == pytest.approx(4, abs=0.002)
        assert self.owning(0.5).wins_from_months is self.owning(0.5).wins_from_use_percent is None

    @pytest.mark.parametrize(
        ("given", "key"),
        [({"model": "MI300X", "own": {}}, "price_per_gpu"), ({"term_months": 61}, "life_years")],
    )
    def test_what_cannot_be_known_is_unknown_and_says_what_would_settle_it(self, given, key):
        owning = self.owning(**given)
        assert owning.per_reference_hour is None
        assert f"need.own.{key}" in str(owning.remarks[0])

    def test_another_model_is_bought_for_the_same_work(self):
        same, faster = (self.owning(own=self.OWN | {"gpu_model": m}) for m in ("H100 SXM", "B200"))
        ratio = same.per_reference_hour.amount / faster.per_reference_hour.amount
        assert float(ratio) == pytest.approx(3.25, abs=0.01)
