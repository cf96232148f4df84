"""The frozen record behind a renewal brief. None means unknown."""

from dataclasses import dataclass
from datetime import date

from clustervet.i18n.messages import Message
from clustervet.money import Money
from pricing.indices.series import IndexPlace
from procurement.renewal.deadline import Deadline


@dataclass(frozen=True, kw_only=True)
class MonthOnRecord:
    """A finished month in service."""

    month: date
    #: Its statement's number. Empty if it has none that is current.
    statement: str
    availability_percent: float | None
    commitment_met: bool | None
    watched_percent: float | None


@dataclass(frozen=True, kw_only=True)
class Cost:
    """For a useful GPU-hour, in the tender's currency, over the time that logs watched."""

    forecast: Money | None
    #: The dossier that made the forecast. Empty for a contract that was signed elsewhere.
    dossier: str
    actual: Money | None
    #: The logs leave some losses untimed, so `actual` and `goodput_percent` are bounds.
    is_least: bool
    #: For a GPU-hour: over the whole term, and in those months at any lower price that was billed.
    forecast_price: Money | None = None
    price: Money | None = None
    #: The part of `actual` that is fees and tax which the terms do not state.
    assumed: Money | None = None
    #: What was billed above the contract is in `actual`, and what claims brought back is off it.
    overcharged: Money | None
    received: Money | None
    forecast_goodput_percent: float | None
    goodput_percent: float | None
    forecast_faults: float | None
    faults: int | None
    #: Of the GPU-hours in service in finished months.
    watched_percent: float | None
    invoiced_months: int


@dataclass(frozen=True, kw_only=True)
class Record:
    """Against the SLA. Amounts are in the price's currency, and cover only what is on record."""

    commitment_percent: float | None
    #: Oldest first.
    months: tuple[MonthOnRecord, ...]
    #: None where nothing was promised, or no fault was timed.
    late_detections: int | None
    late_replacements: int | None
    credits: Money | None
    #: Fees for GPU-hours that were down or idle.
    loss: Money | None
    overcharges: Money | None
    #: Some invoice lines are not confirmed, so `overcharges` is a least figure.
    unconfirmed: bool = False
    received: Money | None

    @property
    def met(self) -> int:
        return sum(each.commitment_met is True for each in self.months)

    @property
    def missed(self) -> int:
        return sum(each.commitment_met is False for each in self.months)

    @property
    def unknown(self) -> int:
        return len(self.months) - self.met - self.missed

    @property
    def is_whole(self) -> bool:
        """Otherwise the credits and the loss are least figures."""
        return all(each.availability_percent is not None for each in self.months)


@dataclass(frozen=True, kw_only=True)
class Market:
    #: For a GPU-hour in the term's last month.
    price: Money
    #: The most that a renewal may charge. None where the contract sets no limit.
    on_renewal: Money | None
    term_months: int
    #: Of `on_renewal`, or else of `price`.
    place: IndexPlace | None


@dataclass(frozen=True, kw_only=True)
class RenewalAsk:
    key: str
    title: Message
    why: Message


@dataclass(frozen=True, kw_only=True)
class Brief:
    format_version: int
    as_of: date
    title: str
    provider: str
    invented: bool
    gpus: int
    gpu_model: str | None
    deadline: Deadline
    #: Its last day, if it was ended before its term.
    ended_on: date | None
    #: What happens at the end, what it cost, and how the SLA was kept.
    summary: tuple[Message, ...]
    cost: Cost
    record: Record
    market: Market
    asks: tuple[RenewalAsk, ...]
