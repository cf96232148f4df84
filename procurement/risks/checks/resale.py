"""Capacity: whether the bidder owns and runs what it offers."""

import re

from clustervet.i18n.messages import msg
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule
from procurement.risks.findings import Findings

RESELLER = Rule(
    "capacity.reseller",
    "The bidder resells another company's cluster",
    concern="The bidder declares that it resells",
    why="Repairs and continued service depend on a contract to which the buyer is not a party.",
    ask="Obtain the owner's written promise to keep the service running, on the same SLA.",
)
UNDISCLOSED_RESELLER = Rule(
    "capacity.undisclosed_reseller",
    "The bidder appears to be an undisclosed reseller",
    red_flag="No resale is declared, yet a test ran through a reseller, or the bidder neither "
    "owns the GPUs nor runs the site",
    why="The buyer would have no contract with the company that controls the hardware, and could "
    "lose it in a dispute between the two.",
    ask="Have the bidder name its supplier, and obtain the owner's written promise to keep the "
    "service running.",
)
ASK_OWNER = Question(
    "capacity.owner_unknown",
    "Who owns and runs the hardware",
    "Which company owns the GPUs, which runs the site, and are you reselling another company's "
    "capacity?",
)


def check_owner(case: Case, found: Findings) -> None:
    parties = case.bid.parties
    if parties.reseller:
        fact = msg("risk.capacity.reseller.fact", "The bidder says that it is a reseller.")
        found.flag(RESELLER, fact, "parties.reseller")
        found.expect(ASK_OWNER, "parties.hardware_owner", "parties.site_operator")
        return
    terms = "parties.reseller", "parties.hardware_owner"
    ours = {_first_word(n) for n in (case.bid.provider, parties.signing_entity) if n}
    if ours:
        found.expect(ASK_OWNER, *terms, decisive=True)
    else:
        found.unknown(ASK_OWNER, "parties.signing_entity", *terms, decisive=True)
    # A bidder that runs the site itself has a lessor, not a supplier.
    others = {_first_word(n) for n in (parties.hardware_owner, parties.site_operator) if n}
    if resold := tuple(file.source() for file in case.evidence.files if file.via_reseller):
        fact = msg(
            "risk.capacity.undisclosed_reseller.tested",
            "The cluster was tested through a reseller, but the bid declares none.",
        )
        found.flag(UNDISCLOSED_RESELLER, fact, terms[0], evidence=resold)
    elif ours and parties.hardware_owner and not others & (ours | _guarantor(case)):
        fact = msg(
            "risk.capacity.undisclosed_reseller.owner",
            "The GPUs belong to {owner}, but the bid declares no resale.",
            owner=parties.hardware_owner,
        )
        found.flag(UNDISCLOSED_RESELLER, fact, *terms)


def _guarantor(case: Case) -> set[str]:
    return {_first_word(case.guarantor)} if case.guarantor else set()


def _first_word(company: str) -> str:
    """Companies of one group nearly always share the first word of their names."""
    words = re.findall(r"\w+", company.casefold())
    return next((word for word in words if word not in {"the", "주", "주식회사"}), company)
