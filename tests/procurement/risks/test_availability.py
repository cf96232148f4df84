import json
import random
from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from clustervet.errors import InputError
from procurement.risks.availability import Fleet, measure_availability
from ratings.records import FaultKind, Incident

START = datetime(2026, 11, 1, tzinfo=UTC)


def at(hour):
    return None if hour is None else START + timedelta(hours=hour)


def fault(node, since, until, rack="", **more):
    return Incident(node=node, rack=rack, occurred_at=at(since), recovered_at=at(until), **more)


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_counting_every_hour(seed):
    rng = random.Random(seed)
    racks, size, hours = rng.randint(1, 3), rng.randint(4, 7), 48
    limit, block_nodes = rng.randint(1, 3), rng.randint(1, 4)
    blocks = rng.randint(1, racks * (size // block_nodes))
    faults = []
    for _ in range(rng.randrange(25)):
        since = rng.randint(-10, 55)
        until = None if rng.random() < 0.1 else since + rng.randint(0, 20)
        faults.append((rng.randrange(racks), rng.randrange(size), since, until))
    up = by_rule = placed = 0
    for hour in range(hours):
        down = {(r, n) for r, n, a, b in faults if a <= hour and (b is None or hour < b)}
        working = [sum((r, n) not in down for n in range(size)) for r in range(racks)]
        up += sum(working)
        by_rule += sum(count for count in working if size - count < limit)
        placed += sum(count // block_nodes for count in working) >= blocks
    fleet = Fleet(
        nodes=racks * size,
        gpus_per_node=4,
        nodes_per_rack=size,
        rack_down_nodes=limit,
        job_gpus=4 * block_nodes * blocks,
        block_gpus=4 * block_nodes,
    )
    incidents = [fault(f"{r}-{n}", a, b, f"r{r}") for r, n, a, b in faults]
    found = measure_availability(incidents, fleet, START, at(hours))
    assert found.gpu_hours_percent == pytest.approx(100 * up / (fleet.nodes * hours))
    assert found.rack_rule_percent == pytest.approx(100 * by_rule / (fleet.nodes * hours))
    assert found.schedulable_percent == pytest.approx(100 * placed / hours)


def test_injected_and_application_faults_are_not_downtime():
    incidents = [
        fault("a", 0, 10, injected=True),
        fault("b", 0, None, kind=FaultKind.APPLICATION),
        fault("c", 0, 2, kind=FaultKind.PLANNED),
    ]
    assert measure_availability(incidents, Fleet(nodes=4), START, at(100)).gpu_hours_percent == 99.5


def test_measures_that_need_racks_are_unknown_without_them():
    fleet = Fleet(nodes=36, gpus_per_node=4, nodes_per_rack=18, job_gpus=64, block_gpus=64)
    found = measure_availability([fault("a", 0, 36)], fleet, START, at(100))
    assert (found.rack_rule_percent, found.schedulable_percent) == (None, None)
    assert (found.gpu_hours_percent, found.notes[0].code) == (99, "availability.no_racks")


def test_more_nodes_down_than_exist_is_refused():
    with pytest.raises(InputError, match="2 nodes are down together"):
        measure_availability([fault("a", 0, 5), fault("b", 1, 5)], Fleet(nodes=1), START, at(9))


TABLE = "node,rack,occurred_at,recovered_at\nn1,A,2026-11-01 00:00,2026-11-01 12:00\n"


def run(tmp_path, *flags, text=TABLE):
    path, out = tmp_path / "incidents.csv", StringIO()
    path.write_text(text)
    period = "--from", "2026-11-01", "--to", "2026-11-02"
    call_command("availability", path, "--nodes", "4", *period, *flags, stdout=out, stderr=out)
    return out.getvalue()


def test_command(tmp_path):
    found = json.loads(run(tmp_path, "--job-gpus", "32", "--timezone", "Asia/Seoul", "--json"))
    assert (found["gpu_hours_percent"], found["schedulable_percent"]) == (87.5, 50)
    assert found["rack_rule_percent"] is None
    assert "12.0 of 96 node-hours lost" in run(tmp_path, "--timezone", "UTC")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (("--to", "2026-10-01"), "--to: should be after --from"),
        (("--from", "November"), "should be a date"),
        (("--nodes", "0"), "whole number"),
        (("--job-gpus", "33"), "--job-gpus: should be at most 32"),
        (("--timezone", "Mars"), "time zone"),
    ],
)
def test_command_refuses_bad_flags(tmp_path, flags, complaint):
    with pytest.raises(CommandError, match=complaint):
        run(tmp_path, *flags)


def test_another_kind_of_file_is_not_a_perfect_month(tmp_path):
    with pytest.raises(CommandError, match="not a table of incidents"):
        run(tmp_path, text="%PDF-1.7\n")
