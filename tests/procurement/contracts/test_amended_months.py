"""A month under terms that change. A node has 8 GPUs, and a day of it at $2 costs $384."""

from datetime import date

import pytest

from clustervet.errors import InputError
from procurement.contracts.statement import InService
from tests.procurement.contracts.months import APRIL, down, signed, statement

SIXTEENTH = date(2027, 4, 16)
EACH_NODE = {
    "sla__credit_steps": [{"below_percent": 99.5, "credit_percent": 10}],
    "sla__credit_base": "affected-nodes",
}


def amended(day, **terms):
    return ((day, signed(EACH_NODE | terms)),)


def test_each_day_is_charged_at_its_own_price_and_size():
    month = statement(
        down("n1", 24, 10, resumed_at=APRIL),
        terms=EACH_NODE,
        amended=amended(SIXTEENTH, price__per_gpu_hour="3"),
        in_service=(InService(64, date(2027, 1, 1), SIXTEENTH), InService(32, SIXTEENTH)),
    )
    charges = month.charges
    assert [(run.nodes, run.per_gpu_hour.amount, run.fee.amount) for run in charges.billed] == [
        (64, 2, 15 * 64 * 384),
        (32, 3, 15 * 32 * 576),
    ]
    assert charges.gpu_fee.amount == 645_120
    assert charges.credit.amount == (15 * 384 + 15 * 576) / 10
    assert charges.loss.amount == 10 * 16


def test_an_amendment_leaves_earlier_months_alone_and_governs_later_ones():
    later = amended(date(2027, 5, 1), price__per_gpu_hour="3")
    assert statement(terms=EACH_NODE, amended=later) == statement(terms=EACH_NODE)
    may = statement(terms=EACH_NODE, amended=later, month=date(2027, 5, 1))
    assert may.charges.gpu_fee.amount == 31 * 64 * 576


@pytest.mark.parametrize(("day", "credit"), [(APRIL.date(), 2304), (SIXTEENTH, 1152)])
def test_a_month_goes_by_the_sla_of_its_first_day_and_says_so(day, credit):
    steps = [{"below_percent": 99.5, "credit_percent": 20}]
    changed = amended(day, sla__credit_steps=steps)
    month = statement(down("n1", 24, 10), terms=EACH_NODE, amended=changed)
    assert month.charges.credit.amount == credit
    assert ("statement.sla_amended" in [f.code for f in month.findings]) is (day == SIXTEENTH)


def test_an_early_end_stops_the_fee_and_the_downtime():
    month = statement(down("n1", 9 * 24, None), terms=EACH_NODE, ended_on=date(2027, 4, 10))
    assert month.charges.gpu_fee.amount == 10 * 64 * 384
    assert (month.entries[0].hours, month.shortfalls[0].uptime_percent) == (24, 90)
    with pytest.raises(InputError, match="after the contract was ended"):
        statement(ended_on=date(2027, 3, 31))
