from django.apps import AppConfig


class ClusterVetConfig(AppConfig):
    name = "clustervet"
    verbose_name = "Accounts and jobs"
