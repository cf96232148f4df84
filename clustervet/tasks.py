from clustervet.accounts.models import Organisation
from clustervet.jobs import alerts
from clustervet.jobs.models import Job
from clustervet.jobs.services import handler


@handler("clustervet.send_alerts")
def send_alerts(job: Job) -> None:
    alerts.send_alerts(job.owner)


@handler("clustervet.resend_alerts", daily="Look for e-mail alerts that were not sent")
def resend_alerts(job: Job) -> None:
    for owner_id in set(alerts.unsent_alerts().values_list("owner", flat=True)):
        alerts.request_sending(Organisation.objects.get(pk=owner_id) if owner_id else None)
