"""What the rules on filed accounts say."""

from clustervet.messages import msg
from procurement.risks.findings import Rule

FOREIGN_FILING = Rule(
    msg("risk.financing.foreign_filing", "The filed accounts are another company's"),
    msg(
        "risk.financing.foreign_filing.why",
        "A parent's or a partner's strength does not protect the buyer unless it is bound by the "
        "contract.",
    ),
    msg(
        "risk.financing.foreign_filing.ask",
        "Have that company guarantee the contract, or supply the signer's own accounts.",
    ),
)
ACCOUNTS_DISAGREE = Rule(
    msg("risk.financing.accounts_disagree", "The bid's accounts differ from the filed ones"),
    msg(
        "risk.financing.accounts_disagree.why",
        "The bid's other figures, which no filing can confirm, may be as far out.",
    ),
    msg("risk.financing.accounts_disagree.ask", "Reconcile the bid's figures with the filing."),
)
