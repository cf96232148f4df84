"""The contents of `bid.toml`. None means not stated."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BeforeValidator

from clustervet.schema import (
    Amount,
    Count,
    Currency,
    Day,
    Name,
    Percent,
    PositiveCount,
    Quantity,
    SignedAmount,
    Text,
    Typed,
)
from pricing.terms import Prepayment, Price, Sla
from ratings.records import ClusterSpec


@dataclass(frozen=True, kw_only=True)
class Parties(Typed):
    signing_entity: Name | None = None
    signer_is_special_purpose: bool | None = None
    #: "none" states that there is no guarantor.
    guarantor: Name | None = None
    hardware_owner: Name | None = None
    site_operator: Name | None = None
    reseller: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Delivery(Typed):
    #: For a single delivery; `price.tranches` dates several.
    ready_on: Day | None = None
    acceptance_tests: bool | None = None
    deemed_acceptance_days: Count | None = None
    billing_starts: Literal["signature", "delivery", "acceptance"] | None = None
    #: As a share of the late GPUs' daily fee, for each day late.
    delay_damages_percent: Quantity | None = None
    delay_damages_cap_days: Count | None = None
    #: The date after which the buyer may walk away from an undelivered contract.
    long_stop: Day | None = None


@dataclass(frozen=True, kw_only=True)
class Exit(Typed):
    on_chronic_breach: bool | None = None
    #: Chronic means this many months below the commitment, within any twelve.
    chronic_breach_months: PositiveCount | None = None
    on_failed_acceptance: bool | None = None
    on_insolvency: bool | None = None
    substitute_supply: bool | None = None
    assignment_needs_consent: bool | None = None
    #: The provider's lenders have agreed to leave the service running after a default.
    lender_non_disturbance: bool | None = None
    data_return_days: Count | None = None


@dataclass(frozen=True, kw_only=True)
class Capacity(Typed):
    announced_mw: Quantity | None = None
    powered_mw: Quantity | None = None
    #: For this site in all, counting those already installed.
    gpus_ordered: Count | None = None
    gpus_installed: Count | None = None
    gpus_accepted: Count | None = None
    gpus_uncommitted: Count | None = None
    hardware_funded: bool | None = None
    spare_parts_on_site: bool | None = None
    on_site_repair_authority: bool | None = None
    site_owned: bool | None = None
    site_lease_ends: Day | None = None


@dataclass(frozen=True, kw_only=True)
class Statement(Typed):
    """One set of accounts, in whole currency units. Flows cover `months` to `period_end`."""

    period_end: Day
    months: PositiveCount | None = None
    audited: bool | None = None
    revenue: Amount | None = None
    ebit: SignedAmount | None = None
    ebitda: SignedAmount | None = None
    interest: Amount | None = None
    operating_cash_flow: SignedAmount | None = None
    capex: Amount | None = None
    cash: Amount | None = None
    undrawn_credit: Amount | None = None
    debt: Amount | None = None
    working_capital: SignedAmount | None = None
    retained_earnings: SignedAmount | None = None
    assets: Amount | None = None
    liabilities: Amount | None = None
    equity: SignedAmount | None = None

    @property
    def months_covered(self) -> int:
        return self.months or 12


@dataclass(frozen=True, kw_only=True)
class Maturity(Typed):
    due: Day
    amount: Amount


@dataclass(frozen=True, kw_only=True)
class Finances(Typed):
    #: The price's currency unless given.
    currency: Currency | None = None
    #: Where the latest period with any accounts ends. It shows whether newer ones are held back.
    newest_accounts_to: Day | None = None
    statements: tuple[Statement, ...] = ()
    maturities: tuple[Maturity, ...] | None = None
    gpu_backed_loans: bool | None = None
    largest_customer_percent: Percent | None = None
    vendor_backstop: bool | None = None
    #: As in "BB-" or "Ba3"; "none" states that no agency rates the provider.
    agency_rating: Name | None = None

    def __post_init__(self) -> None:
        newest = self.newest_accounts_to
        if newest and any(each.period_end > newest for each in self.statements):
            raise ValueError("should give no accounts that end after newest_accounts_to")


@dataclass(frozen=True, kw_only=True)
class Citation(Typed):
    document: Name
    page: PositiveCount | None = None


@dataclass(frozen=True, kw_only=True)
class BidAnswer(Typed):
    """It counts as documented only when `document` is among the bid's evidence."""

    answer: Literal["yes", "partly", "no", "not-applicable"]
    document: Name | None = None
    page: PositiveCount | None = None
    independent: bool = False
    dated: Day | None = None
    note: Text = ""


def _bare_answer(value: object) -> object:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return {"answer": value} if isinstance(value, str) else value


@dataclass(frozen=True, kw_only=True)
class BidTerms(Typed):
    #: The bid's own name stands in where this is left out.
    provider: Name | None = None
    invented: bool = False
    dated: Day | None = None
    valid_until: Day | None = None
    attestations: tuple[Name, ...] | None = None
    price: Price
    cluster: ClusterSpec = field(default_factory=ClusterSpec)
    parties: Parties = field(default_factory=Parties)
    prepayment: Prepayment = field(default_factory=Prepayment)
    sla: Sla = field(default_factory=Sla)
    delivery: Delivery = field(default_factory=Delivery)
    exit: Exit = field(default_factory=Exit)
    capacity: Capacity = field(default_factory=Capacity)
    finances: Finances = field(default_factory=Finances)
    #: By criterion of the rating method.
    answers: dict[str, Annotated[BidAnswer, BeforeValidator(_bare_answer)]] = field(
        default_factory=dict
    )
    #: By the dotted key of a term or a group, such as "sla.commitment_percent" or "sla".
    citations: dict[str, Citation] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # With both, dropping late or short tranches would leave a better promise standing.
        if self.delivery.ready_on and self.price.tranches:
            raise ValueError(
                "should give one delivery date (delivery.ready_on) or tranches (price.tranches), "
                "not both"
            )
