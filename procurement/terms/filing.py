"""Accounts that a company filed with a regulator, as opposed to those typed into a bid."""

from dataclasses import dataclass

from clustervet.provenance import Source
from procurement.terms.finances import FinancialPeriod


@dataclass(frozen=True, kw_only=True)
class Filing:
    entity: str
    #: Dated by the day on which its latest statement was filed.
    source: Source
    currency: str | None = None
    #: The latest fiscal year, then any later twelve months. Empty if none was filed in time.
    statements: tuple[FinancialPeriod, ...] = ()
