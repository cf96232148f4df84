from datetime import date
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command

from clustervet.errors import InputError
from pricing.costing.offers import load_cost_inputs
from pricing.inverted_rates import why_implausible
from pricing.models import Rate
from pricing.services.typed_rates import check_rate


@pytest.mark.parametrize(
    ("quote", "usual"), [("KRW", "1400"), ("CAD", "1.38"), ("GBP", "0.76"), ("SGD", "1.29")]
)
def test_a_rate_is_refused_only_when_it_is_the_wrong_way_round(quote, usual):
    rate = Decimal(usual)
    assert not why_implausible("USD", quote, rate)
    assert not why_implausible(quote, "USD", 1 / rate)
    assert why_implausible("USD", quote, 1 / rate)
    assert why_implausible(quote, "USD", rate)


@pytest.mark.parametrize(
    ("quote", "rate"), [("KRW", "900"), ("JPY", "76"), ("GBP", "0.5"), ("AUD", "1.1")]
)
def test_a_rate_that_the_market_has_had_is_taken(quote, rate):
    assert not why_implausible("USD", quote, Decimal(rate))


def test_offers_refuse_one():
    rate = {"base": "KRW", "quote": "USD", "rate": 1400, "dated": "2026-01-01", "source": "Bank"}
    need = {"gpus": 8, "start": "2027-01-01", "term_months": 12}
    offers = [{"name": "Invented", "price": 2}]
    with pytest.raises(InputError, match=r"exchange_rates\[1\].rate: 1 KRW is nowhere near"):
        load_cost_inputs({"need": need, "offers": offers, "exchange_rates": [rate]})


def test_the_admin_refuses_one():
    with pytest.raises(InputError, match="which way round"):
        check_rate(Rate(base="KRW", quote="USD", rate=Decimal(1400), dated=date(2026, 1, 1)))


def test_the_index_command_refuses_one(tmp_path):
    (tmp_path / "quotes.csv").touch()
    with pytest.raises((CommandError, InputError), match="which way round"):
        call_command("index", tmp_path / "quotes.csv", "--rate", "KRW=0.0007")
