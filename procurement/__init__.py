"""Tenders, bids, risks and dossiers."""
