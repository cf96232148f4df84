import pytest

from clustervet.errors import InputError
from procurement.assessment.assess import assess_bid
from tests.procurement.builders import bid_inputs

PREPAID = {
    "prepayment__percent": 40,
    "prepayment__security": "none",
    "prepayment__refundable": True,
}
SHELL = {"parties__signer_is_special_purpose": True}
UNFUNDED = {
    "capacity__hardware_funded": False,
    "capacity__gpus_installed": 0,
    "capacity__gpus_accepted": 0,
    "capacity__gpus_uncommitted": 0,
}
OPEN_ENDED = {"delivery__long_stop": None}


def decided(changes, **must_haves):
    return assess_bid(bid_inputs(tender={"must_haves": must_haves}, **changes)).decision


@pytest.mark.parametrize(
    ("changes", "verdict", "keys"),
    [
        (PREPAID, "proceed_on_conditions", []),
        (SHELL | {"prepayment__percent": 0}, "proceed_on_conditions", []),
        (PREPAID | SHELL, "do_not_proceed", ["prepayment-at-risk"]),
        (PREPAID | SHELL | {"prepayment__percent": 10}, "proceed_on_conditions", []),
        (PREPAID | SHELL | {"parties__guarantor": "Invented Parent"}, "proceed_on_conditions", []),
        (SHELL | {"prepayment__percent": None}, "not_enough_evidence", ["prepayment-at-risk"]),
        (
            PREPAID | {"parties__signer_is_special_purpose": None},
            "not_enough_evidence",
            ["prepayment-at-risk"],
        ),
        (UNFUNDED | {"prepayment__percent": 0}, "proceed_on_conditions", []),
        (UNFUNDED | OPEN_ENDED | {"prepayment__percent": 0}, "do_not_proceed", ["no-way-out"]),
    ],
)
def test_only_both_halves_rule_a_bid_out_and_silence_clears_neither(changes, verdict, keys):
    decision = decided(changes)
    assert (decision.verdict, [each.key for each in decision.deal_breakers]) == (verdict, keys)


def test_it_says_what_would_have_to_change():
    decision = decided(PREPAID | SHELL)
    assert str(decision.reasons[0]).startswith("Deal-breaker: A large unsecured prepayment")
    assert "at most 10% of the committed cash is unsecured. Or instead:" in str(
        decision.conditions[0]
    )


def test_the_buyer_can_move_the_threshold_or_waive_it_for_a_reason():
    assert decided(PREPAID | SHELL, deal_breaker_prepayment_percent=40).verdict.proceeds
    waiver = {"deal_breaker": "prepayment-at-risk", "reason": "The board accepts it."}
    waived = decided(PREPAID | SHELL, waivers=[waiver])
    assert waived.verdict == "proceed_on_conditions"
    assert str(waived.reasons[0]).endswith("The board accepts it.")
    with pytest.raises(InputError):
        decided({}, waivers=[waiver | {"reason": " "}])


def test_five_conditions_by_money_at_stake_and_none_lost():
    pledged = {
        "prepayment__refundable": False,
        "finances__gpu_backed_loans": True,
        "exit__lender_non_disturbance": False,
    }
    weak = {
        "sla__down_means": "connectivity",
        "sla__sole_remedy": True,
        "sla__exclusions": ["GPU failures"],
        "delivery__billing_starts": "signature",
    }
    decision = decided(PREPAID | pledged | weak)
    assert (len(decision.conditions), len(decision.further_conditions)) == (5, 1)
    assert all("prepayment" in str(condition) for condition in decision.conditions[:2])
    secured = (
        PREPAID | pledged | {"prepayment__security": "escrow", "prepayment__secured_percent": 100}
    )
    assert [each.code for each in decided(secured).conditions] == ["condition.pledged"]


def test_the_questions_that_would_clear_one_are_asked_together():
    silent = {"parties__signer_is_special_purpose": None, "capacity__hardware_funded": None}
    way_out = str(decided(PREPAID | UNFUNDED | silent).conditions[0])
    assert (way_out.count("from the bidder"), way_out.count("?") > 1) == (1, True)
