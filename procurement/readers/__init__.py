"""Readers of evidence about a bidder, as opposed to its cluster."""
