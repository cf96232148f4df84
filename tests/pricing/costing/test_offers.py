import json
import math
import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from pytest import approx  # noqa: PT013

from clustervet.paths import FIXTURES
from tests.support import ROOT

NEED = "need = { gpus = 2048, start = 2027-01-01, term_months = 12 }\n"


def offer(name="A", price="2", more=""):
    return f'[[offers]]\nname = "{name}"\nprice = {price}\n{more}\n'


def run(*args):
    out = StringIO()
    call_command("cost", *args, stdout=out)
    return out.getvalue()


@pytest.fixture
def cost(tmp_path):
    def costed(text, *args):
        (tmp_path / "offers.toml").write_text(text, encoding="utf-8")
        return run(str(tmp_path / "offers.toml"), *args)

    return costed


def analyses(output):
    return {each["name"]: each["analysis"] for each in json.loads(output)["offers"]}


def test_a_name_and_a_price_are_enough(cost):
    found = analyses(cost(NEED + offer("Dear", 3) + offer("Cheap", 2), "--json"))
    assert list(found) == ["Cheap", "Dear"]
    goodput = found["Cheap"]["goodput"]
    assert (round(goodput["overhead_percent"], 2), goodput["spares"]["nodes"]) == (42.40, 33)
    # A year of hours at $2, with the assumed 2% for scheduling and 10% tax.
    gpu_line = float(found["Cheap"]["lines"][0]["total"]["amount"])
    assert gpu_line == approx(2048 * 8760 * 2 * 1.02 * 1.1)


@pytest.mark.parametrize("basis", ["claimed", "assumed"])
def test_stated_figures_are_used_and_marked(cost, basis):
    figures = "mtbf_hours = 20480, detect_minutes = 30, repair_hours = 0"
    stated = offer(more=f'reliability = {{ basis = "{basis}", {figures} }}')
    found = analyses(cost(NEED + stated + offer("Silent"), "--json"))
    goodput = found["A"]["goodput"]
    failures = math.exp(0.1 * 0.25) * math.expm1(0.1)
    assert goodput["overhead_percent"] == approx(100 * (failures * 10.5 - 1))
    assert {goodput[key]["basis"] for key in ("mtbf_hours", "repair_hours")} == {basis}
    unproven = [warning["params"]["cost"] for warning in found["A"]["warnings"]]
    silent = found["Silent"]["totals"]["per_useful_gpu_hour"]
    assert unproven == ([silent] if basis == "claimed" else [])


def test_a_stated_mtbf_moves_the_range_and_does_not_narrow_it(cost):
    def spread(more):
        found = analyses(cost(NEED + offer(more=more), "--json"))["A"]
        return [float(price["amount"]) for price in found["per_useful_gpu_hour_range"].values()]

    assert spread("reliability.mtbf_hours = 13359") == approx(spread(""), abs=0.001)
    assert spread("reliability.mtbf_hours = 3000")[1] > spread("")[2]


def test_the_example_is_readable_and_marked(cost):
    example = run("--example")
    assert example == (FIXTURES / "example-offers.toml").read_text(encoding="utf-8")
    output = cost(example)
    expected = ["invented", "Heron Cloud is cheapest", "30,000 (claimed)", "13,359 (assumed)"]
    expected += ["Goodput loss", "Chance of being", "Gap to the cheapest", "change the winner"]
    assert [text for text in expected if text not in output] == []


def test_the_manuals_short_file_runs(cost):
    page = (ROOT / "docs/cost.md").read_text(encoding="utf-8")
    assert "Invented South" in cost(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])


@pytest.mark.parametrize(
    ("offers", "said"),
    [
        (offer(), "Cost per useful GPU-hour"),
        (offer() + offer("B"), "offers tie"),
        (offer(more="reliability.mtbf_hours = 0.001"), "No offer could finish"),
        (offer(more="reliability.mtbf_hours = 1") + offer("B"), "never finish"),
        (offer("A\\u001b[2J") + offer("B", 3), "A [2J is cheapest"),
    ],
)
def test_unusual_comparisons_are_worded(cost, offers, said):
    assert said in cost(NEED + offers)


@pytest.mark.parametrize(
    ("offers", "place"),
    [
        *((offer(price=x), "offers[1].price.per_gpu_hour") for x in (0, "nan", "true", '"$2"')),
        *(
            (offer(more=f"reliability.mtbf_hours = {x}"), "offers[1].reliability.mtbf_hours")
            for x in (0, -1, "nan", "inf")
        ),
        (offer(more='reliability.basis = "measured"'), "offers[1].reliability.basis"),
        (offer(price="{ per_gpu_huor = 2 }"), "offers[1].price.per_gpu_huor"),
        (offer(price='{ per_gpu_hour = 2, currency = "EUR" }'), "exchange_rates"),
        (offer() + offer("B", "{ total = 9, free_months = 12 }"), "offers[2].price.free_months"),
        (offer(price="{ total = 9, gpus = 8, fewest_gpus = 9 }"), "offers[1].price"),
        (offer() * 2, "offers[2].name"),
        (offer() * 13, "offers"),
        ("offers = []", "offers"),
        (offer(price="2,35"), "line 4"),
    ],
)
def test_bad_input_names_the_file_and_the_key(cost, offers, place):
    with pytest.raises(CommandError, match=re.escape(f"offers.toml: {place}: ")) as caught:
        cost(NEED + offers)
    assert caught.value.returncode == 2
