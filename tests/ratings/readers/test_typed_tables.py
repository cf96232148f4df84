"""Tables as people type and save them. Each figure is worked out by hand beside its test."""

import json
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO, StringIO
from unicodedata import normalize

import openpyxl
import pytest
from django.core.management import call_command

from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.money import Money
from pricing.readers.files import read_prices
from procurement.risks.availability import Fleet, measure_availability
from ratings.records import Incident, Measurement, Outcome

HEAD = ("node", "cause", "occurred_at", "recovered_at")
RESULTS = ("measurement", "value", "unit")
QUOTES = ("date", "provider", "gpu", "term_months", "usd_per_gpu_hour")
DOWN, BACK = datetime(2026, 11, 3, 14, 5), datetime(2026, 11, 3, 23, 5)  # noqa: DTZ001
NOVEMBER = datetime(2026, 11, 1, tzinfo=UTC), datetime(2026, 12, 1, tzinfo=UTC)
FAULT = ("gpu-01", "fan", DOWN, BACK)


def workbook(*merged, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(saved := BytesIO())
    return saved.getvalue()


def with_cell(xml):
    """A workbook whose recovery cell is saved as another program would save it."""
    source = zipfile.ZipFile(BytesIO(workbook(a=[HEAD, (*FAULT[:3], 7)])))
    with zipfile.ZipFile(saved := BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'<c r="D2" t="n"><v>7</v></c>', xml))
    return saved.getvalue()


def of(kind, readings):
    return [each for reading in readings for each in reading.records if isinstance(each, kind)]


def said(readings):
    return " ".join(str(each) for reading in readings for each in reading.warnings)


@pytest.fixture
def lost_hours(read):
    def lost_hours(content):
        incidents = of(Incident, read(content, timezone="UTC"))
        return measure_availability(incidents, Fleet(nodes=64), *NOVEMBER).down_node_hours

    return lost_hours


@pytest.fixture
def availability(tmp_path):
    def availability(*flags):
        (path := tmp_path / "faults.csv").write_text(
            "node,occurred_at,recovered_at\n"
            "gpu-01,26.11.03 14:00,26.11.03 23:00\ngpu-02,26.11.14 14:00,26.11.14 23:00\n"
        )
        period = ("--from=2026-11-01", "--to=2026-12-01", "--timezone=UTC", "--json")
        call_command(
            "availability", path, "--nodes=10", *period, *flags, stdout=(out := StringIO())
        )
        return json.loads(out.getvalue())

    return availability


def test_short_dates_need_their_order(availability):
    with pytest.raises(Exception, match=r"line 2.*date order \(day-first, year-first\)"):
        availability()
    found = availability("--date-order=year-first")
    # 18 of 7,200 node-hours.
    assert (found["gpu_hours_percent"], found["warnings"]) == (99.75, [])
    (warning,) = availability("--date-order=day-first")["warnings"]
    assert "period: 2 of 2, the first at line 2, read as 2003-11-26" in warning


def test_only_rows_wholly_outside_the_period_are_reported(read):
    table = (
        "node,occurred_at,recovered_at\nn1,2026-10-30T00:00Z,2026-11-02T00:00Z\n"
        "n2,2026-10-30T00:00Z,\nn[3-6],2026-10-30T00:00Z,2026-11-01T00:00Z\nn7,2026-12-01T00:00Z,\n"
    )
    readings = read(table, watched_from=NOVEMBER[0], watched_to=NOVEMBER[1])
    assert "2 of 4, the first at line 4" in said(readings)


def test_a_merged_cell_counts_for_each_row(lost_hours):
    rows = [HEAD, FAULT, ("gpu-02", None, DOWN), ("gpu-03", None, DOWN)]
    assert lost_hours(workbook("B2:B4", "D2:D4", a=rows)) == 3 * 9


def test_a_time_merged_over_two_stages_is_both(lost_hours):
    rows = [("node", "occurred_at", "isolated_at", "recovered_at"), ("gpu-01", DOWN, BACK)]
    assert lost_hours(workbook("C2:D2", a=rows)) == 9


def test_merging_for_looks_adds_nothing(read):
    rows = [
        ("Faults in the month of November",),
        ("node", "cause", "occurred_at", "Response"),
        (None, None, None, "detected_at", "recovered_at"),
        (*FAULT[:3], DOWN, BACK),
        (),
        ("All times are in UTC",),
    ]
    header, tall = ("A2:A3", "B2:B3", "C2:C3", "D2:E2"), (f"{c}4:{c}5" for c in "ABCDE")
    content = workbook("A1:E1", *header, *tall, "A6:H7", a=rows)
    (incident,) = of(Incident, read(content, timezone="UTC"))
    assert incident.recovered_at == BACK.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (b'<c r="D2"><f>C2+0.25</f><v></v></c>', "no saved result"),
        (b'<c r="D2"><f>C2+0.25</f><v /></c>', "no saved result"),
        (b'<c r="D2" t="str"><f>C2+0.25</f></c>', "no saved result"),
        (b'<c r="D2"><f t="shared" si="0"/></c>', "no saved result"),
        (b'<c r="D2"><f>C2+0.25</f><v>0</v></c>', "no saved result"),
        (b'<c r="D2" t="e"><f>#REF!+1</f><v>#REF!</v></c>', "gives #REF!"),
        (b'<c r="D2" t="e"><v>#VALUE!</v></c>', "gives #VALUE!"),
    ],
)
def test_a_formula_without_a_value_is_not_an_empty_cell(lost_hours, cell, cause):
    with pytest.raises(InputError, match=f"sheet a, row 2, column recovered_at: .*{cause}"):
        lost_hours(with_cell(cell))


