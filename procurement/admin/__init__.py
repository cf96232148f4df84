from procurement.admin import contracts, dossiers, tenders

__all__ = ["contracts", "dossiers", "tenders"]
