from procurement.models.awards import Award
from procurement.models.dossiers import Comparison, Dossier
from procurement.models.tenders import Bid, ContractTerms, Tender

__all__ = ["Award", "Bid", "Comparison", "ContractTerms", "Dossier", "Tender"]
