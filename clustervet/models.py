from clustervet.accounts.activity import Activity
from clustervet.accounts.alerts import Alert
from clustervet.accounts.invitations import Invitation
from clustervet.accounts.models import Organisation, Role, User
from clustervet.accounts.tokens import Token
from clustervet.api.models import KeyedRequest, PageMark
from clustervet.intake.models import StoredFile
from clustervet.jobs.models import Job
from clustervet.operations.heartbeats import Heartbeat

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
