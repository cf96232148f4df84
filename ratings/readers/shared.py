"""What most readers need."""

import math
from typing import Any, TypeVar

T = TypeVar("T")


def known(**values: T | None) -> dict[str, T]:
    """A summary or labels without the keys that the file does not determine."""
    return {key: value for key, value in values.items() if value is not None}


def quantity(value: object) -> float | None:
    """A number that a tool could have measured: finite, and not negative."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and 0 <= number < 1e18 else None


def whole(value: object) -> int | None:
    number = quantity(value)
    return None if number is None else int(number)


def dig(data: Any, *keys: str) -> Any:
    """The value at a path in JSON, or None where the path ends early."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
