"""Rental price indices, from quotes to a verdict on one price."""