def test_a_formula_is_read_by_its_saved_result(lost_hours):
    # Day 46330 is 4 November 2026. Empty text leaves the node down for the month's 27 other days.
    saved = with_cell(b'<c r="D2"><f>INT(C2)+1</f><v>46330</v></c>')
    assert lost_hours(saved) == pytest.approx(9 + 55 / 60)
    empty = with_cell(b'<c r="D2" t="str"><f>""</f><v></v></c>')
    assert lost_hours(empty) == pytest.approx(27 * 24 + 9 + 55 / 60)


def test_only_formulas_in_columns_that_are_read_matter(read, lost_hours):
    assert lost_hours(workbook(a=[HEAD, (*FAULT, "=D2-C2"), (), ()])) == 9
    with pytest.raises(InputError, match=r"row 2, column usd_per_gpu_hour: .*no saved result"):
        read(workbook(a=[QUOTES, (date(2026, 11, 3), "A", "H200", 12, "=20/8")]))


def test_every_sheet_is_read_or_named(read):
    checks = [RESULTS, ("Storage hides other tenants", "no")]
    content = workbook(Cover=[("Hello",)], Faults=[HEAD, FAULT], Empty=[], Checks=checks)
    readings = read(content, timezone="UTC")
    assert [each.node for each in of(Incident, readings)] == ["gpu-01"]
    assert [each.outcome for each in of(Measurement, readings)] == [Outcome.FAILED]
    assert said(readings).count("sheets were not read") == 1
    assert "These sheets were not read: Cover." in said(readings)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ([RESULTS, ("Image pull time", "soon", "s")], "sheet b, row 2, column value"),
        ([HEAD, FAULT], r"several sheets hold such a table \(a, b\)"),
    ],
)
def test_a_second_sheet_that_cannot_be_read_refuses_the_file(read, second, cause):
    with pytest.raises(InputError, match=cause):
        read(workbook(a=[HEAD, FAULT], b=second), timezone="UTC")


def test_a_price_import_says_what_it_leaves(tmp_path):
    quotes = [QUOTES, (date(2026, 11, 3), "A", "H200", 12, 2.5)]
    (path := tmp_path / "t").write_bytes(workbook(a=[HEAD, FAULT], b=quotes, c=[("Hello",)]))
    warnings = said([read_prices(path, Hints(timezone="UTC"), name="t")])
    assert "and not: incident-table." in warnings
    assert "not read: c." in warnings


def faults_of(cell):
    return f'node,rack,occurred_at,recovered_at\n"{cell}",B7,2026-11-03T14:00Z,2026-11-03T23:00Z\n'


@pytest.mark.parametrize(
    "cell",
    [
        *("gpu-[08-10]", "gpu-[08, 09-10]", "gpu-[08 – 10]", "gpu-{08..10}", "gpu-[08~10] (PDU)"),
        *("gpu-08~10", "gpu-08 ~ gpu-10", "gpu-08 to gpu-10", "gpu-08..10", "gpu-08-gpu-10"),
        *("gpu-08 - gpu-10", "gpu-08–10", "gpu-08, 09, 10", "gpu-08, 09-10", "gpu-08/09/10"),
        *("gpu-08, gpu-09 and gpu-10", "gpu-08\ngpu-09\ngpu-10", "gpu-08 / gpu-09 / gpu-10"),
        *("gpu-08; gpu-09 & gpu-10;", "gpu-[08-09], GPU-09, gpu-10", "gpu-08,gpu-09~10"),
    ],
)
def test_lists_and_ranges_of_nodes(read, lost_hours, cell):
    names = [each.node for each in of(Incident, read(faults_of(cell)))]
    assert (names, lost_hours(faults_of(cell))) == (["gpu-08", "gpu-09", "gpu-10"], 27)


@pytest.mark.parametrize(
    "cell", ["node 12, node 13", "alpha, beta", "10.0.0.1 10.0.0.2", "node 1 to 2", "7, 9"]
)
def test_two_nodes_of_any_name(lost_hours, cell):
    assert lost_hours(faults_of(cell)) == 18


@pytest.mark.parametrize(
    "cell",
    [
        *("node 12", "gpu-3 (rack 2)", "rack2-node3", "ip-10-0-1-16", "seoul/gpu-20", "gpu-01-16"),
        *("gpu-nodes-4", "all-gpu-1", "10.0.0.1", "fe80::1", "gpu-01.dc.example", "서버 3", "12"),
    ],
)
def test_one_node_stays_as_written(read, cell):
    assert [each.node for each in of(Incident, read(faults_of(cell)))] == [cell]


