from clustervet.accounts.models import Activity, Alert, Invitation, Organisation, Role, Token, User
from clustervet.api.models import KeyedRequest, PageMark
from clustervet.files.models import StoredFile
from clustervet.jobs.models import Heartbeat, Job

__all__ = [
    "Activity",
    "Alert",
    "Heartbeat",
    "Invitation",
    "Job",
    "KeyedRequest",
    "Organisation",
    "PageMark",
    "Role",
    "StoredFile",
    "Token",
    "User",
]
