"""Where a month, a contract or a source begins and ends."""

from datetime import date, timedelta

import pytest
from django.urls import reverse

from procurement.services.acceptance import record_delivery
from procurement.services.amendments import end_contract
from procurement.services.live import live_month_of
from procurement.services.monitors import collect_again, monitor_of
from procurement.services.rulings import rule_on_outage
from procurement.services.statements import issue_statement
from procurement.services.tranche_nodes import name_nodes
from ratings.services.evidence import add_evidence
from tests.procurement.monitoring.fleet import NODES, at, hours_by_node, pass_time, slurm_table


@pytest.fixture
def recent_days(monkeypatch):
    monkeypatch.setattr("procurement.services.collecting._LOOK_BACK", timedelta(1))


def test_the_contract_says_how_many_gpus_a_node_should_list(monitor, fleet, clock):
    fleet.set("n1", "11-01 10:00", "11-01 10:05", gpus=9)
    fleet.set("n2", "11-01 20:00", "11-03 02:00", gpus=4)
    clock("11-03 06:00")
    fleet.collect(monitor)
    month = live_month_of(monitor).so_far
    assert hours_by_node(month) == {"n1": 0, "n2": 30, "n3": 0, "n4": 0}
    assert month.watched_percent == 100


def test_slurms_outage_counts_on_a_day_that_prometheus_has_forgotten(monitor, fleet, clock):
    fleet.dark("n1 n2 n3 n4", "10-31 00:00", "11-03 00:00")
    slurm = slurm_table(("n1", "11-01 08:00", "11-01 15:00", "bad fan"))
    for when in ("11-03 06:00", "11-03 12:15"):
        clock(when)
        fleet.collect(monitor, slurm)
    month = live_month_of(monitor).so_far
    assert hours_by_node(month)["n1"] == 7
    assert month.watched_percent == pytest.approx(100 * 12.25 / 60.25)


def test_a_promise_that_runs_out_after_the_months_end_is_told_once(
    monitor, fleet, clock, mailoutbox, recent_days
):
    fleet.set("n1", "11-30 23:00", "12-01 04:00", gpus=7)
    fleet.set("n2", "11-30 20:00", "12-01 04:00", gpus=7)
    told = []
    for when in ("11-30 23:30", "12-01 00:30", "12-01 01:30", "12-01 05:00"):
        clock(when)
        fleet.collect(monitor)
        late = (mail.body for mail in mailoutbox if "promised" in mail.subject)
        told.append([body.partition(",")[0] for body in late])
        mailoutbox.clear()
    assert told == [["n2"], [], ["n1"], []]


def test_blindness_is_not_told_again_as_it_eases_or_at_midnight(monitor, fleet, clock, mailoutbox):
    fleet.dark("n3", "10-31 00:00", "11-01 06:00")
    fleet.dark("n4", "10-31 00:00", "11-01 12:00")
    fleet.dark("n1 n2 n3 n4", "11-01 20:00", "11-03 00:00")
    sent = []
    for when in ("11-01 02:00", "11-01 07:00", "11-01 22:00", "11-02 02:00"):
        clock(when)
        fleet.collect(monitor)
        sent.append(len(mailoutbox))
    assert sent == [1, 1, 2, 2]


def test_a_contract_that_was_ended_closes_its_last_month_at_once(
    monitor, fleet, clock, procurer, client
):
    fleet.set("n1", "11-01 10:00", "11-05 00:00", gpus=7)
    clock("11-02 06:00")
    fleet.collect(monitor)
    contract = monitor.contract
    end_contract(contract, ended_on=date(2025, 11, 1), reason="Terminated.", user=procurer)
    contract.refresh_from_db()
    clock("11-02 06:15")
    fleet.collect(monitor_of(contract))
    assert hours_by_node(contract.statements.get().contents)["n1"] == 14
    client.force_login(procurer)
    page = client.get(reverse("contract", args=[contract.pk])).text
    assert "Nodes out" not in page
    assert "Connect the cluster" not in page


def test_days_whose_slurm_tables_are_alike_each_count(monitor, fleet, clock, procurer):
    fleet.set("n1 n2 n3 n4", "10-31 00:00", "11-06 00:00", state=None)
    slurm = slurm_table(("n1", "11-01 08:00", "11-09 00:00", "bad fan"))
    clock("11-05 06:00")
    fleet.collect(monitor, slurm)
    assert hours_by_node(live_month_of(monitor).so_far)["n1"] == 94
    month = issue_statement(monitor.contract, date(2025, 11, 1)).contents
    assert hours_by_node(month)["n1"] == 88
    collect_again(monitor.contract, since=date(2025, 11, 3), reason="A slip.", user=procurer)
    assert hours_by_node(live_month_of(monitor_of(monitor.contract)).so_far)["n1"] == 40
    fleet.collect(monitor, slurm)
    assert hours_by_node(live_month_of(monitor).so_far)["n1"] == 94


def test_polling_beside_a_collector_loses_none_of_slurms_records(monitor, fleet, clock):
    slurm = slurm_table(("n1", "11-01 08:00", "11-01 10:00", "bad fan"))
    for when, records, hours in [
        ("11-01 23:45", None, 0),
        ("11-01 23:45", slurm, 2),
        ("11-01 23:55", None, 2),
        # The collector has stopped, and polling carries on.
        ("11-02 01:00", None, 2),
    ]:
        clock(when)
        fleet.collect(monitor, records)
        assert hours_by_node(live_month_of(monitor).so_far)["n1"] == hours
    assert live_month_of(monitor).so_far.contract_percent == pytest.approx(98)


