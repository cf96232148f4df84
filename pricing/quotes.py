"""A provider's price, as readers write it and indices read it."""

import unicodedata
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import lru_cache

from clustervet.money import Money

INDEX_CURRENCY = "USD"


class PriceKind(StrEnum):
    FIRM = "firm"
    SPOT = "spot"
    COMMUNITY = "community"
    SERVERLESS = "serverless"


class PriceBasis(StrEnum):
    """From strongest to weakest."""

    TRANSACTION = "transaction"
    QUOTE = "quote"
    LIST = "list"
    UNSTATED = "unstated"


@dataclass(frozen=True, kw_only=True)
class Quote:
    """One provider's price for one GPU for an hour. Names are spelt as in the file."""

    dated: date
    provider: str
    gpu: str
    #: 0 is on demand.
    term_months: int
    price: Money | None
    kind: PriceKind = PriceKind.FIRM
    basis: PriceBasis = PriceBasis.UNSTATED
    region: str = ""
    source: str = ""
    #: When the price was last confirmed, if the file says.
    checked_on: date | None = None
    invented: bool = False
    line: int | None = None
    #: These two come from an export: the quote and version that the row was, and any withdrawal.
    clustervet_id: str = ""
    withdrawn_reason: str = ""


@lru_cache(maxsize=4096)
def voter(provider: str) -> str:
    """A name without its case, spacing or punctuation, which must not earn it a second vote."""
    folded = unicodedata.normalize("NFKC", provider).casefold()
    return "".join(filter(str.isalnum, folded)) or folded
