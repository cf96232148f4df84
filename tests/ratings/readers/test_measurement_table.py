import csv
import io
from datetime import date

import pytest
from django.core.management import call_command
from openpyxl import Workbook

from clustervet.errors import InputError
from ratings.readers.measurement_table import READER, template_csv
from ratings.records import Incident, Outcome

TRIAL = "measurement-table/trial.csv"
HEADER = "measurement,value,unit\n"


def results(reading):
    return [(m.metric, m.outcome or m.value) for m in reading.records[1:]]


def test_names_and_units_are_converted_and_blanks_skipped(read, sample):
    (reading,) = read(sample(TRIAL))
    assert results(reading) == [
        ("startup.import_torch_s", 1.482),
        ("startup.import_torch_s", 12.5),
        ("startup.vllm_serve_s", 90),
        ("checkpoint.size_gb", 250),
        ("network_burn_in.duration_h", 8.5),
        ("exporter.gpus_reported", 6),
        ("exporter.gpus_present", 8),
        ("isolation.bmc_closed", Outcome.PASSED),
        ("isolation.network_policy_enforced", Outcome.FAILED),
        ("exporter.coverage_pct", 75),
    ]
    slow = reading.records[2]
    assert (slow.node, slow.labels["storage_tier"], slow.line) == ("gpu-001", "shared", 3)


def test_the_template_reads_back_blank_and_filled_in(read):
    (blank,) = read(template_csv())
    assert (results(blank), len(blank.warnings)) == ([], 1)
    header, *rows = csv.reader(io.StringIO(template_csv()))
    filled = io.StringIO()
    csv.writer(filled).writerows(
        [header, *([row[0], "no" if row[2] == "yes/no" else "8", *row[2:]] for row in rows)]
    )
    (reading,) = read(filled.getvalue())
    found = dict(results(reading))
    assert (set(found), reading.warnings) == (set(READER.metrics), ())
    assert found.pop("exporter.coverage_pct") == 100
    assert set(found.values()) == {8, Outcome.FAILED}


def test_the_command_prints_tables_that_can_be_read(read, capsys):
    call_command("template", "measurements")
    assert capsys.readouterr().out == template_csv()
    call_command("template", "incidents")
    (reading,) = read(capsys.readouterr().out + "gpu-001,,,,,2026-11-03T09:00Z\n")
    assert [r.node for r in reading.records if isinstance(r, Incident)] == ["gpu-001"]
    assert not any("not read" in str(warning) for warning in reading.warnings)


@pytest.mark.parametrize(
    ("content", "seconds"),
    [
        (HEADER + "image pull,1m23.5s,\n", 83.5),
        (HEADER + "image pull,2 min,s\n", 120),
        (HEADER + 'image pull,"1,500",ms\n', 1.5),
        ("Test;Result;Units\nIMAGE PULL;1,5;Minutes\n", 90),
        ("measurement;value;unit\nimage pull;1,250;s\nimport torch;2,5;s\n", 1.25),
        ("measurement,value (ms)\nimage pull,2500\n", 2.5),
    ],
)
def test_ways_to_write_a_time(read, content, seconds):
    assert results(read(content)[0])[0] == ("startup.image_pull_s", seconds)


def test_a_workbook(read):
    book, saved = Workbook(), io.BytesIO()
    book.active.append(["Measurement", "Value", "Unit", "Date"])
    book.active.append(["import torch", 1.482, "s", date(2026, 11, 9)])
    book.active.append(["Kubelet is closed to the internet", False, None, date(2026, 11, 3)])
    book.save(saved)
    (reading,) = read(saved.getvalue())
    assert [result for _, result in results(reading)] == [1.482, Outcome.FAILED]
    assert reading.records[0].tested_on == date(2026, 11, 3)
    assert reading.records[1].labels["tested_on"] == "2026-11-09"


@pytest.mark.parametrize(
    ("row", "column", "wording"),
    [
        ("imprt torch,2,s", "measurement", "did you mean “Time to import torch”?"),
        ("BMC,yes,", "measurement", "“BMC is closed to tenants”? Under that wording"),
        ("kubelet public,yes,", "measurement", "yes is the safe answer"),
        ("NetworkPolicy is not enforced,yes,", "measurement", "yes is the safe answer"),
        ("zzz,1,s", "measurement", "template lists them"),
        (",1,s", "measurement", "names no measurement"),
        ("import torch,2,minuts", "unit", "did you mean “min”?"),
        ("import torch,2,GB", "unit", "did you mean “s”?"),
        ("import torch,2,", "unit", "needs a unit"),
        ("import torch,0,s", "value", "cannot be zero"),
        ("import torch,-2,s", "value", "not a possible value"),
        ("import torch,1:30,s", "value", "not a number"),
        ("import torch,1-2,s", "value", "not a number"),
        ("import torch,>10,s", "value", "not a number"),
        ("GPUs present,7.5,", "value", "not a possible value"),
        ("GPUs reported,9,\nGPUs present,8,", "value", "more GPUs are reported"),
        ("BMC closed,1,", "value", "write yes if"),
        ("BMC closed,x,", "value", "write yes if"),
        ("BMC closed,yes,s", "unit", "no unit"),
    ],
)
def test_a_doubtful_cell_is_refused_by_name(read, row, column, wording):
    with pytest.raises(InputError) as refusal:
        read(HEADER + row + "\n")
    assert f"line 2, column {column}" in str(refusal.value)
    assert wording in str(refusal.value)


def test_a_number_that_reads_two_ways_is_refused(read):
    with pytest.raises(InputError, match="ambiguous"):
        read("measurement;value;unit\nimport torch;1.500;s\n")


def test_an_exporter_that_reports_nothing_is_zero_and_a_lone_count_is_no_share(read, measured):
    (reading,) = read(
        "measurement,value,node\nGPUs reported,0,a\nGPUs present,8,a\nGPUs reported,8,b\n"
    )
    assert [(m.node, m.value) for m in measured(reading, "exporter.coverage_pct")] == [("a", 0)]
    assert "line 4" in str(reading.warnings[0])


def test_an_exporters_retest_on_a_later_day_is_a_result_of_its_own(read, measured):
    (reading,) = read(
        "measurement,value,node,date\nGPUs present,8,a,2026-11-03\nGPUs reported,6,a,2026-11-03\n"
        "GPUs reported,7,a,2026-11-03\nGPUs reported,8,a,2026-11-05\n"
    )
    shares = {m.labels["tested_on"]: m.value for m in measured(reading, "exporter.coverage_pct")}
    assert shares == {"2026-11-03": 75, "2026-11-05": 100}
