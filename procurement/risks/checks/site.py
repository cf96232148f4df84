"""Capacity: whether the site can keep the cluster running for the term."""

from clustervet.i18n.messages import msg
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule, TermRule
from procurement.risks.findings import Findings

NO_SPARE_PARTS = TermRule(
    "capacity.no_spare_parts",
    "No spare parts are kept on site",
    concern="No parts are stocked on site",
    term="capacity.spare_parts_on_site",
    bad=(False,),
    fact="The provider holds no stock of spare parts at the site.",
    why="Each repair waits for a shipment, which can take weeks.",
    ask="Have a stated stock of GPUs, trays and cables kept on site.",
    question=Question(
        "capacity.spare_parts_on_site_unknown",
        "Spare parts",
        "Which spare parts do you keep at the site?",
    ),
)
NO_REPAIR_AUTHORITY = TermRule(
    "capacity.no_repair_authority",
    "Repairs must wait for the manufacturer",
    concern="Staff may not repair on site",
    term="capacity.on_site_repair_authority",
    bad=(False,),
    fact="The staff on site are not authorised to repair the hardware.",
    why="Repair times are then outside the provider's control.",
    ask="Obtain the manufacturer's response times in writing, or authority for the staff on site.",
    question=Question(
        "capacity.on_site_repair_authority_unknown",
        "Repairs on site",
        "Are your staff on site authorised to repair the hardware themselves?",
    ),
)


LEASE_ENDS_IN_TERM = Rule(
    "capacity.lease_ends_in_term",
    "The site lease ends before the contract",
    red_flag="The site lease ends before the contract",
    why="The provider could lose the building while the buyer's work is still running in it.",
    ask="Obtain proof that the lease is extended beyond the term, or a right to leave with a "
    "refund.",
)
ASK_LEASE = Question(
    "capacity.lease_unknown",
    "The site lease",
    "Do you own the site? If not, when does your lease end?",
)


def check_lease(case: Case, found: Findings) -> None:
    stated = case.bid.capacity
    if stated.site_owned:
        return
    found.expect(ASK_LEASE, "capacity.site_lease_ends", decisive=True)
    if stated.site_lease_ends and stated.site_lease_ends < case.cost.ends_on:
        fact = msg(
            "risk.capacity.lease_ends_in_term.fact",
            "The lease of the site ends on {lease}, and the contract on {term}.",
            lease=stated.site_lease_ends,
            term=case.cost.ends_on,
        )
        found.flag(LEASE_ENDS_IN_TERM, fact, "capacity.site_lease_ends")
