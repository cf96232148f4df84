"""What a monitored month comes to, and what people hear of it."""

import random
from decimal import Decimal

import pytest
from django.urls import reverse

from procurement.models import Claim
from procurement.services.collecting import plan_for
from procurement.services.live import live_month_of
from procurement.services.monitors import collect_again, issue_collector_token, monitor_of
from procurement.services.statements import issue_statement
from ratings.models import Evidence
from tests.procurement.monitoring.fleet import (
    NODES,
    Fleet,
    at,
    contract_for,
    hours_by_node,
    pass_time,
    slurm_table,
)

EVERY_NODE = " ".join(NODES)


def subjects(mailoutbox):
    found = [mail.subject.partition(":")[0] for mail in mailoutbox]
    mailoutbox.clear()
    return found


@pytest.mark.parametrize("seed", range(4))
def test_any_history_gives_the_hours_that_its_samples_count(monitor, fleet, clock, seed):
    chance = random.Random(seed)
    troubles = [
        {"gpus": 7},
        {"gpus": 0},
        {"gpus": 0, "state": None},
        {"state": None},
        {"state": "drained", "reason": "NHC: bad link"},
        {"state": "down*", "gpus": 0},
    ]
    # Midnight is drawn often, since that is where one file ends and the next begins.
    times = [
        f"11-0{day} {hour}" for day in (1, 2, 3) for hour in ("00:00", "00:05", "09:00", "23:55")
    ]
    for _ in range(14):
        since, until = sorted(chance.sample(times, 2))
        fleet.set(chance.choice(NODES[1:]), since, until, **chance.choice(troubles))
    for when in ("11-02 10:00", "11-03 12:00", "11-04 01:00"):
        clock(when)
        fleet.collect(monitor)
        month = live_month_of(monitor).so_far
        down, watched = fleet.count("11-01 00:00", when)
        elapsed = 4 * (at(when) - at("11-01 00:00")).total_seconds() / 3600
        assert hours_by_node(month) == pytest.approx(down)
        assert month.watched_percent == pytest.approx(100 * watched / elapsed)


def test_the_page_shows_the_month_so_far(monitor, fleet, clock, client, procurer):
    fleet.set("n2", "11-01 20:00", "11-03 00:00", gpus=7)
    clock("11-02 06:00")
    fleet.collect(monitor)
    live = live_month_of(monitor)
    assert live.so_far.contract_percent == pytest.approx(100 - 100 * 10 / 120)
    assert [(down.entry.incident.node, down.entry.hours) for down in live.out_now] == [("n2", 10)]
    # Ten hours of 720 leave 98.6% at best, and the rest of the month is not counted as down.
    assert live.at_best.charges.credit.amount == 1152
    client.force_login(procurer)
    page = client.get(reverse("contract", args=[monitor.contract_id])).text
    for text in ("2025 so far", "91.667%", "$1,152", "GPU missing: 7 of 8", "<svg"):
        assert text in page
    figures = client.get(f"/api/v1/contracts/{monitor.contract_id}/live/").json()
    assert (figures["credit_at_least"]["amount"], figures["stale"]) == ("1152.00", False)
    assert [each["node"] for each in figures["nodes_out"]] == ["n2"]


def test_each_thing_is_told_once(monitor, fleet, clock, mailoutbox):
    fleet.set("n1", "11-01 22:00", "11-04 00:00", gpus=7)
    fleet.set("n3", "11-02 23:00", "11-04 00:00", gpus=0)
    for when, told in [
        ("11-01 23:30", []),
        ("11-02 00:30", ["A promised time was missed"]),
        ("11-02 01:30", []),
        ("11-02 01:45", ["A credit is building up"]),
        ("11-02 23:15", []),
        ("11-02 23:45", ["Monitoring has gone blind"]),
        ("11-03 09:00", []),
        ("11-03 10:15", ["A credit is building up"]),
        ("11-04 02:00", []),
    ]:
        clock(when)
        fleet.collect(monitor)
        fleet.collect(monitor)
        assert (when, subjects(mailoutbox)) == (when, told)


