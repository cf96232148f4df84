"""Checks each monitored contract: tells people what is new, and closes the months that are over."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from clustervet.accounts.mail import site_url
from clustervet.accounts.models import Alert
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.jobs.alerts import queue_alerts
from pricing.costing.months import add_months
from procurement.contracts.live import LiveMonth
from procurement.models import Monitor
from procurement.services.collecting import PATIENCE, keep_abandoned_days
from procurement.services.contract_lock import lock_contract
from procurement.services.live import live_month_or_cause, problem_of, silent_since
from procurement.services.statements import follow_month, period_in_service
from ratings.services.uploads import wait_for_files

#: A node that reboots is dark for less.
_BLIND_FOR = timedelta(minutes=30)
_ARRIVING = timedelta(minutes=5)
_MONTHS_REMEMBERED = 5
_NAMED_IN_A_MAIL = 20


class _News(NamedTuple):
    #: It has been told if any of these has. A further log can move the start of a fault.
    keys: Sequence[str]
    text: Message


def check_contract(monitor: Monitor) -> None:
    contract = monitor.contract
    keep_abandoned_days(monitor)
    kept = list(monitor.days.filter(draft=b"").exclude(records={}).values_list("pk", flat=True))
    wait_for_files(contract.fleet, contract.owner)
    monitor.days.filter(pk__in=kept, draft=b"").update(records={})
    if _is_catching_up(monitor):
        return
    live, _ = live_month_or_cause(monitor)
    with transaction.atomic():
        lock_contract(contract)
        monitor.refresh_from_db(fields=["done"])
        if contract.is_withdrawn:
            return
        names = {"contract": contract.title}
        blind = msg("alert.blind", "Monitoring has gone blind: {contract}", **names)
        _tell(monitor, blind, [*_silence(monitor, live), *(_blind_nodes(live) if live else ())])
        if live:
            late = msg("alert.late", "A promised time was missed: {contract}", **names)
            _tell(monitor, late, list(_late(live)))
            credit = msg("alert.credit", "A credit is building up: {contract}", **names)
            _tell(monitor, credit, list(_credits(live)))
        _close_months(monitor)
        latest = contract.today(monitor.data_until).replace(day=1)
        oldest = f"{add_months(latest, -_MONTHS_REMEMBERED):%Y-%m}"
        monitor.done = [key for key in monitor.done if key >= oldest]
        monitor.save(update_fields=["done"])


def _is_catching_up(monitor: Monitor) -> bool:
    """Old days are arriving, so the latest data say nothing of the present."""
    if monitor.problem or monitor.data_until is None:
        return False
    lately, contract = timezone.now() - _ARRIVING, monitor.contract
    before = min(contract.today(lately), contract.last_day)
    newest = monitor.days.filter(until=monitor.data_until, until__gt=F("start"))
    return newest.filter(received_at__gt=lately, day__lt=before).exists()


def _tell(monitor: Monitor, subject: Message, news: list[_News]) -> None:
    """One e-mail for all that is new, since a rack's nodes fail together."""
    done = set(monitor.done)
    new = [each for each in news if done.isdisjoint(each.keys)]
    if not new:
        return
    monitor.done += [each.keys[0] for each in new]
    contract, more = monitor.contract, len(new) - _NAMED_IN_A_MAIL
    url = site_url(reverse("contract", args=[contract.pk]))
    queue_alerts(
        contract.owner.members.select_related("organisation"),
        owner=contract.owner,
        topic=Alert.Topic.MONITOR,
        event=f"{contract.pk}/{hashlib.sha256(new[0].keys[0].encode()).hexdigest()}",
        subject=subject,
        body=[
            *(each.text for each in new[:_NAMED_IN_A_MAIL]),
            *[msg("alert.more", "And {count} more.", count=more)] * (more > 0),
            msg("alert.live", "Nothing has been sent to the provider. See {url}", url=url),
        ],
    )


def _local(moment: datetime, zone: str) -> str:
    return f"{moment.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M %Z}"


