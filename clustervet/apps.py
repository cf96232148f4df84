from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ClusterVetConfig(AppConfig):
    name = "clustervet"
    verbose_name = "Accounts and jobs"

    def ready(self) -> None:
        from clustervet.api.caching import install_triggers, mend_triggers, remove_triggers
        from clustervet.operations.installation import migrated

        pre_migrate.connect(remove_triggers, sender=self)
        post_migrate.connect(install_triggers, sender=self)
        migrated.connect(mend_triggers)
