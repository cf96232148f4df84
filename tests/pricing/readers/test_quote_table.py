import io
import json
from datetime import date
from decimal import Decimal

import openpyxl
import pytest
from django.core.management import CommandError, call_command

from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.money import Money
from pricing.readers.files import read_prices

HEADER = "date,provider,gpu,term_months,usd_per_gpu_hour\n"
PRICES = ("2.10", "2.20", "2.40", "2.80", "3.50")
PLAIN = HEADER + "".join(f"2026-07-21,Invented {p},h100-sxm,12,{p}\n" for p in PRICES)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="quotes.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def index(*arguments):
    out = io.StringIO()
    call_command("index", *map(str, arguments), stdout=out)
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", ";").replace(".", ","),
        "July survey\n\n" + PLAIN,
        PLAIN.replace("2026-07-21", "21/07/2026"),
        PLAIN.replace("2026-07-21", "21 Jul 2026"),
        PLAIN.replace("h100-sxm", "NVIDIA H100 SXM5 80GB"),
        PLAIN.replace(",12,", ",1 year,$").replace("usd_per_gpu_hour", "Price"),
    ],
)
def test_spellings_give_the_same_index(saved, text):
    (point,) = index(saved(text), "--json")["series"]
    assert (point["gpu_model"], point["term_months"], point["month"]) == ("h100-sxm", 12, "2026-07")
    assert (point["p25"], point["median"], point["p75"], point["index"]) == (2.2, 2.4, 2.8, 2.5)


def test_a_respelt_provider_gains_no_second_vote(saved):
    names = (
        "Café Cloud",
        "CAFE\u0301 CLOUD",
        "café-cloud.",
        "\uff23afé Cloud",
        "\x1b[1mCafé Cloud",
    )
    rows = "".join(f"2026-07-21,{name},h100-sxm,12,2\n" for name in names)
    assert index(saved(HEADER + rows), "--json")["series"][0]["providers"] == 1


def test_a_workbook_gives_the_same_index(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(HEADER.strip().split(","))
    for price in PRICES:
        book.active.append([date(2026, 7, 21), f"Invented {price}", "H100 SXM", 12, float(price)])
    book.save(tmp_path / "quotes.xlsx")
    assert index(tmp_path / "quotes.xlsx", "--json")["series"][0]["index"] == 2.5


def test_optional_columns(saved):
    path = saved(
        "date,provider,gpu,term_months,price,currency,kind,basis,region,source,invented\n"
        "2026-07-21,Invented,H100,on demand,3100,krw,Spot,transaction,NA,Invoice 7,yes\n"
    )
    (quote,) = read_prices(path, Hints(), name="quotes.csv").records
    assert (quote.price, quote.term_months) == (Money(Decimal(3100), "KRW"), 0)
    assert (quote.kind, quote.basis, quote.region) == ("spot", "transaction", "NA")
    assert (quote.gpu, quote.source, quote.invented, quote.line) == ("H100", "Invoice 7", True, 2)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (PLAIN.replace(",12,2.20", ",12,cheap"), "line 3, column usd_per_gpu_hour.*not a number"),
        (PLAIN.replace(",12,2.20", ",12,-2"), "line 3.*cannot be a price"),
        (PLAIN.replace(",12,2.20", ",1.5,2"), "line 3, column term_months"),
        (PLAIN.replace(",12,2.20", ",,2"), "line 3, column term_months"),
        (PLAIN.replace(",12,2.20", ",12,€2.20"), "line 3.*several currencies"),
        (PLAIN.replace("usd_per_gpu_hour", "price"), "line 2.*no currency"),
        (PLAIN.replace("usd_per_gpu_hour", "price (USD per node)"), "per GPU and hour"),
        (PLAIN.replace("term_months", "term (years)"), "should be in months"),
        (PLAIN.replace("term_months", "notes"), "needs a header with: term_months"),
        (PLAIN.replace("2026-07-21", "03/04/2026"), "ambiguous"),
        (HEADER, "no quotes"),
        ("Dear all\n", "not a table of quotes"),
    ],
)
def test_refusals_name_the_place_and_the_cause(saved, text, complaint):
    with pytest.raises(InputError, match=f"quotes.csv.*{complaint}"):
        read_prices(saved(text), Hints(), name="quotes.csv")


def test_the_command_lists_what_it_left_out(saved):
    path = saved(PLAIN + "2026-07-21,Vague,H100,12,2\n2026-07-21,Free,h100-sxm,12,0\n")
    result = index(path, path, "--json")
    assert [(row["line"], row["reason"]) for row in result["excluded"]] == [
        (7, "unknown-gpu"),
        (8, "no-price"),
    ]
    assert result["series"][0]["quotes"] == 5
    assert f"Unknown GPU: {path}, line 7" in index(path)


def test_the_command_with_no_known_gpu(saved):
    assert index(saved(PLAIN.replace("h100-sxm", "H100")), "--json")["series"] == []


def test_the_command_takes_an_exchange_rate(saved):
    path = saved(PLAIN.replace("usd_", "eur_"))
    assert index(path, "--json")["series"][0]["index"] is None
    assert index(path, "--rate", "EUR=0.5", "--json")["series"][0]["index"] == 5
    with pytest.raises(CommandError, match="--rate"):
        index(path, "--rate", "EUR=0")
