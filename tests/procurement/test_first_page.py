from procurement.assessment.assess import assess_bid
from procurement.rendering.first_page import fit_first_page
from tests.procurement.builders import bid_inputs


def test_what_a_surplus_costs_is_not_crowded_out():
    tranches = [{"gpus": 256, "delivery": "2027-02-01"}, {"gpus": 768, "delivery": "2027-05-01"}]
    inputs = bid_inputs(
        cluster__nodes=128,
        price__gpus=1024,
        price__tranches=tranches,
        price__step_ups=[{"from_month": 7, "percent": 5}],
        delivery__ready_on=None,
        delivery__long_stop=None,
        delivery__billing_starts="signature",
    )
    assert "GPU-hours that are not needed" in fit_first_page(assess_bid(inputs)).fit[-1]
