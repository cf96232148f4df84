"""Statements, acceptance and the availability command agree on which node a name means."""

import json
from dataclasses import replace
from io import StringIO

import pytest
from django.core.management import call_command

from procurement.risks.availability import Fleet, measure_availability
from ratings.records import FaultKind, Outcome
from tests.procurement.contracts.months import APRIL, MAY, down, statement
from tests.procurement.contracts.test_acceptance_rules import health, judge, log

# A node's April costs 8 GPUs × 720 h × $2 = $11,520, and 99.5% of it leaves 3.6 h.
EACH_NODE = {
    "sla__credit_steps": [{"below_percent": 99.5, "credit_percent": 10}],
    "sla__credit_base": "affected-nodes",
}
A, B = "gpu-01.a.example", "gpu-01.b.example"


def credit(*incidents, **terms):
    return statement(*incidents, terms=EACH_NODE | terms).charges.credit.amount


@pytest.mark.parametrize("second", ["gpu-01", "GPU-01", " gpu-01 ", "gpu-01.dc.example"])
def test_two_three_hour_faults_on_one_node_earn_a_credit(second):
    assert credit(down("gpu-01", 10, 3), down(second, 100, 3)) == 1152


def test_a_full_name_beside_the_short_one_does_not_double_a_claim():
    once = statement(down("gpu-01", 10, 6), terms=EACH_NODE)
    twice = statement(down("gpu-01", 10, 6), down("gpu-01.dc.example", 10, 6), terms=EACH_NODE)
    assert [(each.name, each.credit.amount) for each in twice.shortfalls] == [("gpu-01", 1152)]
    assert (twice.charges, twice.measures) == (once.charges, once.measures)


def test_one_short_name_in_two_domains_is_two_nodes():
    assert credit(down(A, 10, 3), down(B, 100, 3)) == 0
    assert credit(down(A, 10, 6), down(B, 10, 6)) == 2 * 1152


@pytest.mark.parametrize(("failed", "other"), [(A, B), (B, A)])
def test_a_name_that_fits_two_nodes_doubles_nothing_and_is_pointed_out(failed, other):
    faults = down(failed, 10, 6), down(other, 100, 1)
    month = statement(*faults, down("gpu-01", 10, 6), terms=EACH_NODE)
    assert [(each.name, each.credit.amount) for each in month.shortfalls] == [(failed, 1152)]
    assert month.measures.down_node_hours == 7
    assert any("fit more than one node: gpu-01." in str(each) for each in month.findings)
    assert "more than one node" not in str([*map(str, statement(*faults).findings)])


def test_a_short_outage_is_judged_whole_under_any_spelling():
    halves = down("gpu-01", 10, 2), down("GPU-01", 12, 2)
    assert credit(*halves, sla__shortest_outage_minutes=180) == 1152


def test_a_rack_is_one_in_any_case_and_one_record_is_enough_to_place_a_node():
    faults = (
        down("n1", 10, 9, rack="R2"),
        down("n2", 10, 9, rack="r2"),
        down("n3", 10, 9),
        down("N3", -50, 1, rack="r2", kind=FaultKind.APPLICATION),
    )
    month = statement(*faults, terms=EACH_NODE | {"sla__scope": "rack", "sla__rack_down_nodes": 3})
    assert [(each.name, each.uptime_percent) for each in month.shortfalls] == [("r2", 98.75)]


def test_availability_from_python_and_from_the_command(tmp_path):
    names = (("gpu-01", "R2"), ("GPU-01.dc.example", ""), ("gpu-02", "r2"))
    fleet = Fleet(nodes=10, nodes_per_rack=5, rack_down_nodes=2)
    found = measure_availability((down(n, 0, 72, rack=r) for n, r in names), fleet, APRIL, MAY)
    # Two nodes of ten, and so their rack of five, are out for a tenth of the month.
    assert (found.gpu_hours_percent, found.rack_rule_percent) == (98, 95)

    table, out = tmp_path / "faults.csv", StringIO()
    rows = (f"{node},{rack},2027-04-01T00:00Z,2027-04-04T00:00Z\n" for node, rack in names)
    table.write_text("node,rack,occurred_at,recovered_at\n" + "".join(rows))
    flags = "--nodes 10 --nodes-per-rack 5 --rack-down-nodes 2 --from 2027-04-01 --to 2027-05-01"
    call_command("availability", str(table), *flags.split(), "--json", stdout=out)
    printed = json.loads(out.getvalue())
    assert (printed["gpu_hours_percent"], printed["rack_rule_percent"]) == (98, 95)


def diagnosed(*names, outcome=Outcome.PASSED, day=12):
    return log(*(replace(health(0, outcome=outcome)[0], node=name) for name in names), day=day)


def test_acceptance_keeps_two_domains_apart_and_shows_names_as_written():
    both = [f"GPU-{n}.{domain}.example" for n in range(10) for domain in "ab"]
    report = judge(diagnosed(*both))
    assert (report.verdict, [node.name for node in report.named_nodes]) == ("accept", both)
    short = judge(diagnosed(*both[:-1]), diagnosed("gpu-0", "gpu-1.A.example"))
    assert (short.verdict, short.nodes_never_tested) == ("not_enough_evidence", 1)


def test_one_failure_under_two_names_is_one_failed_node():
    sound = diagnosed(A, *(f"n{n}" for n in range(18)))
    report = judge(
        sound, diagnosed(B, outcome=Outcome.FAILED), diagnosed("GPU-01", outcome=Outcome.FAILED)
    )
    assert report.verdict == "accept_with_defects"
    assert [node.name for node in report.named_nodes if node.status == "failed"] == [B]
