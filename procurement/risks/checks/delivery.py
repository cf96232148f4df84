"""Capacity: when the GPUs come, and what the buyer can do if they are late or faulty."""

from datetime import date

from clustervet.i18n.messages import msg
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule, TermRule
from procurement.risks.findings import Findings
from procurement.risks.supply import count_supply, cover_tranches
from procurement.terms.bid import Delivery

BILLING_BEFORE_ACCEPTANCE = TermRule(
    "capacity.billing_before_acceptance",
    "Billing starts before acceptance",
    red_flag="Billing starts at signature or delivery",
    term="delivery.billing_starts",
    bad=("signature", "delivery"),
    fact="Fees start to run before the buyer has tested and accepted the cluster.",
    why="The buyer pays for a cluster that may not work yet, and the provider loses its reason "
    "to hurry.",
    ask="Start billing for each tranche on the day that it passes the acceptance tests.",
    question=Question(
        "capacity.billing_starts_unknown",
        "When billing starts",
        "Does billing start at signature, at delivery, or when we accept the cluster?",
    ),
)
NO_ACCEPTANCE_TESTS = TermRule(
    "capacity.no_acceptance_tests",
    "There are no acceptance tests",
    concern="The contract has no acceptance tests",
    term="delivery.acceptance_tests",
    bad=(False,),
    fact="The bid provides for no tests before the cluster is taken over.",
    why="The buyer has no agreed ground on which to reject a faulty cluster.",
    ask="Attach an acceptance plan with pass marks to the contract.",
    question=Question(
        "capacity.acceptance_tests_unknown",
        "Acceptance tests",
        "Will the contract include acceptance tests at full scale, with pass marks?",
    ),
)
NO_ACCEPTANCE_EXIT = TermRule(
    "capacity.no_acceptance_exit",
    "No exit if acceptance fails",
    concern="The buyer may not leave when acceptance fails",
    term="exit.on_failed_acceptance",
    bad=(False,),
    fact="The buyer may not end the contract when the cluster fails its acceptance tests.",
    why="The buyer stays bound to a cluster that it has rejected.",
    ask="Add a right to terminate, with a full refund, after two failed attempts.",
    question=Question(
        "capacity.on_failed_acceptance_unknown",
        "Exit if acceptance fails",
        "May we end the contract, with a refund, if the cluster fails acceptance?",
    ),
)
NO_DELAY_DAMAGES = TermRule(
    "capacity.no_delay_damages",
    "Late delivery costs the provider nothing",
    concern="Damages for delay are 0",
    term="delivery.delay_damages_percent",
    bad=(0,),
    fact="The bid offers no damages for a late delivery.",
    why="The buyer alone bears the cost of renting GPUs elsewhere in the meantime.",
    ask="Set damages for each day late that meet the extra cost of renting elsewhere.",
    question=Question(
        "capacity.delay_damages_percent_unknown",
        "Damages for late delivery",
        "What damages do you pay for each day that a delivery is late?",
    ),
)


LATE_DELIVERY = Rule(
    "capacity.late_delivery",
    "Delivery comes after the start date",
    concern="Delivery is complete only after the need's start",
    why="The buyer must delay the work or rent GPUs elsewhere until then.",
    ask="Have the provider supply other GPUs at the contract price until delivery.",
)
ASK_DELIVERY = Question(
    "capacity.delivery_unknown",
    "The delivery date",
    "On what date will each tranche be ready for acceptance tests?",
)


def check_date(case: Case, found: Findings) -> None:
    if _complete_on(case) is None:
        found.unknown(ASK_DELIVERY, "delivery.ready_on", decisive=True)
    elif complete_on := case.late_until:
        fact = msg(
            "risk.capacity.late_delivery.fact",
            "The work is to start on {start}, but delivery is not complete until {day}.",
            start=case.tender.need.start,
            day=complete_on,
        )
        term = "price.tranches" if case.bid.price.tranches else "delivery.ready_on"
        found.flag(LATE_DELIVERY, fact, term)


def _complete_on(case: Case) -> date | None:
    return cover_tranches(case, count_supply(case))[-1].delivery


NO_LONG_STOP = Rule(
    "capacity.no_long_stop",
    "The delivery terms have no long-stop date",
    red_flag="Delivery terms are given with no long-stop date",
    why="Without a final deadline the buyer stays bound however late the cluster is.",
    ask="Set a date after which the buyer may walk away with a full refund.",
)
DISTANT_LONG_STOP = Rule(
    "capacity.distant_long_stop",
    "The long-stop date is far off",
    concern="The long-stop date is over {latest_long_stop_days} days after delivery is due",
    why="The buyer must wait that long before it can commit to another provider.",
    ask="Bring the long-stop date to within 90 days of the promised delivery.",
)
ASK_LONG_STOP = Question(
    "capacity.long_stop_unknown",
    "The long-stop date",
    "After what date may we end the contract, with a full refund, if the cluster has not been "
    "delivered?",
)


def check_long_stop(case: Case, found: Findings) -> None:
    delivery, due = case.bid.delivery, _complete_on(case) or case.tender.need.start
    found.expect(ASK_LONG_STOP, "delivery.long_stop", decisive=True)
    if delivery.long_stop is None:
        # Terms of delivery that leave the date out have none; a bare date is not such terms.
        if delivery != Delivery(ready_on=delivery.ready_on):
            fact = msg(
                "risk.capacity.no_long_stop.fact",
                "The bid sets out terms of delivery, but names no date after which the buyer may "
                "walk away.",
            )
            found.flag(NO_LONG_STOP, fact, "delivery.long_stop")
    elif (wait := (delivery.long_stop - due).days) > case.rules.capacity.latest_long_stop_days:
        fact = msg(
            "risk.capacity.distant_long_stop.fact",
            "The buyer may not walk away until {day}, {days:,} days after delivery is due.",
            day=delivery.long_stop,
            days=wait,
        )
        found.flag(DISTANT_LONG_STOP, fact, "delivery.long_stop")


QUICK_DEEMED_ACCEPTANCE = Rule(
    "capacity.quick_deemed_acceptance",
    "Silence soon counts as acceptance",
    concern="There are under {shortest_acceptance_days} days to accept",
    why="That is too short to test a cluster under load, and faults found later are the buyer's "
    "problem.",
    ask="Allow at least 14 days of testing, and require acceptance in writing.",
)
ASK_DEEMED_ACCEPTANCE = Question(
    "capacity.deemed_acceptance_unknown",
    "Time allowed for acceptance",
    "How many days do we have to test a delivery before it counts as accepted?",
)


def check_time_to_accept(case: Case, found: Findings) -> None:
    term, days = "delivery.deemed_acceptance_days", case.bid.delivery.deemed_acceptance_days
    found.expect(ASK_DEEMED_ACCEPTANCE, term)
    if days is not None and days < case.rules.capacity.shortest_acceptance_days:
        fact = msg(
            "risk.capacity.quick_deemed_acceptance.fact",
            "A delivery counts as accepted after a {days}-day test period.",
            days=days,
        )
        found.flag(QUICK_DEEMED_ACCEPTANCE, fact, term)
