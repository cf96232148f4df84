from procurement.admin import acceptance, contracts, dossiers, tenders

__all__ = ["acceptance", "contracts", "dossiers", "tenders"]
