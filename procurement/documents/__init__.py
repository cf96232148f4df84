"""Issuing, numbering and staleness of every frozen PDF."""
