from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.fingerprint import fingerprint
from clustervet.i18n.messages import Message, msg
from clustervet.money import Money


@pytest.mark.parametrize(
    ("amount", "currency", "total", "shown"),
    [
        ("2.345", "USD", "2.35", "$2.35"),
        ("1234.5", "KRW", "1235", "₩1,235"),
        ("1234567890123.456", "USD", "1234567890123.46", "$1,234,567,890,123"),
        ("-0.001", "EUR", "0.00", "€0.00"),
    ],
)
def test_money_rounds_half_up_to_the_currency(amount, currency, total, shown):
    money = Money.total(Decimal(amount), currency)
    assert (str(money.amount), money.shown()) == (total, shown)


def test_a_message_survives_json_and_words_unknown_as_unknown():
    inner = msg("inner", "{day}", day=date(2026, 1, 2))
    message = msg("m", "{a}, {b:.1f}, {c:; }", a=Money.total(5, "USD"), b=None, c=[inner, "x"])
    assert str(schema.load(Message, schema.dump(message))) == "$5.00, unknown, 2026-01-02; x"


def test_braces_in_users_text_and_edited_templates_reach_nothing():
    assert str(msg("m", "Name: {name}", name="{name.__class__}")) == "Name: {name.__class__}"
    assert str(Message("m", "{name.__class__}", {"name": "x"})) == "unknown"


@dataclass(frozen=True)
class Lot(schema.Typed):
    gpus: schema.PositiveCount
    due: schema.Day | None = None
    share: schema.Percent = 0


@dataclass(frozen=True)
class Order(schema.Typed):
    lots: tuple[Lot, ...]


@pytest.mark.parametrize(
    ("lot", "error"),
    [
        ({}, "gpus: this key is required"),
        ({"gpus": True}, "gpus: should be a number, but is True"),
        ({"gpus": "many"}, "gpus: should be a whole number, but is 'many'"),
        ({"gpus": 8, "due": 20261201}, "due: should be a date such as 2026-12-01, but is 20261201"),
        ({"gpus": 8, "shares": 1}, "shares: unknown key; did you mean share?"),
        ({"gpus": 8, "share": float("nan")}, "share: should be a finite number, but is nan"),
    ],
)
def test_a_wrong_field_names_the_file_the_key_and_what_was_expected(lot, error):
    with pytest.raises(InputError) as caught:
        schema.load(Order, {"lots": [{"gpus": 1}, lot]}, file="order.toml")
    assert str(caught.value) == f"order.toml: lots[2].{error}"


def test_a_fingerprint_covers_only_what_is_stated():
    @dataclass
    class Before:
        exclusions: tuple[str, ...] | None = None

    @dataclass
    class After(Before):
        remedy: bool | None = None
        steps: tuple[int, ...] = field(default_factory=tuple)
        counted: bool = True

    assert fingerprint([After(("works",))]) == fingerprint([Before(("works",))])
    assert fingerprint(After(("works",))) == fingerprint({"exclusions": ["works"]})
    stated = (After(), After(exclusions=()), After(remedy=False), After(counted=False))
    assert len(set(map(fingerprint, stated))) == 4


def test_records_are_the_same_but_for_a_floats_last_bits():
    assert schema.same_json({"a": [0.1 + 0.2, None]}, {"a": [0.3, None]})
    for other in ({"a": [0.3001, None]}, {"a": [0.3, 0.0]}, {"a": [0.3]}, {"b": [0.3, None]}):
        assert not schema.same_json({"a": [0.3, None]}, other)
