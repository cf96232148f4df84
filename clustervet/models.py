from clustervet.accounts.activity import Activity
from clustervet.accounts.models import Organisation, Role, User
from clustervet.accounts.tokens import Token
from clustervet.intake.models import StoredFile
from clustervet.jobs.models import Job

__all__ = ["Activity", "Job", "Organisation", "Role", "StoredFile", "Token", "User"]
