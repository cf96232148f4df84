"""Readers of price files."""

from clustervet.intake.registry import register


def register_readers() -> None:
    from pricing.readers.files import READERS

    for reader in READERS:
        register(reader)