def test_a_collector_that_stops_is_told_of_once_and_its_data_show_their_age(
    monitor, fleet, clock, mailoutbox, client, procurer
):
    fleet.set("n1", "11-01 09:00", "11-01 10:00", gpus=7)
    clock("11-01 10:00")
    fleet.collect(monitor)
    for when, told in [("11-01 10:50", 0), ("11-01 11:10", 1), ("11-02 10:00", 0)]:
        clock(when)
        pass_time()
        assert subjects(mailoutbox) == ["Monitoring has gone blind"] * told
    # The node was out when last seen, and is not taken to have been out since.
    assert hours_by_node(live_month_of(monitor).at_best)["n1"] == 1
    client.force_login(procurer)
    assert "Monitoring is blind" in client.get(reverse("contract", args=[monitor.contract_id])).text

    clock("12-03 01:00")
    pass_time()
    month = monitor.contract.statements.get().contents
    assert (month.contract_percent, month.charges.credit) == (None, None)
    assert month.watched_percent == pytest.approx(100 * 10 / 720)


def test_a_month_ends_at_the_contracts_own_midnight(procurer, quick_pdfs, clock, monkeypatch):
    clock("11-29 00:00")
    monkeypatch.setattr(
        "procurement.services.collecting._LOOK_BACK", at("11-03 00:00") - at("11-01 00:00")
    )
    contract, fleet = contract_for(procurer.organisation, "Asia/Seoul"), Fleet()
    issue_collector_token(contract, user=None)
    fleet.set("n1", "11-30 10:00", "11-30 20:00", gpus=7)
    clock("11-30 14:50")
    fleet.collect(monitor_of(contract))
    assert not contract.statements.exists()
    clock("11-30 15:10")
    fleet.collect(monitor_of(contract))
    month = contract.statements.get().contents
    assert hours_by_node(month)["n1"] == 5
    assert "every 300 s" in str(month.findings[-1])
    assert Claim.unscoped.get().amount.amount == Decimal(1152)

    clock("12-02 15:10")
    fleet.collect(monitor_of(contract))
    newest = contract.statements.first()
    assert (hours_by_node(newest.contents)["n1"], newest.is_stale) == (5, False)
    versions = contract.statements.count()
    clock("12-03 15:10")
    fleet.collect(monitor_of(contract))
    assert contract.statements.count() == versions


def test_slurms_records_join_the_exporters_and_watch_no_blind_hour(monitor, fleet, clock):
    fleet.set(EVERY_NODE, "11-01 00:00", "11-04 00:00", state=None)
    fleet.set("n1", "11-01 10:00", "11-01 12:00", gpus=7)
    fleet.set("n2", "11-01 03:00", "11-01 04:00", gpus=7)
    fleet.set("n3", "11-01 06:00", "11-01 12:00", gpus=0)
    slurm = slurm_table(
        ("n1", "11-01 10:30", "11-02 16:00", "GPU fell off the bus"),
        ("n2", "11-01 02:00", "11-01 05:00", "Scheduled maintenance"),
        ("n4", "11-02 20:00", "11-09 00:00", "bad fan"),
    )
    clock("11-03 00:10")
    fleet.collect(monitor, slurm)
    live = live_month_of(monitor)
    assert hours_by_node(live.so_far) == pytest.approx({"n1": 30, "n2": 0, "n3": 0, "n4": 25 / 6})
    assert live.unwatched == {"n3": [(at("11-01 06:00"), at("11-01 12:00"))]}
    assert live.so_far.responses[0].worst_minutes == 30
    # The collector never runs again, so n4 is known to be out only until the last whole day's end.
    month = issue_statement(monitor.contract, at("11-01 00:00").date()).contents
    assert hours_by_node(month)["n4"] == 4


def test_a_time_within_a_step_of_the_promise_is_not_called_late(monitor, fleet, clock):
    fleet.set("n1 n2", "11-01 10:00", "11-01 11:00", gpus=7)
    # Twelve minutes are promised. Fifteen by the samples may have been eleven.
    fleet.set("n1", "11-01 10:15", "11-01 11:00", state="drained", reason="NHC")
    fleet.set("n2", "11-01 10:20", "11-01 11:00", state="drained", reason="NHC")
    clock("11-01 12:00")
    fleet.collect(monitor)
    assert live_month_of(monitor).so_far.responses[0].late == 1


def test_days_from_the_wrong_source_are_collected_again(monitor, fleet, clock, procurer):
    wrong = Fleet()
    wrong.set("n1", "11-01 00:00", "11-03 00:00", gpus=6)
    clock("11-03 06:00")
    wrong.collect(monitor)
    assert [day["day"] for day in plan_for(monitor)["days"]] == ["2025-11-03"]
    since = at("11-01 00:00").date()
    collect_again(monitor.contract, since=since, reason="Another cluster's.", user=procurer)
    fleet.collect(monitor)
    assert live_month_of(monitor).so_far.contract_percent == 100
    assert Evidence.unscoped.exclude(set_aside_at=None).count() == 2
