"""A provider's invoices: reading them, and checking them against the contract."""
