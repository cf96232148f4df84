"""Goodput, total cost and cash flow of an offer."""
