"""Checks typed files against frozen dataclasses, and carries those to and from JSON."""

import dataclasses
import difflib
import math
from collections.abc import Hashable
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, TypeVar, cast, get_args, get_type_hints

from babel.numbers import is_currency
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import ErrorDetails

from clustervet.errors import InputError, Problem
from clustervet.i18n.messages import Message, msg

__all__ = ["dump", "load"]

T = TypeVar("T")


class Typed:
    """Base of dataclasses that people type, where a misspelt key must not pass unseen."""

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)


def _not_yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _not_a_timestamp(value: object) -> object:
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdigit()):
        raise ValueError("should be a date such as 2026-12-01")
    return value


def _currency(code: str) -> str:
    if not is_currency(code.strip().upper()):
        raise ValueError("should be a three-letter currency code such as USD or KRW")
    return code.strip().upper()


_NUMBER = BeforeValidator(_not_yes_or_no)
Count = Annotated[int, Field(ge=0, le=10**8), _NUMBER]
PositiveCount = Annotated[int, Field(gt=0, le=10**8), _NUMBER]
Quantity = Annotated[float, Field(ge=0, le=1e12), _NUMBER]
PositiveQuantity = Annotated[float, Field(gt=0, le=1e12), _NUMBER]
Percent = Annotated[float, Field(ge=0, le=100), _NUMBER]
Amount = Annotated[Decimal, Field(ge=0, le=10**18), _NUMBER]
PositiveAmount = Annotated[Decimal, Field(gt=0, le=10**18), _NUMBER]
SignedAmount = Annotated[Decimal, Field(ge=-(10**18), le=10**18), _NUMBER]
Day = Annotated[
    date, Field(ge=date(1990, 1, 1), le=date(2100, 1, 1)), BeforeValidator(_not_a_timestamp)
]
Currency = Annotated[str, AfterValidator(_currency)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Text = Annotated[str, Field(max_length=5000, pattern=r"^[^\x00]*$")]


def dump(value: Any, *, brief: bool = False) -> Any:
    """A dataclass as JSON values. `brief` leaves out the fields that hold their default."""
    return _adapter(cast(Hashable, type(value))).dump_python(
        value, mode="json", exclude_defaults=brief
    )


def load(kind: type[T], data: object, *, file: str = "") -> T:
    """Build `kind` from JSON or TOML values, or raise an error that names every bad key."""
    try:
        loaded: T = _adapter(cast(Hashable, kind)).validate_python(data)
    except ValidationError as error:
        problems = [
            Problem(_cause(kind, fault), file, _key(fault["loc"])) for fault in error.errors()
        ]
        raise InputError.of(problems) from None
    return loaded


def same(first: T, second: T) -> bool:
    """Whether two dataclasses would be stored alike."""
    return same_json(dump(first), dump(second))


def same_json(first: Any, second: Any) -> bool:
    """Maths libraries differ between machines in the last bits of a float, so those are ignored."""
    if first == second:
        return True
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same_json(first[k], second[k]) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same_json, first, second))
    floats = isinstance(first, float) and isinstance(second, float)
    return floats and math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)


def check(kind: Any, value: object, *, place: str) -> None:
    """Hold one value to a type such as `Day`, as it would be held in a file."""
    try:
        load(kind, value)
    except InputError as error:
        raise InputError(error.problems[0].cause, place=place) from None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _key(location: tuple[int | str, ...]) -> str:
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in location)
    return "".join(steps).lstrip(".")


def _cause(kind: type, fault: ErrorDetails) -> Message:
    if fault["type"] == "missing":
        return msg("schema.missing", "this key is required")
    if fault["type"] == "unexpected_keyword_argument":
        known = _keys_at(kind, fault["loc"][:-1])
        close = difflib.get_close_matches(str(fault["loc"][-1]), known, n=1)
        if close:
            return msg("schema.misspelt", "unknown key; did you mean {key}?", key=close[0])
        return msg("schema.unknown_key", "unknown key; expected one of {keys}", keys=known)
    expected = _EXPECTED.get(fault["type"]) or fault["msg"]
    expected = expected.removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(fault["input"], dict) and fault["type"] == "value_error":
        return msg("schema.inconsistent", "{expected}", expected=expected)
    found = fault["input"]
    shown = (repr(found) if isinstance(found, str) else str(found))[:60]
    return msg("schema.wrong", "{expected}, but is {found}", expected=expected, found=shown)


_EXPECTED = {
    "bool_parsing": "should be true or false",
    "bool_type": "should be true or false",
    "dataclass_type": "should be a table of keys",
    "date_from_datetime_parsing": "should be a date such as 2026-12-01",
    "decimal_parsing": "should be a plain number such as 2.35",
    "decimal_type": "should be a plain number such as 2.35",
    "float_parsing": "should be a plain number such as 99.5",
    "int_from_float": "should be a whole number",
    "int_parsing": "should be a whole number",
    "string_type": "should be text in quotes",
    "tuple_type": "should be a list",
}


def _keys_at(kind: Any, location: tuple[int | str, ...]) -> list[str]:
    for step in location:
        hints = get_type_hints(kind)
        if step in hints:
            kind = _dataclass_in(hints[str(step)]) or kind
    return [field.name for field in dataclasses.fields(kind)]


def _dataclass_in(hint: Any) -> Any:
    if dataclasses.is_dataclass(hint):
        return hint
    return next(filter(None, map(_dataclass_in, get_args(hint))), None)
