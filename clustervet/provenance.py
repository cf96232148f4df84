"""Where a figure came from, and how far it can be trusted."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from clustervet.i18n.messages import Message


class Basis(StrEnum):
    """From strongest to weakest."""

    MEASURED = "measured"
    DOCUMENTED = "documented"
    CLAIMED = "claimed"
    ASSUMED = "assumed"


@dataclass(frozen=True)
class Source:
    """A place in a file. The hash is empty for a document that was named but not supplied."""

    name: str
    sha256: str = ""
    line: int | None = None
    page: int | None = None
    dated: date | None = None


@dataclass(frozen=True)
class Figure:
    """An input to a calculation, with its basis and the reason for its value."""

    value: float
    basis: Basis
    reason: Message
    sources: tuple[Source, ...] = ()
