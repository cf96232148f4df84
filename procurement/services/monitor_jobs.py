"""Queues each monitored contract's poll or check as it falls due."""

from datetime import timedelta

from django.utils import timezone

from clustervet.jobs.models import UNFINISHED, Job
from clustervet.jobs.services import enqueue
from procurement.models import Monitor

POLL, CHECK = "procurement.poll_prometheus", "procurement.check_contract"
_EVERY = timedelta(minutes=10)
#: After its last day, a contract's last month may still need closing.
_AFTERMATH = timedelta(days=7)


def queue_due_checks(**_: object) -> None:
    now = timezone.now()
    due = Monitor.unscoped.filter(next_check_at__lte=now, contract__withdrawn_at=None)
    for monitor in due.select_related("contract__owner"):
        contract = monitor.contract
        over = contract.today(now - _AFTERMATH) > contract.last_day
        rest = timedelta(days=1) if over or not monitor.is_connected else _EVERY
        if due.filter(pk=monitor.pk).update(next_check_at=now + rest):
            queue_check(monitor, POLL if monitor.address else CHECK)
    # At this pace they would soon outnumber every other job.
    routine = Job.unscoped.filter(status=Job.Status.DONE, task__in=(POLL, CHECK))
    if routine.filter(finished_at__lt=now - timedelta(days=2)).exists():
        routine.filter(finished_at__lt=now - timedelta(days=1)).delete()


def queue_check(monitor: Monitor, task: str = CHECK) -> None:
    contract, arguments = monitor.contract, {"contract_id": monitor.contract_id}
    jobs = Job.objects.owned_by(contract.owner).filter(task=task, status__in=UNFINISHED)
    if not (task == POLL and jobs.filter(arguments=arguments).exists()):
        deed = "Poll Prometheus for" if task == POLL else "Check the month of"
        enqueue(task, arguments, title=f"{deed} {contract.title}", owner=contract.owner)
