"""Capacity: whether the GPUs exist, are paid for, and have power."""

from clustervet.i18n.messages import msg
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule, TermRule
from procurement.risks.findings import Findings
from procurement.risks.results import Severity
from procurement.risks.supply import check_power, count_supply, cover_tranches

_COUNTS = "capacity.gpus_installed", "capacity.gpus_accepted", "capacity.gpus_uncommitted"

NOT_ENOUGH_GPUS = Rule(
    "capacity.not_enough_gpus",
    "The provider does not have the GPUs",
    red_flag="GPUs free and on order fall short of the need",
    why="The rest must be bought or taken from another customer, and neither has been shown.",
    ask="Obtain purchase orders or serial numbers for every GPU in the bid before signing.",
)
NOT_INSTALLED = Rule(
    "capacity.not_installed",
    "GPUs that are due soon are not installed",
    red_flag="GPUs due within {shortest_build_days} days are not installed",
    why="Installing, cabling and testing a cluster takes months, so the date is likely to be "
    "missed.",
    ask="Inspect the site, obtain a dated build plan, and pay only as tranches are accepted.",
)
NOT_READY = Rule(
    "capacity.not_ready",
    "Part of the capacity is not ready",
    concern="Fewer GPUs than the need are tested and free, but the rest may come in time",
    why="Any delay in the build passes straight to the buyer.",
    ask="Tie payments to delivery milestones, and obtain a monthly progress report.",
)
ASK_GPUS = Question(
    "capacity.gpus_unknown",
    "GPUs installed and free",
    "How many GPUs of this model are installed at the site, how many have passed your own tests, "
    "and how many of those are not promised to anyone else?",
)
ASK_ORDERS = Question(
    "capacity.orders_unknown",
    "GPUs on order",
    "How many GPUs of this model have you ordered for the site in all, counting those installed?",
)


def check_count(case: Case, found: Findings) -> None:
    supply = count_supply(case)
    found.expect(ASK_GPUS, *_COUNTS, decisive=True)
    if supply.ready is None or supply.on_site is None or supply.ready >= case.gpus:
        return
    if supply.on_site < case.gpus:
        found.expect(ASK_ORDERS, "capacity.gpus_ordered", decisive=True)
    soon = case.rules.capacity.shortest_build_days
    overdue = [
        tranche
        for tranche in cover_tranches(case, supply)
        if tranche.delivery
        and (tranche.delivery - case.as_of).days <= soon
        and min(tranche.cumulative_gpus, case.gpus) > supply.on_site
    ]
    if supply.in_sight is not None and supply.in_sight < case.gpus:
        fact = msg(
            "risk.capacity.not_enough_gpus.fact",
            "Of the {needed:,} GPUs needed, the provider has {gpus:,} free or on order.",
            needed=case.gpus,
            gpus=supply.in_sight,
        )
        found.flag(NOT_ENOUGH_GPUS, fact, "capacity.gpus_ordered", *_COUNTS)
    elif overdue:
        fact = msg(
            "risk.capacity.not_installed.fact",
            "Of the {due:,} GPUs due by {day}, the provider has {gpus:,} installed and free.",
            due=overdue[-1].cumulative_gpus,
            day=overdue[-1].delivery,
            gpus=supply.on_site,
        )
        found.flag(NOT_INSTALLED, fact, *_COUNTS)
    else:
        fact = msg(
            "risk.capacity.not_ready.fact",
            "Of the {needed:,} GPUs needed, the provider has {gpus:,} tested and free today.",
            needed=case.gpus,
            gpus=supply.ready,
        )
        found.flag(NOT_READY, fact, *_COUNTS)


NOT_ENOUGH_POWER = Rule(
    "capacity.not_enough_power",
    "The site lacks the power",
    red_flag="GPUs are still to come, and live power is under {site_watts_per_gpu_watt:g} times "
    "the GPUs' rated watts",
    concern="Power is as short, but the GPUs are already running",
    why="Announced megawatts run nothing, and a new grid connection can take longer than the "
    "hardware.",
    ask="Obtain the utility's or the site operator's written date for the power, and make it a "
    "condition.",
)
ASK_POWER = Question(
    "capacity.power_unknown",
    "Power at the site",
    "How many megawatts are live at the site today, and exactly which GPU model will they feed?",
)


def check_live_power(case: Case, found: Findings) -> None:
    supply = count_supply(case)
    power = check_power(case, supply)
    # GPUs that have passed their tests evidently have power, whatever the estimate says.
    running = (supply.ready or 0) >= case.gpus
    if power.enough is None:
        term = "capacity.powered_mw" if power.powered_mw is None else "cluster.gpu_model"
        found.unknown(ASK_POWER, term, decisive=not running)
    elif not power.enough:
        severity = Severity.CONCERN if running else Severity.RED_FLAG
        found.flag(NOT_ENOUGH_POWER, power.note, "capacity.powered_mw", severity=severity)


UNFUNDED_HARDWARE = TermRule(
    "capacity.unfunded_hardware",
    "The hardware is not funded",
    red_flag="The GPUs are not funded",
    term="capacity.hardware_funded",
    bad=(False,),
    fact="The provider has not yet raised the money for the GPUs in this bid.",
    why="Delivery depends on a financing that may be late or may fail, and this contract may be "
    "what it is raised on.",
    ask="Make signed funding and confirmed purchase orders a condition of the contract, before "
    "any payment.",
    question=Question(
        "capacity.hardware_funded_unknown",
        "Funding of the hardware",
        "Are the GPUs in this bid paid for, or covered by committed funding?",
    ),
)
