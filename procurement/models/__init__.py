from procurement.models.acceptance import AcceptanceReport
from procurement.models.awards import Award
from procurement.models.bid_files import BidFile
from procurement.models.claims import Claim, ClaimLetter
from procurement.models.contracts import Amendment, Contract, Tranche
from procurement.models.dossiers import Comparison, Dossier
from procurement.models.invitations import InvitedProvider
from procurement.models.invoices import Invoice, InvoiceCheck
from procurement.models.issued import Cause, Issued
from procurement.models.monitors import CollectedDay, Monitor
from procurement.models.renewals import Renewal, RenewalBrief
from procurement.models.rulings import Ruling
from procurement.models.statements import Statement
from procurement.models.tenders import Bid, ContractTerms, Tender
from procurement.models.terms_reviews import BidDocument, ConfirmedTerm, TermsReview

__all__ = [
    "AcceptanceReport",
    "Amendment",
    "Award",
    "Bid",
    "BidDocument",
    "BidFile",
    "Cause",
    "Claim",
    "ClaimLetter",
    "CollectedDay",
    "Comparison",
    "ConfirmedTerm",
    "Contract",
    "ContractTerms",
    "Dossier",
    "InvitedProvider",
    "Invoice",
    "InvoiceCheck",
    "Issued",
    "Monitor",
    "Renewal",
    "RenewalBrief",
    "Ruling",
    "Statement",
    "Tender",
    "TermsReview",
    "Tranche",
]
