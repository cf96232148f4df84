"""Records that are made by the hundred thousand, for which a frozen dataclass is too dear."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_Record = TypeVar("_Record")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(
    *, kw_only: bool = False, slots: bool = False
) -> Callable[[type[_Record]], type[_Record]]:
    """A dataclass that compares and hashes as a frozen one does, and is far quicker to make.

    The type checker refuses a change to it, where a frozen one would check as it runs.
    """
    return dataclass(kw_only=kw_only, slots=slots, unsafe_hash=True)
