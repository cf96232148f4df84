"""Readers of evidence about a bidder, as opposed to its cluster."""

from clustervet.intake.registry import register
from procurement.readers import companyfacts


def register_readers() -> None:
    register(companyfacts.READER)
