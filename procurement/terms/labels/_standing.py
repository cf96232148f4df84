"""Labels: capacity, finances, answers and citations."""

from clustervet.messages import msg
from procurement.terms.labels._label import Label, Unit

LABELS = {
    "capacity": Label(
        msg("term.capacity", "Capacity"),
        msg("term.capacity.help", "What exists today at the site that would serve this contract."),
    ),
    "capacity.announced_mw": Label(
        msg("term.capacity.announced_mw", "Power announced"),
        msg("term.capacity.announced_mw.help", "The site's planned size."),
        Unit.MW,
    ),
    "capacity.powered_mw": Label(
        msg("term.capacity.powered_mw", "Power connected"),
        msg("term.capacity.powered_mw.help", "What is live at the site today."),
        Unit.MW,
    ),
    "capacity.gpus_ordered": Label(
        msg("term.capacity.gpus_ordered", "GPUs ordered"),
        msg(
            "term.capacity.gpus_ordered.help",
            "For this site in all, counting those already installed.",
        ),
        Unit.GPUS,
    ),
    "capacity.gpus_installed": Label(
        msg("term.capacity.gpus_installed", "GPUs installed"),
        msg("term.capacity.gpus_installed.help", "Racked and powered at this site."),
        Unit.GPUS,
    ),
    "capacity.gpus_accepted": Label(
        msg("term.capacity.gpus_accepted", "GPUs accepted"),
        msg("term.capacity.gpus_accepted.help", "Installed, and through their acceptance tests."),
        Unit.GPUS,
    ),
    "capacity.gpus_uncommitted": Label(
        msg("term.capacity.gpus_uncommitted", "GPUs uncommitted"),
        msg("term.capacity.gpus_uncommitted.help", "Promised to no other customer."),
        Unit.GPUS,
    ),
    "capacity.hardware_funded": Label(
        msg("term.capacity.hardware_funded", "Hardware funded"),
        msg(
            "term.capacity.hardware_funded.help",
            "Yes if the GPUs for this contract are paid for, or their finance is signed.",
        ),
    ),
    "capacity.spare_parts_on_site": Label(
        msg("term.capacity.spare_parts_on_site", "Spare parts on site"),
        msg(
            "term.capacity.spare_parts_on_site.help", "Yes if parts are stocked at the data centre."
        ),
    ),
    "capacity.on_site_repair_authority": Label(
        msg("term.capacity.on_site_repair_authority", "May repair on site"),
        msg(
            "term.capacity.on_site_repair_authority.help",
            "Yes if your staff may replace parts without waiting for the maker.",
        ),
    ),
    "capacity.site_owned": Label(
        msg("term.capacity.site_owned", "Site owned"),
        msg(
            "term.capacity.site_owned.help",
            "Yes if you own the data centre, and No if you lease it.",
        ),
    ),
    "capacity.site_lease_ends": Label(
        msg("term.capacity.site_lease_ends", "Site lease ends"),
        msg("term.capacity.site_lease_ends.help", "The last day of the lease, if there is one."),
    ),
    "finances": Label(
        msg("term.finances", "Finances"),
        msg("term.finances.help", "Of the company that signs, or of its guarantor."),
    ),
    "finances.currency": Label(
        msg("term.finances.currency", "Currency of the accounts"),
        msg("term.finances.currency.help", "Taken as the currency of the price unless given."),
    ),
    "finances.newest_accounts_to": Label(
        msg("term.finances.newest_accounts_to", "Newest accounts run to"),
        msg(
            "term.finances.newest_accounts_to.help",
            "The end of the latest period for which accounts exist, audited or not.",
        ),
    ),
    "finances.statements": Label(
        msg("term.finances.statements", "Financial statements"),
        msg(
            "term.finances.statements.help",
            "One for each period, in whole currency units: not thousands or millions.",
        ),
    ),
    "finances.statements.period_end": Label(
        msg("term.finances.statements.period_end", "Period ends on"),
        msg("term.finances.statements.period_end.help", "The date of the balance sheet."),
    ),
    "finances.statements.months": Label(
        msg("term.finances.statements.months", "Length of the period"),
        msg("term.finances.statements.months.help", "12 for a full year."),
        Unit.MONTHS,
    ),
    "finances.statements.audited": Label(
        msg("term.finances.statements.audited", "Audited"),
        msg(
            "term.finances.statements.audited.help",
            "Yes if an independent auditor has signed these accounts.",
        ),
    ),
    "finances.statements.revenue": Label(
        msg("term.finances.statements.revenue", "Revenue"),
        msg("term.finances.statements.revenue.help", "Over the period."),
        Unit.ACCOUNTS,
    ),
    "finances.statements.ebit": Label(
        msg("term.finances.statements.ebit", "Operating profit (EBIT)"),
        msg("term.finances.statements.ebit.help", "Over the period; negative for a loss."),
        Unit.ACCOUNTS,
    ),
    "finances.statements.ebitda": Label(
        msg("term.finances.statements.ebitda", "EBITDA"),
        msg(
            "term.finances.statements.ebitda.help",
            "Operating profit plus depreciation and amortisation, with no other adjustment.",
        ),
        Unit.ACCOUNTS,
    ),
    "finances.statements.interest": Label(
        msg("term.finances.statements.interest", "Interest expense"),
        msg("term.finances.statements.interest.help", "Over the period, as a positive number."),
        Unit.ACCOUNTS,
    ),
    "finances.statements.operating_cash_flow": Label(
        msg("term.finances.statements.operating_cash_flow", "Operating cash flow"),
        msg(
            "term.finances.statements.operating_cash_flow.help",
            "Over the period; negative for an outflow.",
        ),
        Unit.ACCOUNTS,
    ),
    "finances.statements.capex": Label(
        msg("term.finances.statements.capex", "Capital expenditure"),
        msg("term.finances.statements.capex.help", "Over the period, as a positive number."),
        Unit.ACCOUNTS,
    ),
    "finances.statements.cash": Label(
        msg("term.finances.statements.cash", "Cash"),
        msg(
            "term.finances.statements.cash.help",
            "Unrestricted cash and equivalents at the period's end.",
        ),
        Unit.ACCOUNTS,
    ),
    "finances.statements.undrawn_credit": Label(
        msg("term.finances.statements.undrawn_credit", "Undrawn credit"),
        msg(
            "term.finances.statements.undrawn_credit.help", "Committed credit lines not yet drawn."
        ),
        Unit.ACCOUNTS,
    ),
    "finances.statements.debt": Label(
        msg("term.finances.statements.debt", "Debt"),
        msg("term.finances.statements.debt.help", "All borrowings, without leases."),
        Unit.ACCOUNTS,
    ),
    "finances.statements.working_capital": Label(
        msg("term.finances.statements.working_capital", "Working capital"),
        msg(
            "term.finances.statements.working_capital.help",
            "Current assets less current liabilities.",
        ),
        Unit.ACCOUNTS,
    ),
    "finances.statements.retained_earnings": Label(
        msg("term.finances.statements.retained_earnings", "Retained earnings"),
        msg(
            "term.finances.statements.retained_earnings.help",
            "Negative for an accumulated deficit.",
        ),
        Unit.ACCOUNTS,
    ),
    "finances.statements.assets": Label(
        msg("term.finances.statements.assets", "Total assets"),
        msg("term.finances.statements.assets.help", "At the period's end."),
        Unit.ACCOUNTS,
    ),
    "finances.statements.liabilities": Label(
        msg("term.finances.statements.liabilities", "Total liabilities"),
        msg("term.finances.statements.liabilities.help", "At the period's end."),
        Unit.ACCOUNTS,
    ),
    "finances.statements.equity": Label(
        msg("term.finances.statements.equity", "Equity"),
        msg("term.finances.statements.equity.help", "Including non-controlling interests."),
        Unit.ACCOUNTS,
    ),
    "finances.maturities": Label(
        msg("term.finances.maturities", "Debt repayments"),
        msg(
            "term.finances.maturities.help", "One for each repayment of debt that is still to come."
        ),
    ),
    "finances.maturities.due": Label(
        msg("term.finances.maturities.due", "Repayment due on"),
        msg("term.finances.maturities.due.help", "The day on which it falls due."),
    ),
    "finances.maturities.amount": Label(
        msg("term.finances.maturities.amount", "Amount to repay"),
        msg("term.finances.maturities.amount.help", "Principal only, without interest."),
        Unit.ACCOUNTS,
    ),
    "finances.gpu_backed_loans": Label(
        msg("term.finances.gpu_backed_loans", "Loans secured on GPUs"),
        msg("term.finances.gpu_backed_loans.help", "Yes if any of your debt is secured on GPUs."),
    ),
    "finances.largest_customer_percent": Label(
        msg("term.finances.largest_customer_percent", "Largest customer's share"),
        msg("term.finances.largest_customer_percent.help", "Of your revenue."),
        Unit.PERCENT,
    ),
    "finances.vendor_backstop": Label(
        msg("term.finances.vendor_backstop", "Vendor backstop"),
        msg(
            "term.finances.vendor_backstop.help",
            "Yes if a chip maker has promised to rent your unsold capacity.",
        ),
    ),
    "finances.agency_rating": Label(
        msg("term.finances.agency_rating", "Agency credit rating"),
        msg(
            "term.finances.agency_rating.help",
            "Such as BB+ or Ba1, or “none” if no agency rates you.",
        ),
    ),
    "answers": Label(
        msg("term.answers", "Questions"),
        msg("term.answers.help", "Your answers on security and operations."),
    ),
    "answers.answer": Label(
        msg("term.answers.answer", "Answer"),
        msg("term.answers.answer.help", "Leave it empty if you do not know."),
    ),
    "answers.document": Label(
        msg("term.answers.document", "Document"),
        msg("term.answers.document.help", "The file that supports the answer, sent with the bid."),
    ),
    "answers.page": Label(
        msg("term.answers.page", "Page"),
        msg("term.answers.page.help", "The page of that document."),
    ),
    "answers.independent": Label(
        msg("term.answers.independent", "Independent"),
        msg(
            "term.answers.independent.help",
            "Yes if a third party, such as an auditor, wrote the document.",
        ),
    ),
    "answers.dated": Label(
        msg("term.answers.dated", "Answered on"),
        msg(
            "term.answers.dated.help", "Taken as the date of the document or the bid unless given."
        ),
    ),
    "answers.note": Label(
        msg("term.answers.note", "Note"),
        msg("term.answers.note.help", "Anything that the answer leaves out."),
    ),
    "citations": Label(
        msg("term.citations", "Citations"),
        msg("term.citations.help", "Where each term is written down."),
    ),
    "citations.document": Label(
        msg("term.citations.document", "Document"),
        msg("term.citations.document.help", "The file that states the term, sent with the bid."),
    ),
    "citations.page": Label(
        msg("term.citations.page", "Page"),
        msg("term.citations.page.help", "The page of that document."),
    ),
}
