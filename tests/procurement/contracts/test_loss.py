"""The job needs all 64 nodes, and a node-hour costs $16. April has 720 hours."""

import random
from datetime import timedelta

import pytest

from procurement.contracts.statement import InService
from tests.procurement.contracts.months import APRIL, down, statement, watched

NO_CREDITS = {"sla__credit_steps": []}


def hour(count):
    return APRIL + timedelta(hours=count)


def said(month):
    return {finding.code: str(finding) for finding in month.findings}


def test_a_stall_that_is_not_on_record_gives_bounds_from_the_time_the_job_could_not_be_placed():
    month = statement(down("n1", 10, 180), terms=NO_CREDITS)
    charges, seen = month.charges, month.outturn
    assert month.measures.schedulable_percent == 75
    assert (charges.loss, charges.uncompensated) == (None, None)
    assert charges.loss_at_least.amount == charges.uncompensated_at_least.amount == 180 * 64 * 16
    assert (seen.goodput_percent, seen.per_useful_gpu_hour) == (None, None)
    assert seen.goodput_at_most_percent == pytest.approx(75)
    assert seen.per_useful_gpu_hour_at_least.amount >= 2 / 0.75
    assert "resumed_at" in said(month)["statement.unresumed"]
    assert "180.0 h" in said(month)["statement.unplaced"]


def test_a_recorded_resumption_settles_the_figures():
    month = statement(down("n1", 10, 180, resumed_at=hour(191)), terms=NO_CREDITS)
    charges, seen = month.charges, month.outturn
    assert charges.loss.amount == charges.uncompensated.amount == 181 * 64 * 16
    assert seen.goodput_percent == pytest.approx(100 * (720 - 181) / 720)
    assert charges.loss_at_least is seen.goodput_at_most_percent is None
    assert "statement.unresumed" not in said(month)


def test_a_least_loss_below_the_credit_leaves_the_rest_unknown_and_not_zero():
    spare = {"tender": {"need__gpus": 512, "need__workload": "inference"}}
    charges = statement(down("n1", 10, 240), terms=spare).charges
    assert (charges.loss_at_least.amount, charges.credit.amount) == (240 * 16, 221_184)
    assert charges.uncompensated is charges.uncompensated_at_least is None


def test_a_fault_that_no_record_times_is_no_loss_of_zero():
    month = statement(down("n1", 10, None, shows_downtime=False))
    assert month.charges.loss is month.charges.loss_at_least is month.charges.uncompensated is None
    assert month.outturn.goodput_percent is None
    assert "not claimed" in said(month)["statement.open_faults"]


def test_a_stall_counts_in_the_month_after_its_node_came_back():
    assert statement(down("n1", -9, 2, resumed_at=hour(3))).charges.loss.amount == 3 * 64 * 16
    assert statement(down("n1", -9, 2)).charges.loss.amount == 0


def test_time_that_no_log_watched_does_not_count_as_useful():
    month = statement(down("n1", 0, 90, resumed_at=hour(90)), windows=[watched(end=hour(360))])
    assert (month.charges.loss, month.charges.loss_at_least.amount) == (None, 90 * 64 * 16)
    assert month.outturn.goodput_percent == pytest.approx(75)


@pytest.mark.parametrize("seed", range(5))
def test_the_loss_matches_a_count_of_hours(seed):
    rng = random.Random(seed)
    faults = [
        (f"n{rng.randrange(6)}", rng.randrange(-30, 730), rng.randrange(1, 60), stall)
        for stall in [None, None, None, 0, 0, 1, 5, 20, 80]
    ]
    expected = 0
    for now in range(720):
        out = {node for node, at, hours, _ in faults if at <= now < at + hours}
        idle = any(
            at <= now < at + (hours if stall is None else stall) for _, at, hours, stall in faults
        )
        expected += 64 if idle else len(out)
    charges = statement(
        *(
            down(node, at, hours, resumed_at=None if stall is None else hour(at + stall))
            for node, at, hours, stall in faults
        )
    ).charges
    assert charges.loss_at_least.amount == expected * 16


@pytest.mark.parametrize("unrecorded", [{}, {"shows_downtime": False}])
def test_an_incident_on_days_out_of_service_leaves_the_loss_settled(unrecorded):
    days = (InService(64, hour(0).date(), hour(240).date()), InService(64, hour(480).date()))
    timed = down("n1", 230, 260, resumed_at=hour(232))
    month = statement(timed, down("n2", 300, 5, **unrecorded), in_service=days, terms=NO_CREDITS)
    # The job stood for 2 hours. The node was out for 8 more before the rejection, and 10 after.
    assert month.charges.loss.amount == (2 * 64 + 8 + 10) * 16
    assert not said(month).keys() & {"statement.unresumed", "statement.untimed"}