def test_a_kernel_log_of_the_same_fault_adds_no_second_outage(monitor, fleet, clock):
    fleet.set("n1", "11-01 10:05", "11-01 14:00", gpus=7)
    clock("11-01 18:00")
    fleet.collect(monitor)
    line = "2025-11-01T10:02:00+00:00 n1 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1"
    contract = monitor.contract
    add_evidence(contract.fleet, f"{line}\n".encode(), name="kern.log", owner=contract.owner)
    pass_time()
    (entry,) = live_month_of(monitor).so_far.entries
    assert entry.hours == pytest.approx(4 - 2 / 60)


@pytest.mark.parametrize("by_slurm", [False, True])
def test_an_outage_that_lasts_redraws_the_last_month_only_when_it_ends(
    monitor, fleet, clock, recent_days, by_slurm
):
    slurm = slurm_table(("n1", "11-30 10:00", "12-03 10:00", "bad fan")) if by_slurm else None
    fleet.set("n1", "11-30 10:00", "12-03 10:00", gpus=8 if by_slurm else 7, state=None)
    versions = []
    for day in ("12-01", "12-02", "12-03", "12-04"):
        clock(f"{day} 00:20")
        fleet.collect(monitor, slurm)
        newest = monitor.contract.statements.first()
        assert (hours_by_node(newest.contents)["n1"], newest.is_stale) == (14, False)
        versions.append(newest.version)
    assert versions == [1, 1, 1, 2]
    assert newest.contents.responses[1].worst_minutes == 72 * 60


def hours(month):
    return {e.incident.node: (e.hours, e.open_since) for e in month.entries if not e.outside}


def test_a_replaced_node_is_claimed_only_until_its_replacement_works(
    monitor, fleet, clock, procurer, monkeypatch
):
    monkeypatch.setattr("tests.procurement.monitoring.fleet.NODES", [*NODES, "n5"])
    name_nodes(monitor.contract.tranches.get(), names="n[1-5]", reason="A swap.", user=procurer)
    fleet.dark("n5", "10-31 00:00", "11-01 14:00")
    fleet.set("n1", "11-01 10:00", "11-04 00:00", gpus=0, state="down", reason="RMA")
    fleet.set("n2", "11-01 20:00", "11-01 23:00", gpus=7)
    clock("11-02 00:10")
    fleet.collect(monitor)
    november = date(2025, 11, 1)
    month = issue_statement(monitor.contract, november).contents
    assert hours(month) == {"n1": (4, at("11-01 14:00")), "n2": (3, None)}
    ruling = {"verdict": "ended", "ended_at": at("11-01 15:00"), "reason": "Jobs ran from then."}
    rule_on_outage(monitor.contract, month.entries[0], **ruling, user=procurer)
    clock("11-03 06:00")
    fleet.collect(monitor)
    month = live_month_of(monitor).so_far
    assert hours(month) == {"n1": (5, None), "n2": (3, None)}
    assert month.contract_percent == pytest.approx(100 - 100 * 8 / (4 * 54))


def test_another_tenants_nodes_neither_earn_a_credit_nor_cover_a_gap(
    monitor, fleet, clock, procurer, monkeypatch, mailoutbox
):
    monkeypatch.setattr("tests.procurement.monitoring.fleet.NODES", [*NODES, "x1", "x2"])
    fleet.dark("n2", "11-01 01:00", "11-01 03:00")
    clock("11-01 04:00")
    fleet.collect(monitor)
    assert live_month_of(monitor).so_far.contract_percent is None
    fleet.set("x1", "11-01 10:00", "11-01 20:00", gpus=7)
    fleet.set("n1", "11-01 21:00", "11-01 22:00", gpus=7)
    clock("11-01 23:00")
    fleet.collect(monitor)
    assert not live_month_of(monitor).at_best.shortfalls
    (mail,) = mailoutbox
    assert "shows 6 nodes where 4 are in service" in mail.body
    name_nodes(monitor.contract.tranches.get(), names="n[1-4]", reason="Ours.", user=procurer)
    live = live_month_of(monitor)
    assert (hours(live.so_far), live.surplus) == ({"n1": (1, None)}, None)
    assert live.so_far.watched_percent == pytest.approx(100 * 90 / 92)


def test_a_tranche_counts_from_the_day_that_it_arrives(monitor, fleet, clock, procurer, mailoutbox):
    fleet.dark("n1 n2 n3", "10-31 00:00", "11-02 00:00")
    fleet.set("n4", "11-01 00:00", "11-02 01:00", gpus=7)
    clock("11-02 10:00")
    tranche = monitor.contract.tranches.get()
    record_delivery(tranche, date(2025, 11, 2), user=procurer)
    fleet.collect(monitor)
    month = live_month_of(monitor).so_far
    assert (hours(month), month.contract_percent) == ({"n4": (1, None)}, pytest.approx(97.5))
    assert not mailoutbox


@pytest.mark.parametrize(
    ("series", "records", "blind"),
    [(True, False, False), (False, False, True), (False, True, False)],
)
def test_a_month_says_when_no_scheduler_was_heard(monitor, fleet, clock, series, records, blind):
    if not series:
        fleet.set("n1 n2 n3 n4", "11-01 02:00", "11-02 00:00", state=None)
    clock("11-01 08:00")
    fleet.collect(
        monitor, slurm_table(("n1", "11-01 03:00", "11-01 04:00", "bad fan")) if records else None
    )
    live = live_month_of(monitor)
    said = [each for each in live.so_far.findings if each.code == "statement.no_scheduler"]
    assert said == [live.no_scheduler] * blind