@pytest.mark.parametrize(
    "cell",
    [
        *("b7", "rack 2", "Rack-A", "랙 2", "2번 랙", "gpu-01, rack 2", "R2 (all nodes)", "all"),
        *("전체", "16 nodes", "gpu-01 외 3대", "gpu-*", "gpu-01, gpu-02 (and 3 more)"),
        *("gpu-[16-01]", "gpu-[01-16", "gpu-01 ~", "gpu-01 to cpu-04", "gpu-01, fan failed"),
        *("gpu-1~999999", "gpu-01 gpu-02 down", "gpu-01 or gpu-02"),
    ],
)
def test_a_group_is_never_one_node(read, cell):
    with pytest.raises(InputError, match=r"line 2, column node: .*gpu-\[01-16\]"):
        read(faults_of(cell))


def test_a_name_that_may_be_a_rack_is_pointed_out(read):
    assert "counted as one node: R2." in said(read(faults_of("R2")))


def test_results_for_several_nodes(read):
    table = (
        "measurement,value,unit,node,node count\nBMC is closed to tenants,no,,n[1-2],\n"
        "Checkpoint save time,40,s,n[1-8],8\nImage pull time,9,s,all,\n"
    )
    found = [(each.node, each.nodes) for each in of(Measurement, read(table))]
    assert found == [("n1", None), ("n2", None), ("", 8), ("", None)]


@pytest.mark.parametrize(("form", "encoding"), [("NFC", "cp949"), ("NFD", "utf-8")])
def test_korean_incidents(read, form, encoding):
    heading = normalize(form, "노드,랙,원인,발생 시각(한국 시간),복구일시 (KST)\n")
    row = "gpu-01,R1,전원 장애,2026-11-03 (화) 14:05,26년 11월 3일 오후 11시 30분\n"
    (found,) = of(Incident, read((heading + row).encode(encoding)))
    assert (found.rack, found.cause) == ("R1", "전원 장애")
    assert found.occurred_at == datetime(2026, 11, 3, 5, 5, tzinfo=UTC)
    assert found.recovered_at == datetime(2026, 11, 3, 14, 30, tzinfo=UTC)


def test_korean_results(read):
    table = "측정 항목,값,단위\nImage pull time,1분 48초,\nBMC is closed to tenants,아니요,\n"
    pull, check = of(Measurement, read(table))
    assert (pull.value, check.outcome) == (108, Outcome.FAILED)


@pytest.mark.parametrize(
    ("heading", "price"), [("가격", "\\3,000"), ("가격", "₩3,000"), ("시간당 단가(\\)", "3000")]
)
def test_korean_quotes(read, heading, price):
    table = (
        f"견적일\t업체\tGPU 모델\t약정 기간(개월)\t{heading}\n2026-11-03\t가\tH200\t1년\t{price}\n"
    )
    (quote,) = read(table.replace("₩", "￦").encode("cp949"))[0].records
    assert (quote.price, quote.term_months) == (Money(Decimal(3000), "KRW"), 12)


@pytest.mark.parametrize("heading", ["기간,가격(원/월)", "기간,단가(천원)", "기간(일),가격(원)"])
def test_a_korean_heading_in_another_unit_is_refused(read, heading):
    with pytest.raises(InputError, match="should be"):
        read(f"날짜,공급사,GPU,{heading}\n2026-11-03,가,H200,12,3000\n")


@pytest.mark.parametrize(
    ("name", "cell", "unit", "value"),
    [
        ("Network burn-in length", timedelta(hours=8), "h", 8),
        ("Network burn-in length", timedelta(days=2, minutes=30), None, 48.5),
        ("Network burn-in length", "8:30", "h", 8.5),
        ("Image pull time", time(0, 1, 48), "s", 108),
        ("Image pull time", timedelta(seconds=108.5), "s", 108.5),
        ("Image pull time", "0:01:48", "min", 108),
        ("Job resumption time", time(0, 12), "min", 12),
    ],
)
def test_lengths_of_time(read, name, cell, unit, value):
    (found,) = of(Measurement, read(workbook(a=[RESULTS, (name, cell, unit)])))
    assert found.value == value


def test_over_a_day_in_a_cell_formatted_as_a_clock(read):
    book = openpyxl.load_workbook(BytesIO(workbook(a=[RESULTS, ("Network burn-in length", 1.25)])))
    book.active["B2"].number_format = "h:mm:ss"
    book.save(saved := BytesIO())
    assert of(Measurement, read(saved.getvalue()))[0].value == 30


@pytest.mark.parametrize(
    ("name", "cell", "unit", "cause"),
    [
        ("Image pull time", time(1, 48), "s", "minutes and seconds"),
        ("Job resumption time", timedelta(hours=25, minutes=30), "min", "minutes and seconds"),
        ("Network burn-in length", "8:30", None, "not a number"),
        ("Checkpoint size", time(0, 1, 48), "GB", "not a number"),
    ],
)
def test_a_doubtful_length_of_time_is_refused(read, name, cell, unit, cause):
    with pytest.raises(InputError, match=cause):
        read(workbook(a=[RESULTS, (name, cell, unit)]))
