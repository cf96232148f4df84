"""With no fees, failures or engineers, an hour of work costs the price over the speed."""

from datetime import date

import pytest

from pricing.costing.offers import calculate_cost, load_cost_inputs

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


def compared(prices, **need):
    offers = [
        {
            "name": model,
            "cluster": {"gpu_model": model},
            "price": {"per_gpu_hour": price, **dict.fromkeys(FEES.split(), 0)},
            "reliability": {"mtbf_hours": 1e9, "basis": "assumed"},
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
