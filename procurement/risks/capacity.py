"""The capacity risk: whether the GPUs will be there on time, and stay for the term."""

import re
from datetime import date

from clustervet.messages import msg
from procurement.risks.case import Case
from procurement.risks.findings import Findings
from procurement.risks.results import CapacityRisk, PowerCheck, Severity, TrancheCover
from procurement.risks.supply import (
    Supply,
    check_power,
    count_supply,
    cover_price,
    cover_tranches,
    funnel,
    price_slip,
)
from procurement.risks.wording import capacity as say
from procurement.terms.bid import Delivery
from ratings.hardware.gpus import gpu_family

_COUNTS = "capacity.gpus_installed", "capacity.gpus_accepted", "capacity.gpus_uncommitted"


def assess_capacity(case: Case) -> CapacityRisk:
    found, supply = case.findings(), count_supply(case)
    tranches, power = cover_tranches(case, supply), check_power(case, supply)
    _gpus(case, found, supply, tranches)
    _power(case, found, supply, power)
    found.check(*say.TERM_RULES)
    _dates(case, found, tranches[-1].delivery)
    _lease(case, found)
    _reseller(case, found)
    _evidence(case, found)
    cover, slip_note = cover_price(case)
    stated = case.bid.capacity
    return CapacityRisk(
        **found.settle(msg("risk.capacity", "Capacity")),
        needed_gpus=case.gpus,
        funnel=funnel(case),
        tranches=tranches,
        power=power,
        slips=tuple(price_slip(case, cover, days) for days in case.rules.capacity.slip_days),
        cover_per_gpu_hour=cover,
        slip_note=slip_note,
        lease_ends=None if stated.site_owned else stated.site_lease_ends,
        term_ends=case.cost.ends_on,
        tested_gpus=case.scorecard.tested_gpus,
    )


