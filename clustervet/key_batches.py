"""Splits long lists of keys, as a database takes only so many in one query."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

BATCH = 500


def batches(keys: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(keys)
    while batch := list(islice(rest, BATCH)):
        yield batch
