"""Where a figure came from, and how far it can be trusted."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from clustervet.i18n.messages import Message
from clustervet.read_only import read_only

#: A file's hash and name. Equal bytes from two nodes or two days are two files, by their names.
FileKey = tuple[str, str]


Supplier = Literal["buyer", "analyst", "provider"]


class Basis(StrEnum):
    """From strongest to weakest."""

    MEASURED = "measured"
    DOCUMENTED = "documented"
    CLAIMED = "claimed"
    ASSUMED = "assumed"


@read_only()
class Source:
    """A place in a file. The hash is empty for a document that was named but not supplied."""

    name: str
    sha256: str = ""
    line: int | None = None
    page: int | None = None
    dated: date | None = None

    @property
    def file_key(self) -> FileKey:
        return self.sha256, self.name


@dataclass(frozen=True)
class Figure:
    """An input to a calculation, with its basis and the reason for its value."""

    value: float
    basis: Basis
    reason: Message
    sources: tuple[Source, ...] = ()
