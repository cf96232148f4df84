"""Whether the bidder owns and runs what it offers."""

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
ASK_OWNERS_FINANCES = Question(
    "financing.owner_unknown",
    "The finances of the hardware's owner",
    "Will the company that owns the GPUs guarantee the contract? If so, give its accounts, its "
    "rating and the loans that are secured on them, in place of your own.",
)


def check_owner(case: Case, found: Findings) -> None:
    parties = case.bid.parties
    if parties.reseller:
        fact = msg("risk.capacity.reseller.fact", "The bidder says that it is a reseller.")
        found.flag(RESELLER, fact, "parties.reseller")
        found.expect(ASK_OWNER, "parties.hardware_owner", "parties.site_operator")
        return
    terms = "parties.reseller", "parties.hardware_owner"
    named = case.bid.provider or parties.signing_entity
    if named:
        found.expect(ASK_OWNER, *terms, decisive=True)
    else:
        found.unknown(ASK_OWNER, "parties.signing_entity", *terms, decisive=True)
    # A bidder that runs the site itself has a lessor, not a supplier.
    runs_it = any(case.is_own(name) for name in (parties.hardware_owner, parties.site_operator))
    if resold := tuple(file.source() for file in case.evidence.files if file.via_reseller):
        fact = msg(
            "risk.capacity.undisclosed_reseller.tested",
            "The cluster was tested through a reseller, but the bid declares none.",
        )
        found.flag(UNDISCLOSED_RESELLER, fact, terms[0], evidence=resold)
    elif named and parties.hardware_owner and not runs_it:
        fact = msg(
            "risk.capacity.undisclosed_reseller.owner",
            "The GPUs belong to {owner}, but the bid declares no resale.",
            owner=parties.hardware_owner,
        )
        found.flag(UNDISCLOSED_RESELLER, fact, *terms)


def check_owners_finances(case: Case, found: Findings) -> None:
    """A reseller's own accounts say nothing of the lenders who can seize the GPUs."""
    parties = case.bid.parties
    owner = parties.hardware_owner
    # A bidder that runs the site itself has a lessor, whose claim its own accounts show.
    leased = owner and parties.reseller is False and case.is_own(parties.site_operator)
    if not (leased or case.is_own(owner)):
        term = "parties.guarantor" if owner else "parties.hardware_owner"
        found.unknown(ASK_OWNERS_FINANCES, term, decisive=True)
