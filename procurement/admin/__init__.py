from procurement.admin import dossiers, tenders

__all__ = ["dossiers", "tenders"]
