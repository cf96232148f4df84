"""Commitments that are made for each rack or node, and jobs that take whole racks."""

from dataclasses import replace
from datetime import date

import pytest

from procurement.assessment.assess import assess_bid
from procurement.assessment.corrections import CORRECTIONS
from procurement.contracts.build import build_statement
from procurement.contracts.statement import InService
from procurement.risks.downtime import fleet_of
from tests.procurement.builders import bid_inputs
from tests.procurement.contracts.months import APRIL, BARE_GB200, down, statement, watched
from tests.procurement.contracts.uploads import month_of, table, upload

EACH_RACK = {"sla__scope": "rack", "sla__credit_base": "affected-nodes"}
#: One rack of sixteen for 7.2 of 720 hours: 99% for that rack, and 99.9375% on average.
OUTAGE = [down(f"a{n}", 10, 7.2, rack="A") for n in range(3)]
EARLIER = (date(2027, 2, 1), date(2027, 3, 1))


def test_one_rack_misses_the_month_and_counts_towards_termination():
    month = statement(*OUTAGE, terms=EACH_RACK, missed_months=EARLIER)
    assert (month.contract_percent, month.commitment_met) == (99.9375, False)
    assert [(each.name, each.uptime_percent) for each in month.misses] == [("A", 99)]
    assert month.may_terminate
    assert str(month.findings[0]).startswith("Part of the cluster missed the 99.5% committed")


def test_a_racks_miss_is_proven_despite_a_gap_in_the_logs():
    month = statement(*OUTAGE, terms=EACH_RACK, windows=[watched(end=APRIL.replace(day=10))])
    assert (month.contract_percent, month.commitment_met) == (None, False)
    assert "at most 99.938%" in str(month.findings[0])


@pytest.mark.parametrize(
    ("terms", "hours", "met"),
    [
        (EACH_RACK, 3.6, True),
        ({"sla__scope": "node"}, 3.6, True),
        ({"sla__scope": "node"}, 7.2, False),
        ({"sla__scope": "cluster"}, 7.2, True),
    ],
)
def test_only_a_commitment_for_the_cluster_goes_by_the_average(terms, hours, met):
    month = statement(*(down(f"a{n}", 10, hours, rack="A") for n in range(3)), terms=terms)
    assert (month.commitment_met, not month.misses) == (met, met)


def test_three_months_of_one_short_node_give_the_right_to_terminate(signed):
    for month in (2, 3, 4):
        log = table(("n1", f"0{month}-02T00:00", f"0{month}-02T08:00"))
        upload(signed, log, f"{month}.csv", since=(month, 1), until=(month + 1, 1))
        assert month_of(signed, month).may_terminate == (month == 4)


def test_a_month_that_was_judged_by_its_average_asks_to_be_drawn_up_again(
    signed, client, procurer, monkeypatch
):
    def by_average(inputs):
        return replace(build_statement(inputs), commitment_met=True)

    upload(signed, table(("n1", "04-02T00:00", "04-02T08:00")))
    with monkeypatch.context() as patch:
        patch.setattr("procurement.contracts.build.build_statement", by_average)
        month_of(signed)
    client.force_login(procurer)
    page = client.get(f"/contracts/statements/{signed.statements.get().pk}/")
    assert "judged the commitment by the average" in page.text
    month_of(signed)
    assert [each.commitment_met for each in signed.statements.all()] == [False, True]


@pytest.mark.parametrize("gpus", [72, 144, 512])
def test_a_job_on_every_rented_gpu_fits_and_stops_with_any_node(gpus):
    nodes = gpus // 4
    month = statement(
        down("a1", 10, 36, rack="A"),
        terms=BARE_GB200 | {"tender": {"need__gpus": gpus}},
        in_service=(InService(nodes, date(2027, 1, 1)),),
        windows=[watched(nodes=nodes)],
    )
    assert (month.measures.schedulable_percent, month.measures.notes) == (95, ())


def test_a_job_that_fits_in_blocks_keeps_each_racks_spares():
    bid = bid_inputs(**BARE_GB200).bid
    assert fleet_of(bid, nodes=36, job_gpus=128).block_gpus == 64
    assert fleet_of(bid, nodes=18, job_gpus=144).spare_blocks < 0


def test_the_dossier_places_it_too_and_a_correction_names_the_figure():
    now = assess_bid(bid_inputs(**BARE_GB200, tender={"need__gpus": 256}))
    measured = now.risks.sla.availability
    assert measured.schedulable_percent is not None
    assert "availability.job_too_large" not in [note.code for note in measured.notes]
    [correction] = [each for each in CORRECTIONS if "NVL72 blocks" in each.text]
    assert correction.names("risks.sla.availability.schedulable_percent")

    def issued(availability):
        return {"risks": {"sla": {"availability": availability}}}

    assert correction.applies(issued({"notes": [{"code": "availability.job_too_large"}]}), now)
    assert not correction.applies(issued({"notes": []}), now)
    assert not correction.applies(issued(None), now)


def rack_out(rack, nodes=3):
    return [down(f"{rack}-{n}", 10, 7.2, rack=rack) for n in range(nodes)]


@pytest.mark.parametrize(
    ("outages", "credited"),
    [
        (rack_out("R4"), {"R4": 10}),
        (rack_out("R3"), {"R3": 18}),
        (rack_out("R0") + rack_out("R3"), {"R0": 18, "R3": 10}),
        (rack_out("R4", nodes=11), {"R4": 18}),
        (rack_out("R17") + rack_out("R18"), {"R17": 18, "R18": 10}),
        (rack_out("north"), {"north": 10}),
    ],
    ids=["last", "not last", "from nought", "too many for it", "site's numbers", "no number"],
)
def test_a_short_last_rack_is_credited_for_the_nodes_that_it_holds(outages, credited):
    """64 nodes are three racks of 18 and one of 10."""
    month = statement(*outages, terms=EACH_RACK | {"sla__rack_nodes": 18})
    assert {each.name: each.nodes for each in month.shortfalls} == credited
    # Each node costs 8 x $2 x 720 h, of which 30% is due.
    assert month.charges.credit.amount == sum(credited.values()) * 3456


@pytest.mark.parametrize(("nodes", "credit"), [(1, 11_520), (16, 184_320), (40, 184_320)])
def test_the_cap_is_on_the_whole_monthly_fee_and_not_on_each_nodes(nodes, credit):
    """A node's fee is $11,520, and a quarter of the fee for 64 is $184,320."""
    terms = {
        "sla__credit_base": "affected-nodes",
        "sla__credit_steps": [{"below_percent": 99.5, "credit_percent": 100}],
        "sla__credit_cap_percent": 25,
    }
    month = statement(*(down(f"n{n}", 10, 7.2) for n in range(nodes)), terms=terms)
    assert month.charges.credit.amount == credit
