from django.apps import AppConfig
from django.db.models.signals import post_save


class ProcurementConfig(AppConfig):
    name = "procurement"

    def ready(self) -> None:
        from clustervet.jobs.signals import time_passed
        from procurement.documents.reviews import on_cluster_changed, on_disclosure_saved
        from procurement.readers import register_readers
        from procurement.services.alerts import on_stale_dossier
        from procurement.services.monitor_jobs import queue_due_checks
        from procurement.signals import became_stale
        from ratings.signals import cluster_changed, tier_changed

        for model in ("ratings.Dispute", "ratings.Conflict"):
            post_save.connect(on_disclosure_saved, sender=model)
        register_readers()
        time_passed.connect(queue_due_checks)
        cluster_changed.connect(on_cluster_changed)
        tier_changed.connect(on_cluster_changed)
        became_stale.connect(on_stale_dossier, sender=self.get_model("Dossier"))
