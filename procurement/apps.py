from django.apps import AppConfig


class ProcurementConfig(AppConfig):
    name = "procurement"

    def ready(self) -> None:
        from procurement.services.outdating import on_cluster_changed
        from ratings.signals import cluster_changed, tier_changed

        cluster_changed.connect(on_cluster_changed)
        tier_changed.connect(on_cluster_changed)
