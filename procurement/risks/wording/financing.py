"""What the financing rules say."""

from clustervet.messages import msg
from procurement.risks.findings import Question, Rule, TermRule
from procurement.risks.results import Severity

TERM_RULES = (
    TermRule(
        "exit.on_insolvency",
        (False,),
        Severity.CONCERN,
        Rule(
            msg("risk.financing.no_insolvency_exit", "No exit if the provider becomes insolvent"),
            msg(
                "risk.financing.no_insolvency_exit.why",
                "The buyer could have to keep paying while the service decays.",
            ),
            msg(
                "risk.financing.no_insolvency_exit.ask",
                "Add a right to terminate on insolvency or on a default to lenders.",
            ),
        ),
        msg(
            "risk.financing.no_insolvency_exit.fact",
            "The buyer may not end the contract when the provider becomes insolvent.",
        ),
        Question(
            msg("risk.financing.on_insolvency_unknown", "Exit on insolvency"),
            msg(
                "risk.financing.on_insolvency_unknown.question",
                "May we end the contract if you become insolvent or default on your loans?",
            ),
        ),
    ),
    TermRule(
        "exit.assignment_needs_consent",
        (False,),
        Severity.CAUTION,
        Rule(
            msg("risk.financing.free_assignment", "The contract can be passed on"),
            msg(
                "risk.financing.free_assignment.why",
                "The buyer could end up with a supplier that it never assessed.",
            ),
            msg(
                "risk.financing.free_assignment.ask",
                "Require the buyer's consent to any assignment of the provider's duties.",
            ),
        ),
        msg(
            "risk.financing.free_assignment.fact",
            "The provider may assign the contract without the buyer's consent.",
        ),
        Question(
            msg("risk.financing.assignment_needs_consent_unknown", "Assignment of the contract"),
            msg(
                "risk.financing.assignment_needs_consent_unknown.question",
                "Can the contract be assigned to another company without our consent?",
            ),
        ),
    ),
)

