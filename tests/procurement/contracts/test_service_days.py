from datetime import date

import pytest

from clustervet.errors import InputError
from procurement.contracts.service_days import service_days
from procurement.contracts.statement import InService
from procurement.terms.bid import Delivery
from tests.procurement.contracts.months import down, statement

ON_DELIVERY = Delivery(billing_starts="delivery")
ON_ACCEPTANCE = Delivery(billing_starts="acceptance")
DEEMED = Delivery(billing_starts="acceptance", deemed_acceptance_days=10)


def april(day):
    return day and date(2027, 4, day)


@pytest.mark.parametrize(
    ("terms", "delivered", "verdicts", "counted", "expected"),
    [
        (ON_ACCEPTANCE, None, {}, False, [(1, None)]),
        (ON_ACCEPTANCE, 3, {}, False, [(3, None)]),
        (ON_ACCEPTANCE, 3, {20: True}, False, [(20, None)]),
        (ON_ACCEPTANCE, 3, {20: True}, True, [(3, None)]),
        (ON_ACCEPTANCE, 3, {20: False}, False, []),
        (ON_ACCEPTANCE, 3, {20: False}, True, [(3, 20)]),
        (ON_ACCEPTANCE, 3, {5: True, 20: False}, False, [(5, 20)]),
        (DEEMED, 3, {5: False, 25: True}, False, [(25, None)]),
        (DEEMED, 3, {20: False}, False, [(13, 20)]),
        (DEEMED, 3, {20: True}, False, [(13, None)]),
        (ON_DELIVERY, 3, {9: False, 12: False, 20: True, 25: True}, False, [(3, 9), (20, None)]),
        (Delivery(), 3, {20: False}, False, [(3, 20)]),
        (ON_DELIVERY, None, {20: True}, False, [(20, None)]),
    ],
)
def test_days_in_service(terms, delivered, verdicts, counted, expected):
    found = service_days(
        4,
        due_on=april(1),
        delivered_on=april(delivered),
        verdicts=[(april(day), accepted) for day, accepted in verdicts.items()],
        terms=terms,
        already_counted=counted,
    )
    served = [(each.since, each.until) for each in found if each.since != each.until]
    assert served == [(april(since), april(until)) for since, until in expected]


def test_the_days_between_a_rejection_and_an_acceptance_are_neither_charged_nor_down():
    days = (InService(64, april(1), april(11)), InService(64, april(21)))
    # From the 10th to the 22nd, of which the first and last days are in service.
    month = statement(down("n1", 9 * 24, 12 * 24), down("n2", 300, 5), in_service=days)
    assert month.charges.gpu_fee.amount == 20 * 24 * 64 * 16
    assert [entry.hours for entry in month.entries] == [48]
    assert month.contract_percent == month.measures.gpu_hours_percent == 100 - 10 / 64
    assert [miss.uptime_percent for miss in month.misses] == [90]


@pytest.mark.parametrize(
    ("since", "until", "cause"),
    [
        (date(2027, 1, 1), date(2027, 3, 22), "after the rejection on 2027-03-22"),
        (date(2027, 5, 2), None, "the first entered service on 2027-05-02"),
        (date(2027, 6, 1), date(2027, 6, 1), "each was rejected"),
    ],
)
def test_a_refusal_names_its_cause(since, until, cause):
    with pytest.raises(InputError, match=cause):
        statement(in_service=(InService(64, since, until),))
