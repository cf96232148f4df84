from typing import Any

from django.apps import AppConfig


class PricingConfig(AppConfig):
    name = "pricing"
    verbose_name = "Prices"

    def ready(self) -> None:
        from clustervet.api.caching import watch_tables
        from clustervet.intake.registry import register
        from pricing.readers.files import READERS
        from ratings.services.merging import merged

        watch_tables(*map(self.get_model, ["PriceImport", "PriceQuote", "IndexValue", "Rate"]))
        merged.connect(_after_merge)
        for reader in READERS:
            register(reader)


def _after_merge(provider: Any, reason: str, user: Any, **_: object) -> None:
    """An index counts each provider once, so two that become one can move it."""
    from pricing.services.indices import queue_refresh

    if provider.quotes.exists():
        queue_refresh(reason, requested_by=user)