def _gpus(case: Case, found: Findings, supply: Supply, tranches: tuple[TrancheCover, ...]) -> None:
    found.expect(say.ASK_GPUS, *_COUNTS, decisive=True)
    if supply.ready is None or supply.on_site is None or supply.ready >= case.gpus:
        return
    if supply.on_site < case.gpus:
        found.expect(say.ASK_ORDERS, "capacity.gpus_ordered", decisive=True)
    soon = case.rules.capacity.shortest_build_days
    overdue = [
        tranche
        for tranche in tranches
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
        found.flag(say.NOT_ENOUGH_GPUS, Severity.RED_FLAG, fact, "capacity.gpus_ordered", *_COUNTS)
    elif overdue:
        fact = msg(
            "risk.capacity.not_installed.fact",
            "Of the {due:,} GPUs due by {day}, the provider has {gpus:,} installed and free.",
            due=overdue[-1].cumulative_gpus,
            day=overdue[-1].delivery,
            gpus=supply.on_site,
        )
        found.flag(say.NOT_INSTALLED, Severity.RED_FLAG, fact, *_COUNTS)
    else:
        fact = msg(
            "risk.capacity.not_ready.fact",
            "Of the {needed:,} GPUs needed, the provider has {gpus:,} tested and free today.",
            needed=case.gpus,
            gpus=supply.ready,
        )
        found.flag(say.NOT_READY, Severity.CONCERN, fact, *_COUNTS)


def _power(case: Case, found: Findings, supply: Supply, power: PowerCheck) -> None:
    # GPUs that have passed their tests evidently have power, whatever the estimate says.
    running = (supply.ready or 0) >= case.gpus
    if power.enough is None:
        term = "capacity.powered_mw" if power.powered_mw is None else "cluster.gpu_model"
        found.unknown(say.ASK_POWER, term, decisive=not running)
    elif not power.enough:
        severity = Severity.CONCERN if running else Severity.RED_FLAG
        found.flag(say.NOT_ENOUGH_POWER, severity, power.note, "capacity.powered_mw")


def _dates(case: Case, found: Findings, complete_on: date | None) -> None:
    delivery, rules, start = case.bid.delivery, case.rules.capacity, case.tender.need.start
    if complete_on is None:
        found.unknown(say.ASK_DELIVERY, "delivery.ready_on", decisive=True)
    elif complete_on > start:
        fact = msg(
            "risk.capacity.late_delivery.fact",
            "The work is to start on {start}, but delivery is not complete until {day}.",
            start=start,
            day=complete_on,
        )
        term = "price.tranches" if case.bid.price.tranches else "delivery.ready_on"
        found.flag(say.LATE_DELIVERY, Severity.CONCERN, fact, term)

    found.expect(say.ASK_LONG_STOP, "delivery.long_stop", decisive=True)
    if delivery.long_stop is None:
        # Terms of delivery that leave the date out have none; a bare date is not such terms.
        if delivery != Delivery(ready_on=delivery.ready_on):
            fact = msg(
                "risk.capacity.no_long_stop.fact",
                "The bid sets out terms of delivery, but names no date after which the buyer may "
                "walk away.",
            )
            found.flag(say.NO_LONG_STOP, Severity.RED_FLAG, fact, "delivery.long_stop")
    elif (wait := (delivery.long_stop - (complete_on or start)).days) > rules.latest_long_stop_days:
        fact = msg(
            "risk.capacity.distant_long_stop.fact",
            "The buyer may not walk away until {day}, {days:,} days after delivery is due.",
            day=delivery.long_stop,
            days=wait,
        )
        found.flag(say.DISTANT_LONG_STOP, Severity.CONCERN, fact, "delivery.long_stop")

    term, days = "delivery.deemed_acceptance_days", delivery.deemed_acceptance_days
    found.expect(say.ASK_DEEMED_ACCEPTANCE, term)
    if days is not None and days < rules.shortest_acceptance_days:
        fact = msg(
            "risk.capacity.quick_deemed_acceptance.fact",
            "A delivery counts as accepted after a {days}-day test period.",
            days=days,
        )
        found.flag(say.QUICK_DEEMED_ACCEPTANCE, Severity.CONCERN, fact, term)


def _lease(case: Case, found: Findings) -> None:
    stated = case.bid.capacity
    if stated.site_owned:
        return
    found.expect(say.ASK_LEASE, "capacity.site_lease_ends", decisive=True)
    if stated.site_lease_ends and stated.site_lease_ends < case.cost.ends_on:
        fact = msg(
            "risk.capacity.lease_ends_in_term.fact",
            "The lease of the site ends on {lease}, and the contract on {term}.",
            lease=stated.site_lease_ends,
            term=case.cost.ends_on,
        )
        found.flag(say.LEASE_ENDS_IN_TERM, Severity.RED_FLAG, fact, "capacity.site_lease_ends")


def _reseller(case: Case, found: Findings) -> None:
    parties = case.bid.parties
    if parties.reseller:
        fact = msg("risk.capacity.reseller.fact", "The bidder says that it is a reseller.")
        found.flag(say.RESELLER, Severity.CONCERN, fact, "parties.reseller")
        found.expect(say.ASK_OWNER, "parties.hardware_owner", "parties.site_operator")
        return
    terms = "parties.reseller", "parties.hardware_owner"
    ours = {_first_word(n) for n in (case.bid.provider, parties.signing_entity) if n}
    if ours:
        found.expect(say.ASK_OWNER, *terms, decisive=True)
    else:
        found.unknown(say.ASK_OWNER, "parties.signing_entity", *terms, decisive=True)
    # A bidder that runs the site itself has a lessor, not a supplier.
    others = {_first_word(n) for n in (parties.hardware_owner, parties.site_operator) if n}
    if resold := tuple(file.source() for file in case.evidence.files if file.via_reseller):
        fact = msg(
            "risk.capacity.undisclosed_reseller.tested",
            "The cluster was tested through a reseller, but the bid declares none.",
        )
        found.flag(say.UNDISCLOSED_RESELLER, Severity.RED_FLAG, fact, terms[0], evidence=resold)
    elif ours and parties.hardware_owner and not others & (ours | _guarantor(case)):
        fact = msg(
            "risk.capacity.undisclosed_reseller.owner",
            "The GPUs belong to {owner}, but the bid declares no resale.",
            owner=parties.hardware_owner,
        )
        found.flag(say.UNDISCLOSED_RESELLER, Severity.RED_FLAG, fact, *terms)


def _guarantor(case: Case) -> set[str]:
    return {_first_word(case.guarantor)} if case.guarantor else set()


def _first_word(company: str) -> str:
    """Companies of one group nearly always share the first word of their names."""
    words = re.findall(r"\w+", company.casefold())
    return next((word for word in words if word not in {"the", "주", "주식회사"}), company)


def _evidence(case: Case, found: Findings) -> None:
    tested, cluster = case.scorecard.tested_gpus, case.bid.cluster
    if not tested:
        found.unknown(say.ASK_SCALE)
    elif 100 * tested < case.gpus * case.rules.capacity.smallest_tested_percent:
        fact = msg(
            "risk.capacity.small_scale_evidence.fact",
            "The largest test used {tested:,} of the {needed:,} GPUs to be rented.",
            tested=tested,
            needed=case.gpus,
        )
        nodes = tested // case.node_gpus
        largest = tuple(row.source for row in case.scorecard.benchmarks if row.nodes == nodes)[:1]
        found.flag(say.SMALL_SCALE_EVIDENCE, Severity.CONCERN, fact, evidence=largest)
    offered = gpu_family(cluster.gpu_model or "")
    if strays := tuple(
        file.source()
        for file in case.evidence.files
        if (offered and {gpu_family(model) for model in file.gpu_models} - {None, offered})
        or (cluster.nodes and (file.nodes or 0) > cluster.nodes)
    ):
        fact = msg(
            "risk.capacity.other_cluster_evidence.fact",
            "Some of the evidence shows another GPU model, or more nodes than this cluster has.",
        )
        found.flag(say.OTHER_CLUSTER_EVIDENCE, Severity.CONCERN, fact, evidence=strays)
