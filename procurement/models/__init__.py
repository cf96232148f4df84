from procurement.models.acceptance import AcceptanceReport
from procurement.models.awards import Award
from procurement.models.contracts import Contract, Tranche
from procurement.models.dossiers import Comparison, Dossier
from procurement.models.issued import Cause, Issued
from procurement.models.statements import Claim, Statement
from procurement.models.tenders import Bid, ContractTerms, Tender

__all__ = [
    "AcceptanceReport",
    "Award",
    "Bid",
    "Cause",
    "Claim",
    "Comparison",
    "Contract",
    "ContractTerms",
    "Dossier",
    "Issued",
    "Statement",
    "Tender",
    "Tranche",
]
