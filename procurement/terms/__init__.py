"""Tenders and bids as people write them."""
