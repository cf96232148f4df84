"""Only a contract's own nodes count, on their own days. A node's day costs $384."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pytest

from procurement.contracts.statement import InService
from tests.procurement.contracts.months import APRIL, down, statement, watched
from tests.procurement.contracts.test_amended_months import EACH_NODE, SIXTEENTH


def names(letter):
    return tuple(f"{letter}{number}" for number in range(32))


FIRST = InService(32, date(2027, 1, 1), names=names("a"))
SECOND = InService(32, SIXTEENTH, names=names("b"))


def test_nodes_not_yet_in_service_or_never_rented_are_apart_and_enter_no_figure():
    faults = down("b1", 0, 300), down("x1", 0, None), down("x2", 0, None, shows_downtime=False)
    month = statement(*faults, in_service=(FIRST, SECOND))
    assert [(entry.outside, entry.excluded_because.code) for entry in month.entries] == [
        (True, "exclusion.not_in_service"),
        (True, "exclusion.not_rented"),
        (True, "exclusion.not_rented"),
    ]
    assert (month.contract_percent, month.measures.down_node_hours) == (100, 0)
    assert (month.charges.loss.amount, month.outturn.faults) == (0, 0)


def test_a_node_is_judged_on_its_own_days_and_fee():
    # It is down for 2 of its 360 hours, which is 0.56%. Of the month's 720 it would be 0.28%.
    month = statement(down("B1.dc.example", 350, 12), in_service=(FIRST, SECOND), terms=EACH_NODE)
    assert month.entries[0].hours == 2
    assert month.shortfalls[0].uptime_percent == pytest.approx(100 - 200 / 360)
    assert month.charges.credit.amount == 15 * 384 / 10


def test_an_unknown_name_counts_only_while_a_node_in_service_has_none():
    tranches = FIRST, replace(SECOND, names=("b0",))
    assert statement(down("x1", 350, 30), in_service=tranches).entries[0].hours == 20


def test_a_log_of_other_nodes_watches_none_of_ours():
    def percent(*letters):
        windows = [replace(watched(nodes=32), names=names(letter)) for letter in letters]
        return statement(windows=windows, in_service=(FIRST, SECOND)).watched_percent

    assert [percent("x"), percent("b"), percent("a", "b")] == [0, pytest.approx(100 / 3), 100]


@pytest.mark.parametrize("seed", range(5))
def test_availability_matches_a_count_of_each_nodes_hours_in_service(seed):
    rng = random.Random(seed)
    tranches = (
        replace(FIRST, until=date(2027, 4, 8)),
        replace(FIRST, since=date(2027, 4, 20)),
        SECOND,
    )
    faults = [
        down(
            f"{rng.choice('abx')}{rng.randrange(4)}",
            rng.randrange(-50, 720),
            rng.choice([None, 5, 90]),
        )
        for _ in range(20)
    ]
    moments = [APRIL + timedelta(hours=hour) for hour in range(720)]
    served = {(n, at) for t in tranches for at in moments if t.covers(at.date()) for n in t.names}
    out = {
        (each.node, at)
        for each in faults
        for at in moments
        if each.occurred_at <= at and not (each.recovered_at and each.recovered_at <= at)
    }
    expected = 100 - 100 * len(out & served) / len(served)
    month = statement(*faults, in_service=tranches)
    assert month.contract_percent == pytest.approx(expected)
    assert month.measures.gpu_hours_percent == pytest.approx(expected)
