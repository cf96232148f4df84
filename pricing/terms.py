"""What a buyer needs and what a provider charges. None means not stated."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from clustervet.schema import (
    Amount,
    Count,
    Currency,
    Day,
    Name,
    Percent,
    PositiveAmount,
    PositiveCount,
    PositiveQuantity,
    Quantity,
    Typed,
)
from clustervet.terms.declaration import Term, Unit
from pricing.owning import OwnCosts

Months = Annotated[PositiveCount, Field(le=180)]


@dataclass(frozen=True, kw_only=True)
class JobClass(Typed):
    """One kind of job in the workload mix."""

    name: Annotated[Name, Term("Name")]
    job_gpus: Annotated[PositiveCount, Term("GPUs in one job", unit=Unit.GPUS)]
    share_percent: Annotated[Percent, Term("Share of GPU-hours", unit=Unit.PERCENT)] = 100
    fault_tolerant: Annotated[
        bool, Term("Survives a failed node", "Yes if the job carries on when a node fails.")
    ] = False
    checkpoint_minutes: Annotated[
        PositiveQuantity, Field(ge=0.001), Term("Between checkpoints", unit=Unit.MINUTES)
    ] = 60
    checkpoint_write_minutes: Annotated[
        Quantity, Term("Checkpoint write", "The time to write one.", Unit.MINUTES)
    ] = 0
    init_minutes: Annotated[
        Quantity | None, Term("Restart", "The time to restart the job.", Unit.MINUTES)
    ] = None
    failover_minutes: Annotated[
        Quantity | None,
        Term("Failover", "The time for a fault-tolerant job to recover.", Unit.MINUTES),
    ] = None
    slowdown_percent: Annotated[
        Percent,
        Term("Slowdown from tolerance", "What fault tolerance costs in speed.", Unit.PERCENT),
    ] = 0


@dataclass(frozen=True, kw_only=True)
class StorageNeed(Typed):
    tier: Annotated[Name, Term("Tier name")]
    usable_tb: Annotated[Quantity, Term("Usable size", unit="TB")]


@dataclass(frozen=True, kw_only=True)
class RampStep(Typed):
    from_month: Annotated[Months, Term("From month", "The first month of the need is 1.")]
    gpus: Annotated[Count, Term("GPUs needed", "In all, until the next step.", Unit.GPUS)]


@dataclass(frozen=True, kw_only=True)
class StatedSpeed(Typed):
    gpu_model: Annotated[Name, Term("GPU model")]
    speed: Annotated[
        PositiveQuantity,
        Field(ge=0.01, le=100),
        Term("Speed", "Its work in an hour, as a multiple of the reference GPU's."),
    ]


def _speed_rows(speeds: object) -> object:
    if isinstance(speeds, dict):
        return [{"gpu_model": model, "speed": speed} for model, speed in speeds.items()]
    return speeds


@dataclass(frozen=True, kw_only=True)
class Need(Typed):
    """The work to be bought, the same for every offer. Amounts are in `currency`."""

    gpus: Annotated[
        PositiveCount, Term("GPUs", unit=Unit.GPUS, manual="With a ramp, the most in any month.")
    ]
    start: Annotated[
        Day, Term("Start date", manual="One before the day of assessment draws a warning.")
    ]
    term_months: Annotated[Months, Term("Term", unit=Unit.MONTHS)]
    ramp: Annotated[
        tuple[RampStep, ...],
        Term(
            "Ramp",
            "Only if the need changes over the term. Months before the first step need all GPUs.",
        ),
    ] = ()
    currency: Annotated[
        Currency, Term("Currency", "Of your amounts and the dossiers, such as USD, EUR or KRW.")
    ] = "USD"
    gpu_models: Annotated[
        tuple[Name, ...], Term("Acceptable GPU models", "Such as H100 SXM. Empty accepts any.")
    ] = ()
    reference_gpu: Annotated[
        Name | None,
        Term(
            "Reference GPU",
            "If the need is for the work of so many of these. A faster model then needs fewer.",
        ),
    ] = None
    speeds: Annotated[
        tuple[StatedSpeed, ...],
        BeforeValidator(_speed_rows),
        Term(
            "Your own speeds",
            "These replace the published ones.",
            manual="Also written as `speeds = { B200 = 1.5 }`.",
        ),
    ] = ()
    model_gb: Annotated[
        PositiveQuantity | None,
        Term(
            "GPU memory for the model",
            "For one copy, with its cache or optimiser state. GPUs with too little are ruled out.",
            "GB",
        ),
    ] = None
    model_gpus: Annotated[
        PositiveCount | None,
        Term(
            "Most GPUs for one copy",
            "By default one NVLink domain for inference, and otherwise all the GPUs.",
            Unit.GPUS,
        ),
    ] = None
    tokens_per_gpu_second: Annotated[
        Annotated[PositiveQuantity, Field(ge=0.001)] | None,
        Term("Tokens a second", "On one reference GPU. Gives a cost per million tokens."),
    ] = None
    run_gpu_hours: Annotated[
        PositiveQuantity | None,
        Term("One training run", "Gives a cost per run.", "useful hours of the reference GPU"),
    ] = None
    workload: Annotated[
        Literal["pretraining", "research", "inference"],
        Term("Workload preset", "Used unless you list your own jobs."),
    ] = "pretraining"
    jobs: Annotated[
        tuple[JobClass, ...],
        Term("Your own jobs", "These replace the preset. Shares add up to 100."),
    ] = ()
    expected_use_percent: Annotated[
        Percent, Field(ge=1), Term("Expected use", "Of the contracted GPU-hours.", Unit.PERCENT)
    ] = 100
    storage: Annotated[
        tuple[StorageNeed, ...], Term("Storage", "Bids price each tier by its name.")
    ] = ()
    egress_tb_per_month: Annotated[Quantity, Term("Data sent out", unit="TB a month")] = 0
    exit_tb: Annotated[Quantity | None, Term("Data to move out at the end", unit="TB")] = None
    public_addresses: Annotated[Count, Term("Public IP addresses")] = 0
    discount_rate_percent: Annotated[
        Percent, Term("Discount rate", "For present values.", "% a year")
    ] = 10
    tax_recoverable: Annotated[
        bool, Term("Tax is recoverable", "If so, it is left out of the cost.")
    ] = False
    engineer_cost_per_year: Annotated[
        Amount | None, Term("Cost of an engineer a year", "One of your own.", Unit.NEED_MONEY)
    ] = None
    setup_engineer_months: Annotated[
        Quantity | None, Term("Your set-up work", "Done once.", "engineer-months")
    ] = None
    debugging_engineers: Annotated[
        Quantity | None, Term("Engineers who debug, full time", "Your own, over the whole term.")
    ] = None
    cover_per_gpu_hour: Annotated[
        PositiveAmount | None,
        Term(
            "Cover per GPU-hour",
            "The price, before tax, of renting elsewhere whatever a bid does not supply.",
            Unit.NEED_MONEY,
        ),
    ] = None
    surplus_per_gpu_hour: Annotated[
        Amount,
        Term(
            "Worth of a surplus GPU-hour",
            "What you would make of GPUs and months beyond the need.",
            Unit.NEED_MONEY,
        ),
    ] = Decimal(0)
    own: Annotated[
        OwnCosts, Term("Owning instead", "These replace ClusterVet's figures in rent against buy.")
    ] = field(default_factory=OwnCosts)

    def __post_init__(self) -> None:
        steps = {step.from_month: step.gpus for step in self.ramp}
        if len(steps) < len(self.ramp):
            raise ValueError("ramp has two steps for one month")
        if max(steps, default=1) > self.term_months:
            raise ValueError(f"ramp has a step after the last month, which is {self.term_months}")
        if (peak := max(({1: self.gpus} | steps).values())) != self.gpus:
            raise ValueError(f"gpus should be the most in any month, which the ramp makes {peak:,}")


@dataclass(frozen=True, kw_only=True)
class ExchangeRate(Typed):
    """One unit of `base` costs `rate` units of `quote`."""

    base: Annotated[Currency, Term("One unit of", "The base currency.")]
    quote: Annotated[Currency, Term("Is priced in", "The quoted currency.")]
    rate: Annotated[
        PositiveAmount,
        Term("Rate", "One unit of the base currency costs this many of the quoted one."),
    ]
    dated: Annotated[Day, Term("Date")]
    source: Annotated[Name, Term("Source")]


@dataclass(frozen=True, kw_only=True)
class Tranche(Typed):
    gpus: Annotated[PositiveCount, Term("GPUs delivered", "In this delivery alone.", Unit.GPUS)]
    delivery: Annotated[Day, Term("Delivery date", "When these GPUs are ready for use.")]


@dataclass(frozen=True, kw_only=True)
class StepUp(Typed):
    """From this month of the term (the first is 1), the GPU price moves by `percent`."""

    from_month: Annotated[Months, Term("From month", "The first month of the term is 1.")]
    percent: Annotated[
        float, Field(gt=-100, le=1000), Term("Change", "Negative for a reduction.", Unit.PERCENT)
    ]


@dataclass(frozen=True, kw_only=True)
class UsageCredit(Typed):
    amount: Annotated[PositiveAmount, Term("Credit", "Set against the GPU fee.", Unit.MONEY)]
    from_month: Annotated[Months, Term("From month", "The first month of the term is 1.")] = 1
    until_month: Annotated[
        Months | None, Term("Lapses after month", "At the end of the term unless given.")
    ] = None

    def __post_init__(self) -> None:
        if self.until_month and self.until_month < self.from_month:
            raise ValueError("until_month should not be before from_month")


@dataclass(frozen=True, kw_only=True)
class SpendDiscount(Typed):
    from_spend: Annotated[
        Amount, Term("Committed spend from", "In GPU fees over the term, before it.", Unit.MONEY)
    ]
    percent: Annotated[
        Percent, Field(lt=100), Term("Discount", "Off the whole GPU fee.", Unit.PERCENT)
    ]


@dataclass(frozen=True, kw_only=True)
class StoragePrice(Typed):
    tier: Annotated[Name, Term("Storage tier", "The tender's name for it.")]
    per_month: Annotated[Amount, Term("Monthly price", "For one unit of storage.", Unit.MONEY)]
    unit: Annotated[
        Literal["TB", "TiB", "GB", "GiB"], Term("Priced per", "Taken as TB unless given.")
    ] = "TB"
    usable_percent: Annotated[
        Percent,
        Field(ge=1),
        Term("Usable share", "Below 100 if the price is for raw capacity.", Unit.PERCENT),
    ] = 100


@dataclass(frozen=True, kw_only=True)
class SupportBand(Typed):
    """The share charged on the part of the monthly bill above `above`."""

    above: Annotated[
        Amount, Term("Monthly bill above", "Where the band starts; 0 for the first.", Unit.MONEY)
    ] = Decimal(0)
    percent: Annotated[
        Percent, Term("Support rate", "Charged on this band of the bill.", Unit.PERCENT)
    ]


@dataclass(frozen=True, kw_only=True)
class Price(Typed):
    """Exactly one of `per_gpu_hour`, `per_node_month` and `total` gives the GPU price."""

    currency: Annotated[
        Currency,
        Term(
            "Currency",
            "The three-letter code, such as USD or KRW, of the price and the prepayment.",
            in_dossier=False,
        ),
    ]
    per_gpu_hour: Annotated[
        PositiveAmount | None,
        Term(
            "Price per GPU-hour", "Before tax. Give only one of the three GPU prices.", Unit.MONEY
        ),
    ] = None
    per_node_month: Annotated[
        PositiveAmount | None,
        Term(
            "Price per node-month", "Before tax. Give only one of the three GPU prices.", Unit.MONEY
        ),
    ] = None
    total: Annotated[
        PositiveAmount | None,
        Term(
            "Price for the whole term",
            "Before tax. Give only one of the three GPU prices.",
            Unit.MONEY,
            in_dossier="Price for the term",
        ),
    ] = None
    term_months: Annotated[
        Months | None,
        Term(
            "Term offered",
            "The months that the price is for.",
            Unit.MONTHS,
            in_dossier=False,
            manual="By default the tender's, as it stood when the bid was entered.",
        ),
    ] = None
    gpus: Annotated[
        PositiveCount | None,
        Term(
            "GPUs offered",
            "The number that the price is for.",
            Unit.GPUS,
            in_dossier=False,
            manual="By default the tranches' sum, or else the tender's, up to the cluster's size.",
        ),
    ] = None
    fewest_gpus: Annotated[
        PositiveCount | None,
        Term(
            "Smallest order",
            "Only if you would sell fewer GPUs at the same unit price.",
            Unit.GPUS,
            manual="A split award may then take part of the bid.",
        ),
    ] = None
    starts_on: Annotated[
        Day | None,
        Term(
            "Term starts on",
            "Only if the contract fixes the day.",
            in_dossier=False,
            manual="By default the first delivery, or the need's start if that is later.",
        ),
    ] = None
    hours_per_month: Annotated[
        Annotated[PositiveQuantity, Field(ge=1, le=744)] | None,
        Term(
            "Hours billed in a month",
            "Only if the contract fixes a number, such as 730.",
            Unit.HOURS,
            in_dossier=False,
            manual="By default the calendar's.",
        ),
    ] = None
    tax_percent: Annotated[
        Percent | None,
        Term("Tax", "The rate that is added to the bill.", Unit.PERCENT, in_dossier=False),
    ] = None
    orchestration_premium_percent: Annotated[
        Percent | None,
        Term(
            "Premium for a managed scheduler",
            "Added to the GPU price.",
            Unit.PERCENT,
            in_dossier=False,
        ),
    ] = None
    tranches: Annotated[
        tuple[Tranche, ...],
        Term("Tranches", "One for each delivery, if the GPUs arrive in several.", in_dossier=False),
    ] = ()
    step_ups: Annotated[
        tuple[StepUp, ...],
        Term(
            "Price changes",
            "One for each change to the GPU price during the term.",
            row="{percent} from month {from_month}",
            in_dossier="Agreed price steps",
        ),
    ] = ()
    free_months: Annotated[
        Count,
        Term(
            "Free months",
            "Months of the term for which the GPUs are not charged.",
            Unit.MONTHS,
            in_dossier=False,
        ),
    ] = 0
    credits: Annotated[
        tuple[UsageCredit, ...],
        Term("Usage credits", "One for each sum granted, with the months in which it is spent."),
    ] = ()
    spend_discounts: Annotated[
        tuple[SpendDiscount, ...],
        Term(
            "Committed-spend discounts",
            "One for each level. The largest that the commitment reaches applies.",
            row="{percent} from {from_spend}",
        ),
    ] = ()
    minimum_commitment_percent: Annotated[
        Percent | None,
        Term(
            "Minimum commitment",
            "The share of the GPU-hours that is paid for, used or not.",
            Unit.PERCENT,
        ),
    ] = None
    burst_per_gpu_hour: Annotated[
        PositiveAmount | None,
        Term(
            "Burst price per GPU-hour",
            "For use above the minimum commitment, if it differs. It moves with the GPU price.",
            Unit.MONEY,
        ),
    ] = None
    storage: Annotated[
        tuple[StoragePrice, ...],
        Term(
            "Storage prices",
            "One for each storage tier, named as the tender names it.",
            in_dossier=False,
        ),
    ] = ()
    egress_per_tb: Annotated[
        Amount | None,
        Term(
            "Egress, per TB",
            "The charge for data that leaves the site.",
            Unit.MONEY,
            in_dossier=False,
        ),
    ] = None
    address_per_month: Annotated[
        Amount | None,
        Term(
            "Public address, per month",
            "The charge for each public IP address.",
            Unit.MONEY,
            in_dossier=False,
        ),
    ] = None
    exit_fee: Annotated[
        Amount | None,
        Term("Exit fee", "Paid once, when the buyer leaves.", Unit.MONEY, in_dossier=False),
    ] = None
    control_plane_per_month: Annotated[
        Amount | None,
        Term(
            "Control plane, per month",
            "The charge for login and CPU nodes.",
            Unit.MONEY,
            in_dossier=False,
        ),
    ] = None
    support_percent: Annotated[
        Percent | None,
        Term(
            "Support",
            "As a share of the monthly bill. Give this or support bands, not both.",
            Unit.PERCENT,
            in_dossier=False,
        ),
    ] = None
    support_bands: Annotated[
        tuple[SupportBand, ...],
        Term(
            "Support bands",
            "Only if the rate for support depends on the size of the monthly bill.",
            in_dossier=False,
        ),
    ] = ()
    setup_fee: Annotated[
        Amount | None, Term("Set-up fee", "Paid once, at the start.", Unit.MONEY, in_dossier=False)
    ] = None
    paid_trial: Annotated[
        Amount | None,
        Term("Paid trial", "What a trial before the contract costs.", Unit.MONEY, in_dossier=False),
    ] = None
    free_spare_nodes: Annotated[
        Count | None, Term("Free spare nodes", "Held for the buyer at no charge.", Unit.NODES)
    ] = None

    def __post_init__(self) -> None:
        if sum(p is not None for p in (self.per_gpu_hour, self.per_node_month, self.total)) != 1:
            raise ValueError("should give exactly one of per_gpu_hour, per_node_month and total")
        if self.support_percent is not None and self.support_bands:
            raise ValueError("should give support_percent or support_bands, not both")
        delivered = sum(tranche.gpus for tranche in self.tranches)
        if self.gpus and delivered and delivered != self.gpus:
            raise ValueError(f"gpus is {self.gpus:,}, but the tranches add up to {delivered:,}")
        if self.fewest_gpus and self.fewest_gpus > (self.gpus or delivered or self.fewest_gpus):
            raise ValueError("fewest_gpus should be no more than the GPUs offered")


@dataclass(frozen=True, kw_only=True)
class Prepayment(Typed):
    """`percent = 0` states that there is none."""

    percent: Annotated[
        Percent | None,
        Term(
            "Prepayment, as a share",
            "Of the whole contract; 0 if there is none. Give this or a sum, not both.",
            Unit.PERCENT,
            in_dossier="Prepayment",
        ),
    ] = None
    amount: Annotated[
        Amount | None,
        Term(
            "Prepayment, as a sum",
            "Give this or a share, not both.",
            Unit.MONEY,
            in_dossier="Prepayment",
        ),
    ] = None
    deposit: Annotated[
        Amount | None,
        Term(
            "Deposit",
            "A further sum, paid when the prepayment is due and returned at the end of the term.",
            Unit.MONEY,
        ),
    ] = None
    due: Annotated[
        Day | None, Term("Prepayment due on", "The day by which it must be paid.", in_dossier=False)
    ] = None
    credited: Annotated[
        Literal["first-months", "evenly", "last-months"] | None,
        Term(
            "Prepayment is credited",
            "When it is set against the monthly bills.",
            choices={
                "first-months": "in the first months",
                "evenly": "evenly over the term",
                "last-months": "in the last months",
            },
            in_dossier="Credited",
        ),
    ] = None
    refundable: Annotated[
        bool | None,
        Term("Refundable", "Yes if the unused part is returned when the contract ends early."),
    ] = None
    security: Annotated[
        Literal["none", "escrow", "guarantee", "letter-of-credit"] | None,
        Term("Secured by", "What protects the prepayment if the provider fails."),
    ] = None
    secured_percent: Annotated[
        Percent | None,
        Term(
            "Share secured",
            "How much of the prepayment that security covers.",
            Unit.PERCENT,
            in_dossier=False,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.percent is not None and self.amount is not None:
            raise ValueError("should give percent or amount, not both")


@dataclass(frozen=True, kw_only=True)
class CreditStep(Typed):
    """The credit due when monthly uptime is strictly below `below_percent`."""

    below_percent: Annotated[
        Percent,
        Term(
            "Uptime below",
            "The monthly uptime under which this credit is due.",
            Unit.PERCENT,
            is_uptime=True,
            manual="Uptime of exactly this figure does not earn it.",
        ),
    ]
    credit_percent: Annotated[Percent, Term("Credit", "As a share of the fee.", Unit.PERCENT)]


Cause = Literal[
    "gpu", "nvlink", "fabric", "host", "facility", "network", "software", "maintenance",
    "customer", "named", "none",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class ExclusionCause(Typed):
    exclusion: Annotated[Name, Term("Exclusion", "Its words, as they are listed above.")]
    cause: Annotated[
        Cause,
        Term(
            "What it excludes",
            "One cause of downtime that is not counted because of it.",
            choices={
                "gpu": "GPU faults",
                "nvlink": "NVLink faults",
                "fabric": "faults of the network between nodes",
                "host": "other hardware faults",
                "facility": "power and cooling failures",
                "network": "faults of the outside network",
                "software": "faults of the provider’s software",
                "maintenance": "planned work",
                "customer": "the buyer’s own doing",
                "named": "only incidents that repeat its words",
                "none": "nothing",
            },
        ),
    ]

    def is_about(self, exclusion: str) -> bool:
        return self.exclusion.casefold().split() == exclusion.casefold().split()


@dataclass(frozen=True, kw_only=True)
class Sla(Typed):
    scope: Annotated[
        Literal["node", "rack", "cluster"] | None,
        Term(
            "Uptime is measured on",
            "The unit that the commitment applies to.",
            choices={"node": "each node", "rack": "each rack", "cluster": "the whole cluster"},
            in_dossier="Measured on",
        ),
    ] = None
    down_means: Annotated[
        Literal["connectivity", "gpu-fault", "gpu-or-fabric-fault"] | None,
        Term(
            "Down means",
            "Under lost connectivity only, a reachable node with a dead GPU counts as up.",
            choices={
                "connectivity": "lost connectivity only",
                "gpu-fault": "a GPU fault",
                "gpu-or-fabric-fault": "a GPU or fabric fault",
            },
        ),
    ] = None
    commitment_percent: Annotated[
        Percent | None,
        Term("Uptime committed", "For each month, such as 99.5.", Unit.PERCENT, is_uptime=True),
    ] = None
    rack_nodes: Annotated[
        PositiveCount | None,
        Term(
            "Nodes in a rack",
            "Where uptime is measured on racks. Taken as 18 on NVL72, and otherwise 4.",
            Unit.NODES,
            in_dossier=False,
        ),
    ] = None
    rack_down_nodes: Annotated[
        PositiveCount | None,
        Term(
            "A rack is down from",
            "How many of its nodes must be down for the whole rack to count.",
            Unit.NODES,
            in_dossier=False,
        ),
    ] = None
    exclusions: Annotated[
        tuple[Name, ...] | None,
        Term("Exclusions", "Downtime that is not counted, such as planned maintenance."),
    ] = None
    exclusion_causes: Annotated[
        tuple[ExclusionCause, ...],
        Term(
            "What exclusions cover",
            "Only to correct how an exclusion is read: one row for each cause that it covers.",
            in_dossier=False,
            manual="See [exclusions](contracts.md#exclusions).",
        ),
    ] = ()
    shortest_outage_minutes: Annotated[
        Quantity | None,
        Term(
            "Shortest outage counted", "Shorter outages are left out; 0 if all count.", Unit.MINUTES
        ),
    ] = None
    maintenance_hours: Annotated[
        Annotated[Quantity, Field(le=744)] | None,
        Term(
            "Maintenance allowed a month",
            "Planned work on each node that is not downtime; 0 if all of it counts.",
            Unit.HOURS,
        ),
    ] = None
    credit_steps: Annotated[
        tuple[CreditStep, ...] | None,
        Term(
            "Service credits",
            "One for each step of the credit schedule.",
            row="{credit_percent} below {below_percent}",
            in_dossier="Credits",
        ),
    ] = None
    credit_base: Annotated[
        Literal["affected-nodes", "monthly-fee"] | None,
        Term(
            "Credits are a share of",
            "The fee that the credit is worked out on.",
            choices={
                "affected-nodes": "the affected nodes’ fees",
                "monthly-fee": "the whole monthly fee",
            },
        ),
    ] = None
    credit_cap_percent: Annotated[
        Percent | None,
        Term("Credits are capped at", "As a share of the monthly fee.", Unit.PERCENT),
    ] = None
    claim_deadline_days: Annotated[
        Count | None,
        Term(
            "Time to claim a credit",
            "After this the credit is lost.",
            Unit.DAYS,
            in_dossier="Days to claim",
        ),
    ] = None
    credits_paid_as: Annotated[
        Literal["cash", "future-use"] | None,
        Term(
            "Credits are paid",
            "In cash if the buyer can have them paid out.",
            choices={"cash": "in cash", "future-use": "only against future use"},
        ),
    ] = None
    credit_expiry_days: Annotated[
        Count | None, Term("Credits lapse after", "If they are not used.", Unit.DAYS)
    ] = None
    sole_remedy: Annotated[
        bool | None,
        Term(
            "Credits are the sole remedy", "Yes if the buyer can claim nothing else for downtime."
        ),
    ] = None
    detection_minutes: Annotated[
        Quantity | None,
        Term(
            "Fault detected within",
            "The promised time to notice a fault.",
            Unit.MINUTES,
            in_dossier=False,
        ),
    ] = None
    detected_by: Annotated[
        Literal["provider", "customer"] | None,
        Term(
            "Faults are detected by",
            "Who must notice a fault and report it.",
            choices={"provider": "the provider", "customer": "the customer"},
        ),
    ] = None
    replacement_hours: Annotated[
        Quantity | None,
        Term("Node replaced within", "The promised time to supply a working node.", Unit.HOURS),
    ] = None
    guaranteed_spares: Annotated[
        bool | None,
        Term("Spares guaranteed", "Yes if the contract guarantees a replacement node from a pool."),
    ] = None
    health_checks_by_default: Annotated[
        bool | None,
        Term("Health checks on by default", "Yes if they run without the buyer setting them up."),
    ] = None
    log_access: Annotated[
        bool | None, Term("Access to logs", "Yes if the buyer can read node logs and Xid errors.")
    ] = None

    @property
    def credits_in_kind(self) -> bool:
        """Only against future use, as is implied where they can lapse."""
        if self.credits_paid_as is None:
            return self.credit_expiry_days is not None
        return self.credits_paid_as == "future-use"

    def __post_init__(self) -> None:
        for row in self.exclusion_causes:
            if not any(map(row.is_about, self.exclusions or ())):
                raise ValueError(
                    f"exclusion_causes names “{row.exclusion}”, which is not among the exclusions"
                )
            causes = {each.cause for each in self.exclusion_causes if each.is_about(row.exclusion)}
            if causes > {"none"}:
                raise ValueError(
                    f"exclusion_causes gives “{row.exclusion}” none beside other causes"
                )
