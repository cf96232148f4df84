import re

import pytest

from clustervet import schema
from clustervet.errors import InputError
from procurement.assessment.assess import assess_bid
from procurement.comparison.ranking import compare_bids
from procurement.comparison.snapshot import Comparison
from tests.procurement.builders import bid_inputs, price_only_inputs

FORMULA = {"award__rule": "price-formula"}


def compared(*inputs):
    return compare_bids(map(assess_bid, inputs))


def advice(comparison):
    return " ".join(map(str, comparison.recommendation))


def test_one_bid_can_be_compared():
    comparison = compared(bid_inputs())
    assert comparison.recommended == "sound"
    assert "only bid" in advice(comparison)


def test_the_price_formula_ignores_a_bid_that_is_out():
    comparison = compared(
        bid_inputs("dear", tender=FORMULA, price__per_gpu_hour=2.5),
        bid_inputs("fair", tender=FORMULA),
        price_only_inputs(**FORMULA),
    )
    assert [(bid.name, bid.rank, bid.score.parts[0].points) for bid in comparison.bids] == [
        ("fair", 1, 40),
        ("dear", 2, 40 * 2 / 2.5),
        ("silent", None, None),
    ]
    assert all(part.points is None for part in comparison.bids[2].score.parts)
    assert "Why not the cheapest? silent" in advice(comparison)
    assert schema.load(Comparison, schema.dump(comparison)) == comparison


def test_a_bid_below_the_technical_cutoff_is_not_ranked():
    tender = FORMULA | {"award__technical_cutoff_percent": 80}
    risky = {"sla__sole_remedy": True, "delivery__billing_starts": "signature"}
    comparison = compared(
        bid_inputs("risky", tender=tender, price__per_gpu_hour=1, **risky),
        bid_inputs(tender=tender),
    )
    assert [bid.rank for bid in comparison.bids] == [1, None]
    assert "below the cut-off of 80%" in advice(comparison)


def test_the_price_that_flips_the_award_does_flip_it():
    def with_rival_at(price):
        rival = bid_inputs("rival", price__per_gpu_hour=price, sla__sole_remedy=True)
        return compared(bid_inputs(), rival)

    flip = next(flip for flip in with_rival_at(2).flips if flip.code == "flip.price")
    price = float(re.search(r"\$([\d.]+\d)", str(flip))[1])
    assert with_rival_at(price - 0.01).recommended == "rival"
    assert with_rival_at(price + 0.01).recommended == "sound"


def test_a_tie_recommends_nobody():
    comparison = compared(bid_inputs("one"), bid_inputs("two"))
    assert ([bid.rank for bid in comparison.bids], comparison.recommended) == ([1, 1], None)
    assert comparison.shared_sites == ()


def test_nothing_is_recommended_when_no_bid_qualifies():
    comparison = compared(price_only_inputs())
    assert (comparison.recommended, comparison.bids[0].score.total) == (None, None)


def test_a_reseller_of_a_rivals_hardware_is_flagged():
    reseller = bid_inputs("broker", parties__hardware_owner="Sound Example Cloud")
    (shared,) = compared(bid_inputs(), reseller).shared_sites
    assert shared.bids == ("broker", "sound")


def test_bids_for_different_tenders_are_refused():
    with pytest.raises(InputError, match="different tender terms"):
        compared(bid_inputs(), bid_inputs("other", tender={"need__gpus": 256}))
