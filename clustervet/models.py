from clustervet.accounts.models import Activity, Alert, Invitation, Organisation, Role, Token, User
from clustervet.api.models import CacheVersion, IdempotencyKey
from clustervet.files.models import StoredFile
from clustervet.jobs.models import Heartbeat, Job
from clustervet.web.models import SentForm

__all__ = [
    "Activity",
    "Alert",
    "CacheVersion",
    "Heartbeat",
    "IdempotencyKey",
    "Invitation",
    "Job",
    "Organisation",
    "Role",
    "SentForm",
    "StoredFile",
    "Token",
    "User",
]
