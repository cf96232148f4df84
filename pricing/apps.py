import logging
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_migrate

from clustervet.operations.installation import is_migrated, migrated

_log = logging.getLogger(__name__)


class PricingConfig(AppConfig):
    name = "pricing"
    verbose_name = "Prices"

    def ready(self) -> None:
        from clustervet.api.caching import PRICES, watch_tables
        from pricing.readers import register_readers
        from ratings.services.merging import merged
        from ratings.services.providers import recast_provider

        prices = ["PriceImport", "PriceQuote", "IndexValue", "Rate"]
        watch_tables(*map(self.get_model, prices), scope=PRICES)
        merged.connect(_refresh_indices)
        recast_provider.connect(_refresh_indices)
        migrated.connect(_load_market)
        post_migrate.connect(_after_migrating, sender=self)
        register_readers()


def _load_market(**_: object) -> None:
    """A throwaway home loads prices only for a tender that can use them."""
    from clustervet.files.store_faults import BucketError
    from pricing.services.shipped import load_shipped_figures, load_shipped_prices

    if settings.CLUSTERVET_SHIPPED_CATALOGUE:
        load_shipped_figures()
        if not settings.CLUSTERVET_SCRATCH:
            try:
                load_shipped_prices()
            except (OSError, BucketError) as error:
                # A store that is down must not stop a start. The next one tries again.
                _log.warning("The shipped prices were not loaded: %s", error)


def _after_migrating(**_: object) -> None:
    # `migrate` can also stop short of the last migration, or go backwards.
    if is_migrated():
        _load_market()


def _refresh_indices(provider: Any, reason: str, user: Any, **_: object) -> None:
    """An index counts each real provider once, so a merge or an invented mark can move it."""
    from pricing.services.indices import queue_refresh

    if provider.quotes.exists():
        queue_refresh(reason, requested_by=user)