LENDERS_MAY_SEIZE = TermRule(
    "exit.lender_non_disturbance",
    (False,),
    Severity.CONCERN,
    Rule(
        msg("risk.financing.lenders_may_seize", "Lenders could take the GPUs"),
        msg(
            "risk.financing.lenders_may_seize.why",
            "After a default, the lenders' claim on the hardware comes before the buyer's "
            "contract.",
        ),
        msg(
            "risk.financing.lenders_may_seize.ask",
            "Obtain a non-disturbance agreement signed by the lenders.",
        ),
    ),
    msg(
        "risk.financing.lenders_may_seize.fact",
        "The provider has loans secured on GPUs, and its lenders have not agreed to leave "
        "the service running.",
    ),
    Question(
        msg("risk.financing.lender_non_disturbance_unknown", "The lenders' rights"),
        msg(
            "risk.financing.lender_non_disturbance_unknown.question",
            "Have your lenders agreed in writing to leave our service running if you default?",
        ),
    ),
)
PREPAYMENT_NOT_REFUNDABLE = TermRule(
    "prepayment.refundable",
    (False,),
    Severity.CONCERN,
    Rule(
        msg("risk.financing.prepayment_not_refundable", "The prepayment is not refundable"),
        msg(
            "risk.financing.prepayment_not_refundable.why",
            "Leaving a failing provider would mean giving up that money.",
        ),
        msg(
            "risk.financing.prepayment_not_refundable.ask",
            "Have the unused balance repaid within 30 days of any termination for the "
            "provider's fault.",
        ),
    ),
    msg(
        "risk.financing.prepayment_not_refundable.fact",
        "The bid does not return the unused prepayment if the contract ends early.",
    ),
    Question(
        msg("risk.financing.refundable_unknown", "Refund of the prepayment"),
        msg(
            "risk.financing.refundable_unknown.question",
            "Is the unused prepayment refunded if the contract ends early?",
        ),
    ),
)
UNSECURED_PREPAYMENT = Rule(
    msg("risk.financing.unsecured_prepayment", "The prepayment is unsecured"),
    msg(
        "risk.financing.unsecured_prepayment.why",
        "It is in effect a loan to the provider. In an insolvency the buyer would rank "
        "behind secured lenders and could lose all of it.",
    ),
    msg(
        "risk.financing.unsecured_prepayment.ask",
        "Have the whole prepayment held in escrow or backed by a bank guarantee, or pay monthly.",
    ),
)
SHELL_SIGNER = Rule(
    msg("risk.financing.shell_signer", "The signer is a shell with no guarantor"),
    msg(
        "risk.financing.shell_signer.why",
        "Its assets are usually pledged to lenders, and the parent company would owe the "
        "buyer nothing.",
    ),
    msg(
        "risk.financing.shell_signer.ask",
        "Obtain the parent company's guarantee of both performance and refunds.",
    ),
)
INTEREST_COVER = Rule(
    msg("risk.financing.interest_cover", "Earnings leave little room for interest"),
    msg(
        "risk.financing.interest_cover.why",
        "A modest fall in prices, or one lost customer, could leave the provider unable to "
        "pay its lenders.",
    ),
    msg(
        "risk.financing.interest_cover.ask",
        "Obtain a certificate that loan covenants are met, now and each quarter.",
    ),
)
EBIT_COVER = Rule(
    msg("risk.financing.ebit_cover", "Profit after depreciation does not cover interest"),
    msg(
        "risk.financing.ebit_cover.why",
        "GPUs wear out and lose value, so the provider relies on new money to stay in business.",
    ),
    msg(
        "risk.financing.ebit_cover.ask",
        "Ask how the provider will pay for both its interest and its next hardware.",
    ),
)
LEVERAGE = Rule(
    msg("risk.financing.leverage", "Debt is heavy for the earnings"),
    msg(
        "risk.financing.leverage.why",
        "The provider depends on lenders being willing to refinance it during the contract.",
    ),
    msg(
        "risk.financing.leverage.ask",
        "Obtain a parent or bank guarantee, and notice of any breach of a loan covenant.",
    ),
)
LIQUIDITY_COVER = Rule(
    msg("risk.financing.liquidity_cover", "Cash does not cover a year's debt service"),
    msg(
        "risk.financing.liquidity_cover.why",
        "The provider must earn or raise the difference to avoid a default.",
    ),
    msg(
        "risk.financing.liquidity_cover.ask",
        "Obtain evidence of committed funding for the next twelve months.",
    ),
)
RUNWAY = Rule(
    msg("risk.financing.runway", "Cash could run out"),
    msg(
        "risk.financing.runway.why",
        "The provider must raise money or cut its spending early in the contract. This "
        "measure ignores funding that is promised but not drawn.",
    ),
    msg(
        "risk.financing.runway.ask",
        "Obtain evidence of committed funding, and pay monthly in arrears.",
    ),
)
CONCENTRATION = Rule(
    msg("risk.financing.concentration", "The provider depends on one customer"),
    msg(
        "risk.financing.concentration.why",
        "If that customer leaves or pays late, the provider may be unable to serve the others.",
    ),
    msg(
        "risk.financing.concentration.ask",
        "Ask when that customer's contract ends, and whether it can be cancelled.",
    ),
)
ALTMAN = Rule(
    msg("risk.financing.altman", "The balance sheet scores as distressed"),
    msg(
        "risk.financing.altman.why",
        "This is only a screen, which young companies often fail, but it calls for a closer look.",
    ),
    msg("risk.financing.altman.ask", "Have the audited accounts reviewed before signing."),
)
DEBT_DUE_IN_TERM = Rule(
    msg("risk.financing.debt_due_in_term", "Debt must be refinanced during the term"),
    msg(
        "risk.financing.debt_due_in_term.why",
        "If lenders refuse, the provider could fail while the contract is running.",
    ),
    msg(
        "risk.financing.debt_due_in_term.ask",
        "Obtain the refinancing plan, and a right to terminate on a default to lenders.",
    ),
)
DEBT_OUTLASTS_CONTRACT = Rule(
    msg("risk.financing.debt_outlasts_contract", "Loans run on after the contract"),
    msg(
        "risk.financing.debt_outlasts_contract.why",
        "The provider is counting on renting out older GPUs later, at prices that may have fallen.",
    ),
    msg(
        "risk.financing.debt_outlasts_contract.ask", "Ask which signed contracts repay those loans."
    ),
)
UNAUDITED_ACCOUNTS = Rule(
    msg("risk.financing.unaudited_accounts", "The accounts are not audited"),
    msg(
        "risk.financing.unaudited_accounts.why",
        "Every ratio here rests on the provider's own word.",
    ),
    msg(
        "risk.financing.unaudited_accounts.ask",
        "Obtain audited accounts of the company that signs.",
    ),
)
WEAK_AGENCY_RATING = Rule(
    msg("risk.financing.weak_agency_rating", "The credit rating is weak"),
    msg(
        "risk.financing.weak_agency_rating.why",
        "Companies with this grade fail often enough to plan for it.",
    ),
    msg(
        "risk.financing.weak_agency_rating.ask",
        "Pay nothing in advance without security, and keep a second supplier ready.",
    ),
)
VENDOR_BACKSTOP = Rule(
    msg("risk.financing.vendor_backstop", "A vendor props up the provider's revenue"),
    msg(
        "risk.financing.vendor_backstop.why",
        "Its sales may overstate what customers really want, and the support can end.",
    ),
    msg(
        "risk.financing.vendor_backstop.ask",
        "Ask for the size, the conditions and the end date of the backstop.",
    ),
)
PRICE_FAR_BELOW_INDEX = Rule(
    msg("risk.financing.price_far_below_index", "The price is far below the market"),
    msg(
        "risk.financing.price_far_below_index.why",
        "It may be a bargain, or it may leave out costs or signal a need for cash.",
    ),
    msg(
        "risk.financing.price_far_below_index.ask",
        "Ask what makes the price possible, and confirm in writing what it includes.",
    ),
)
ASK_PREPAYMENT = Question(
    msg("risk.financing.prepayment_unknown", "The prepayment"),
    msg(
        "risk.financing.prepayment_unknown.question",
        "How much must be paid in advance, if anything?",
    ),
)
ASK_PREPAYMENT_SECURITY = Question(
    msg("risk.financing.prepayment_security_unknown", "Security for the prepayment"),
    msg(
        "risk.financing.prepayment_security_unknown.question",
        "Is the prepayment backed by escrow, a bank guarantee or a letter of credit, and "
        "for what share of it?",
    ),
)
ASK_PREPAYMENT_TIMING = Question(
    msg("risk.financing.prepayment_timing_unknown", "Timing of the prepayment"),
    msg(
        "risk.financing.prepayment_timing_unknown.question",
        "When is the prepayment due, and against which months' fees is it credited?",
    ),
)
ASK_SIGNER = Question(
    msg("risk.financing.signer_unknown", "The company that signs"),
    msg(
        "risk.financing.signer_unknown.question",
        "Which legal entity will sign, and is it a special-purpose company?",
    ),
)
ASK_GUARANTOR = Question(
    msg("risk.financing.guarantor_unknown", "The guarantor"),
    msg(
        "risk.financing.guarantor_unknown.question",
        "Which company, if any, guarantees the signer's obligations?",
    ),
)
ASK_ACCOUNTS = Question(
    msg("risk.financing.accounts_unknown", "Recent accounts"),
    msg(
        "risk.financing.accounts_unknown.question",
        "Can you supply the signing company's latest accounts, showing EBITDA, interest, "
        "debt, cash, operating cash flow and capital spending?",
    ),
)
ASK_NEWEST_ACCOUNTS = Question(
    msg("risk.financing.newest_accounts_unknown", "Whether newer accounts exist"),
    msg(
        "risk.financing.newest_accounts_unknown.question",
        "To what date do your newest accounts run, audited or not, and can you supply them?",
    ),
)
ASK_PERIOD = Question(
    msg("risk.financing.period_unknown", "The period of the accounts"),
    msg("risk.financing.period_unknown.question", "How many months do your accounts cover?"),
)
ASK_AUDIT = Question(
    msg("risk.financing.audit_unknown", "Whether the accounts are audited"),
    msg("risk.financing.audit_unknown.question", "Are these accounts audited, and by whom?"),
)
ASK_OPERATING_PROFIT = Question(
    msg("risk.financing.operating_profit_unknown", "Operating profit"),
    msg(
        "risk.financing.operating_profit_unknown.question",
        "What was your operating profit, after depreciation, in the latest accounts?",
    ),
)
ASK_MATURITIES = Question(
    msg("risk.financing.maturities_unknown", "When debt falls due"),
    msg(
        "risk.financing.maturities_unknown.question",
        "How much of your debt falls due, and on which dates?",
    ),
)
ASK_GPU_LOANS = Question(
    msg("risk.financing.gpu_loans_unknown", "Loans secured on GPUs"),
    msg(
        "risk.financing.gpu_loans_unknown.question",
        "Are the GPUs, or our contract, pledged as security for a loan?",
    ),
)
ASK_CONCENTRATION = Question(
    msg("risk.financing.concentration_unknown", "Reliance on one customer"),
    msg(
        "risk.financing.concentration_unknown.question",
        "What share of your revenue comes from your largest customer?",
    ),
)
ASK_AGENCY_RATING = Question(
    msg("risk.financing.agency_rating_unknown", "The credit rating"),
    msg(
        "risk.financing.agency_rating_unknown.question",
        "What long-term rating do S&P, Moody's or Fitch give the signer or its guarantor? "
        "Answer “none” if there is none.",
    ),
)
