from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_migrate

from clustervet.jobs.signals import worker_started
from clustervet.operations.installation import is_migrated, migrated


class RatingsConfig(AppConfig):
    name = "ratings"

    def ready(self) -> None:
        from ratings.readers import register_readers
        from ratings.services.watches import on_tier_changed
        from ratings.signals import tier_changed

        self._watch_catalogue()
        register_readers()
        tier_changed.connect(on_tier_changed)
        migrated.connect(_load_catalogue)
        post_migrate.connect(_after_migrating, sender=self)
        worker_started.connect(_read_outdated_again)

    def _watch_catalogue(self) -> None:
        from clustervet.accounts.models import User
        from clustervet.api.caching import OWNER, SHARED, watch_tables
        from ratings.models import Cluster, Provider, Rating

        shared = ["ProviderAlias", "ProviderFact", "PublishedTier", "MethodVersion"]
        watch_tables(*map(self.get_model, [*shared, "Dispute", "Conflict"]))
        watch_tables(Provider, Cluster, scope=OWNER)
        watch_tables(Rating, scope=f"(CASE WHEN {{row}}.status <> 'draft' THEN {SHARED} END)")
        # A user is shown only by name, in a conflict of interest, which comes and goes by itself.
        watch_tables(User, columns=["username", "first_name", "last_name"], events=["UPDATE"])
        for holder in Cluster.holders():
            link = holder.field.column
            cluster = f"{Cluster._meta.db_table} held WHERE held.id = {{row}}.{link}"
            owner = f"(SELECT {OWNER.format(row='held')} FROM {cluster})"
            watch_tables(holder.field.model, scope=owner, columns=[link])


def _load_catalogue(**_: object) -> None:
    from ratings.services.shipped import load_shipped_catalogue

    if settings.CLUSTERVET_SHIPPED_CATALOGUE:
        load_shipped_catalogue()


def _after_migrating(**_: object) -> None:
    # `migrate` can also stop short of the last migration, or go backwards.
    if is_migrated():
        _load_catalogue()


def _read_outdated_again(**_: object) -> None:
    from ratings.services.evidence import read_outdated_again

    # A reader can change with no migration, and only a worker can do the reading.
    if is_migrated():
        read_outdated_again()
