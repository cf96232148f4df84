from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from pricing.readers.files import read_prices

SAMPLES = Path(__file__).parents[1] / "samples"
VMS = (SAMPLES / "invented-vms.csv").read_text()
SNAPSHOT = (SAMPLES / "invented-snapshot.json").read_text()
DAILY = "Date, USD, JPY, CZK, DKK, GBP, KRW, \n10 July 2026, 1.25, 150.0, 25, 7.5, 0.8, 1750.00, \n"
HISTORY = (
    "Date,USD,JPY,CYP,CZK,DKK,GBP,KRW,\n2026-07-10,1.25,150,N/A,25,7.5,0.8,1750,\n"
    "1999-01-04,1.1,130,0.6,35,7.4,0.7,1400,\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, provider="Invented Cloud", dated=date(2026, 7, 10)):
        (tmp_path / "file").write_text(text)
        return read_prices(tmp_path / "file", Hints(), name="file", provider=provider, dated=dated)

    return read


def test_a_catalogue_becomes_prices_for_one_whole_gpu(read):
    reading = read(VMS)
    found = [(q.line, q.gpu, q.kind, q.price and float(q.price.amount)) for q in reading.records]
    assert found == [
        (2, "H100 SXM5", "firm", 3),
        (2, "H100 SXM5", "spot", 1),
        (4, "H100 NVL", "firm", 2.5),
        (5, "H100", "firm", 3.3),
        (6, "B200", "spot", 0.02),
        (7, "L4", "firm", None),
        (8, "A100-80GB", "firm", 1.2),
        (10, "A10", "firm", 3),
        (14, "H100", "firm", (7 + 1) / 2),
        (14, "H100", "spot", (2 + 0.5) / 2),
    ]
    assert reading.records[2].region == ", IS, NA"
    assert reading.summary["priced_gpu_rows"] == 11
    assert reading.summary["cheapest_usd_per_gpu_hour"]["H100"] == 2.5
    spot, part, host = map(str, reading.warnings)
    assert ("only as spot" in spot, "Rows affected: 2" in part, "15" in host) == (True,) * 3


@pytest.mark.parametrize("missing", [{"provider": ""}, {"dated": None}])
def test_a_catalogue_is_never_attributed_by_guess(read, missing):
    with pytest.raises(InputError, match="neither its provider nor its date"):
        read(VMS, **missing)


def test_a_snapshot_keeps_its_own_providers_and_date(read):
    reading = read(SNAPSHOT, dated=date(2020, 1, 1))
    first, *_, bare, carried = reading.records
    assert (first.provider, first.dated, first.kind) == ("invented-2", date(2026, 7, 10), "firm")
    assert '"usd_hr": 2' in SNAPSHOT.splitlines()[first.line - 1]
    assert (bare.gpu, carried.checked_on) == ("a100 80GB", date(2026, 5, 1))
    assert reading.summary["cheapest_usd_per_gpu_hour"] == {"A100": 1.1, "H100": 2}
    assert "“reserved”" in str(reading.warnings[1])


@pytest.mark.parametrize("text", [DAILY, HISTORY])
def test_both_ecb_layouts_give_rates_against_the_dollar(read, text):
    rates = {(rate.base, rate.quote, rate.dated): rate.rate for rate in read(text).records}
    assert rates["USD", "KRW", date(2026, 7, 10)] == 1400
    assert rates["EUR", "USD", date(2026, 7, 10)] == Decimal("1.25")
    assert len(rates) == 6 + 5


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (VMS.replace("3.30", "-3.30"), "line 5, column Price"),
        (VMS.splitlines()[0], "no price that can be used"),
        (SNAPSHOT[:-200], "cut off"),
        (SNAPSHOT.replace('"usd_hr": 3', '"usd_hr": NaN'), r"offers\[1\].usd_hr"),
        (SNAPSHOT.replace('"invented-4"', "null"), r"offers\[2\].provider"),
        (SNAPSHOT.replace('"2026-07-10"', '"soon"'), "date: this should be a date"),
        (DAILY.replace("1.25", "0"), "line 2, column USD"),
    ],
)
def test_refusals_name_the_place(read, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text)