def _silence(monitor: Monitor, live: LiveMonth | None) -> Iterator[_News]:
    # The data stop at the midnight after the last node goes dark, which is no further news.
    if live and monitor.problem == "empty" and len(_long_blind(live)) >= live.so_far.nodes:
        return
    if since := silent_since(monitor):
        text = msg(
            "alert.silent",
            "No data have come since {since}, and time that nothing watched earns no credit. {why}",
            since=_local(since, monitor.contract.timezone),
            why=problem_of(monitor) or msg("alert.no_collector", "Check that the collector runs."),
        )
        yield _News([f"{monitor.contract.today(monitor.data_until)} silent {since}"], text)


def _long_blind(live: LiveMonth) -> list[tuple[str, datetime]]:
    return sorted(each for each in live.blind.since.items() if live.as_of - each[1] >= _BLIND_FOR)


def _blind_nodes(live: LiveMonth) -> Iterator[_News]:
    month = live.so_far
    for node, since in _long_blind(live):
        text = msg(
            "alert.blind_node",
            "{node} has listed no GPU since {since}. That time is neither up nor down.",
            node=node,
            since=_local(since, month.timezone),
        )
        yield _News([f"{since:%Y-%m-%d %H:%M} blind {node}"], text)
    if live.surplus:
        yield _News([f"{month.month} surplus"], live.surplus)
    never = live.blind.count - len(live.blind.since)
    if never and live.as_of - month.start >= _BLIND_FOR:
        text = msg(
            "alert.never_seen",
            "Nodes in service that monitoring has not shown this month: {count}.",
            count=never,
        )
        # That fewer are missing than before is no news.
        yield _News([f"{month.month} unseen {n}" for n in range(never, month.nodes + 1)], text)


def _late(live: LiveMonth) -> Iterator[_News]:
    for promise in (*live.carried_promises, *live.promises):
        for outage in (each.outage for each in promise.timings if each.late):
            fault = outage.incident
            text = msg(
                "alert.late_fault",
                "{node}, {cause}, from {since}. {promise}: over the {minutes:g} min promised.",
                node=fault.node,
                cause=fault.cause,
                since=_local(fault.occurred_at, live.so_far.timezone),
                promise=promise.title,
                minutes=promise.minutes,
            )
            keys = [
                f"{at:%Y-%m-%d %H:%M} {promise.title.code} {fault.node}" for at in outage.moments
            ]
            yield _News(keys, text)


def _credits(live: LiveMonth) -> Iterator[_News]:
    month = live.at_best
    for each in month.shortfalls:
        text = msg(
            "alert.credit_step",
            "{unit} can now reach at most {uptime:.3f}% in {month}, which earns {percent:g}%: "
            "{amount}.",
            unit=each.name or msg("alert.the_cluster", "The cluster"),
            uptime=each.uptime_percent,
            month=f"{month.month:%Y-%m}",
            percent=each.credit_percent,
            amount=each.credit,
        )
        yield _News([f"{month.month} credit {each.credit_percent} {each.name}"], text)


def _close_months(monitor: Monitor) -> None:
    """Draw up each month that is over, and again if more of it comes."""
    contract, now = monitor.contract, timezone.now()
    with_data = monitor.days.filter(until__gt=F("start"))
    months = set(with_data.dates("day", "month"))
    this_month = contract.today().replace(day=1)
    last_month = add_months(this_month, -1)
    if monitor.is_connected and contract.today(monitor.connected_at) < this_month:
        months.add(last_month)
    for month in sorted(each for each in months if each >= add_months(this_month, -3)):
        try:
            end = period_in_service(contract, month).end
        except InputError:
            continue
        days = with_data.filter(day__gte=month, start__lt=end)
        whole = days.filter(until__gte=end).exists() and not days.exclude(draft=b"").exists()
        if whole or now > end + PATIENCE:
            _draw_up(monitor, month, with_data.exclude(evidence_ids=[]).count())


def _draw_up(monitor: Monitor, month: date, days_kept: int) -> None:
    newest = monitor.contract.statements.filter(month=month).first()
    # A month that cannot be drawn up is tried again only once there is something new.
    key = f"{month} statement {newest and newest.pk} {days_kept}"
    if (newest is None or (newest.is_stale and not newest.withdrawn)) and key not in monitor.done:
        monitor.done.append(key)
        follow_month(monitor.contract, month, None)
