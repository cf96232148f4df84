from procurement.models.dossiers import Comparison, Dossier
from procurement.models.tenders import Bid, ContractTerms, Tender

__all__ = ["Bid", "Comparison", "ContractTerms", "Dossier", "Tender"]
