"""The month that a monitored contract is in."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from procurement.contracts.live import LiveMonth, live_month
from procurement.models import Monitor
from procurement.services.collecting import Records
from procurement.services.statements import statement_inputs
from ratings.kit.web import PROBLEMS
from ratings.reliability.incidents import join_incidents

#: Four collections at the usual quarter of an hour.
_SILENCE = timedelta(hours=1)
#: Someone has to carry a new token to the cluster.
_FIRST_SILENCE = timedelta(days=1)


def live_month_of(monitor: Monitor) -> LiveMonth | None:
    """That of the last good data. Raises `InputError` where no statement could be drawn up."""
    if monitor.data_until is None:
        return None
    contract = monitor.contract
    month = contract.today(monitor.data_until - timedelta(seconds=1)).replace(day=1)
    inputs = statement_inputs(contract, month)
    logs, events = inputs.logs, inputs.events
    joined = {source for event in events for source in event.sources}
    reported = [each for each in logs.incidents if not joined.issuperset(each.sources)]
    for stored in monitor.days.exclude(records={}).values_list("records", flat=True):
        day = schema.load(Records, stored)
        events += day.events
        logs = replace(logs, files=logs.files + day.files, windows=logs.windows + day.windows)
    logs = replace(logs, incidents=join_incidents(reported, events, monitor.data_until))
    return live_month(replace(inputs, logs=logs, events=events, as_of=monitor.data_until))


def live_month_or_cause(monitor: Monitor) -> tuple[LiveMonth | None, Message | None]:
    try:
        return live_month_of(monitor), None
    except InputError as error:
        return None, error.problems[0].cause


def silent_since(monitor: Monitor) -> datetime | None:
    """When the data end, if more should have come by now."""
    contract, now = monitor.contract, timezone.now()
    last = monitor.data_until or monitor.connected_at
    patience = _SILENCE if monitor.data_until else _FIRST_SILENCE
    begun = contract.baseline.cost.starts_on <= contract.today(now - patience)
    over = contract.today(last) > contract.last_day
    due = monitor.is_connected and begun and not over and not contract.is_withdrawn
    return last if due and now - last > patience else None


def problem_of(monitor: Monitor) -> Message | None:
    if not (monitor.problem and monitor.is_connected):
        return None
    return msg("monitor.problem", "Prometheus {problem}.", problem=PROBLEMS[monitor.problem])
