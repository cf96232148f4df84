"""Financing: who is bound by the contract, and whether its price can last."""

from clustervet.i18n.messages import Message, msg
from pricing.indices.series import PriceVerdict, place_in_index
from procurement.risks.accounts import has_foreign_filing
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule, TermRule
from procurement.risks.findings import Findings

SHELL_SIGNER = Rule(
    "financing.shell_signer",
    "The signer is a shell with no guarantor",
    red_flag="A special-purpose company signs with no guarantor",
    why="Its assets are usually pledged to lenders, and the parent company would owe the buyer "
    "nothing.",
    ask="Obtain the parent company's guarantee of both performance and refunds.",
)
ASK_SIGNER = Question(
    "financing.signer_unknown",
    "The company that signs",
    "Which legal entity will sign, and is it a special-purpose company?",
)
ASK_GUARANTOR = Question(
    "financing.guarantor_unknown",
    "The guarantor",
    "Which company, if any, guarantees the signer's obligations?",
)


def check_signer(case: Case, found: Findings) -> Message:
    """Gives a sentence on who signs and who guarantees."""
    parties, kind = case.bid.parties, "parties.signer_is_special_purpose"
    signer = parties.signing_entity or msg("risk.signer.unnamed", "A company that is not named")
    terms = ("parties.signing_entity",) if case.guarantor else ("parties.signing_entity", kind)
    found.expect(ASK_SIGNER, *terms, decisive=True)
    if case.guarantor:
        return msg(
            "risk.signer.guaranteed",
            "{signer} signs, and {guarantor} guarantees its obligations.",
            signer=signer,
            guarantor=case.guarantor,
        )
    shell = bool(parties.signer_is_special_purpose)
    found.expect(ASK_GUARANTOR, "parties.guarantor", decisive=shell or has_foreign_filing(case))
    if parties.guarantor is None:
        return msg(
            "risk.signer.guarantor_unstated",
            "{signer} signs. The bid does not say whether anyone guarantees its obligations.",
            signer=signer,
        )
    if not shell:
        return msg("risk.signer.alone", "{signer} signs, with no guarantor.", signer=signer)
    fact = msg(
        "risk.financing.shell_signer.fact",
        "{signer} signs. It is a special-purpose company, and nobody guarantees its obligations.",
        signer=signer,
    )
    found.flag(SHELL_SIGNER, fact, kind, "parties.guarantor")
    return fact


NO_INSOLVENCY_EXIT = TermRule(
    "financing.no_insolvency_exit",
    "No exit if the provider becomes insolvent",
    concern="The buyer may not leave on insolvency",
    term="exit.on_insolvency",
    bad=(False,),
    fact="The buyer may not end the contract when the provider becomes insolvent.",
    why="The buyer could have to keep paying while the service decays.",
    ask="Add a right to terminate on insolvency or on a default to lenders.",
    question=Question(
        "financing.on_insolvency_unknown",
        "Exit on insolvency",
        "May we end the contract if you become insolvent or default on your loans?",
    ),
)
FREE_ASSIGNMENT = TermRule(
    "financing.free_assignment",
    "The contract can be passed on",
    caution="Assignment needs no consent",
    term="exit.assignment_needs_consent",
    bad=(False,),
    fact="The provider may assign the contract without the buyer's consent.",
    why="The buyer could end up with a supplier that it never assessed.",
    ask="Require the buyer's consent to any assignment of the provider's duties.",
    question=Question(
        "financing.assignment_needs_consent_unknown",
        "Assignment of the contract",
        "Can the contract be assigned to another company without our consent?",
    ),
)


PRICE_FAR_BELOW_INDEX = Rule(
    "financing.price_far_below_index",
    "The price is far below the market",
    caution="The price is far below its index",
    why="It may be a bargain, or it may leave out costs or signal a need for cash.",
    ask="Ask what makes the price possible, and confirm in writing what it includes.",
)


def check_price(case: Case, found: Findings) -> None:
    place = place_in_index(
        case.cost.paid_per_gpu_hour,
        case.bid.cluster.gpu_model or "",
        case.cost.term_months,
        case.prices,
        case.as_of,
        rates=case.rates,
    )
    if not place or place.point.is_asking_price:
        return
    if place.verdict is PriceVerdict.FAR_BELOW and place.gap_percent is not None:
        fact = msg(
            "risk.financing.price_far_below_index.fact",
            "At {price} per GPU-hour, the price is {percent:.0f}% below the index of {index}.",
            price=place.price,
            percent=-place.gap_percent,
            index=place.point.index,
        )
        found.flag(PRICE_FAR_BELOW_INDEX, fact, "price", evidence=place.point.sources)
