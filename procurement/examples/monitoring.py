"""An invented fleet's monitoring for the running month, as a collector would send it."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from django.utils import timezone

from clustervet.accounts.models import User
from clustervet.jobs.embedded import run_until_idle
from procurement.contracts.collected import Answer, Collected
from procurement.models import Contract
from procurement.services.collecting import plan_for, receive
from procurement.services.monitors import issue_collector_token, monitor_of

_STEP_S = 300
_HOUR_S = 3600


def load_live_month(contract: Contract, nodes: Sequence[str], user: User) -> None:
    """A GPU that was lost and replaced, an exporter that went blind, and a node that is out now."""
    if not contract.baseline.cost.starts_on <= contract.today() <= contract.last_day:
        return
    issue_collector_token(contract, user=user)
    monitor = monitor_of(contract)
    assert monitor is not None
    month = f"{contract.today():%Y-%m}"
    days = [day for day in plan_for(monitor)["days"] if day["day"].startswith(month)]
    first, now = days[0]["start"], int(timezone.now().timestamp()) // _STEP_S * _STEP_S

    def during(share: float, hours: float) -> Callable[[int], bool]:
        """Placed by its share of the month so far, and shortened in a month's first days."""
        start = first + share * (now - first)
        return lambda at: start <= at < start + min(hours * _HOUR_S, 0.15 * (now - first))

    lost, drained, blind = during(0.2, 9), during(0.21, 9), during(0.55, 14)
    out_since = now - min(3 * _HOUR_S, (now - first) // 10)
    for day in days:
        times = range(day["start"] - _STEP_S, until := min(day["end"], now), _STEP_S)
        if until <= day["start"]:
            continue
        listed = {node: dict.fromkeys(times, 8) for node in nodes}
        listed[nodes[1]] |= {at: 7 for at in times if lost(at)}
        listed[nodes[2]] = {at: 8 for at in times if not blind(at)}
        out: dict[str, list[int]] = {node: [] for node in nodes} | {
            nodes[1]: [at for at in times if lost(at) and drained(at)],
            nodes[3]: [at for at in times if at >= out_since],
        }
        gpus = [
            _series("clustervet_gpus_listed", counts, Hostname=node)
            for node, counts in listed.items()
        ]
        slurm = [
            _series("slurm_node_status", dict.fromkeys(when, 1), node=node, status=state)
            for node, taken in out.items()
            for state, when in (("drained", taken), ("allocated", sorted({*times} - {*taken})))
        ]
        why = dict.fromkeys(out[nodes[3]], 1)
        slurm.append(
            _series("slurm_node_drain_reason_info", why, node=nodes[3], reason="NHC: IB link down")
        )
        answers = [
            Answer(query="An invented example", result=[each for each in found if each["values"]])
            for found in (gpus, slurm)
        ]
        on = date.fromisoformat(day["day"])
        receive(monitor, Collected(day=on, until=until, step=300, answers=answers))
    run_until_idle()


def _series(name: str, values: dict[int, int], **labels: str) -> dict[str, Any]:
    samples = [[at, str(value)] for at, value in values.items()]
    return {"metric": {"__name__": name, **labels}, "values": samples}
