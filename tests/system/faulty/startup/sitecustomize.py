"""Python imports this as it starts, so it also reaches the processes that `serve` starts."""

from clustervet import settings

settings.INSTALLED_APPS.append("tests.system.faulty")
settings.CLUSTERVET_SHIPPED_CATALOGUE = False
