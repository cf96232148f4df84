from clustervet.admin import accounts, jobs

__all__ = ["accounts", "jobs"]
