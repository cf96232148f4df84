"""The API's tenders, bids, documents and contracts."""
