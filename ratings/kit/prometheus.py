"""Asks a Prometheus about one day of a fleet. The kit and the server's polling both use it."""

from __future__ import annotations

import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ratings.kit.options import KitError
from ratings.kit.web import SourceError, authorization, fetch

#: Each divides a quarter of an hour, so every zone's midnight is a sample. At the shortest, a day
#: of 25 hours has 6,001 points, and Prometheus allows 11,000.
STEPS_S = (15, 30, 60, 300)
#: Samples may still be on their way to it.
_LAG_S = 60
_MATCHER = r'\s*[A-Za-z_]\w*\s*(?:=~|!~|!=|=)\s*"(?:[^"\\]|\\.)*"\s*'

_NODE = "exported_node, kubernetes_node, node, Hostname, hostname, nodename, instance, rack"
_GPUS = '{{__name__=~"DCGM_FI_DEV_GPU_TEMP|(amd_)?gpu_(health|package_power)"{match}}}'
_COUNT = (
    f"count by ({_NODE}, modelName, card_model) "
    f"(count by ({_NODE}, modelName, card_model, UUID, gpu, gpu_id) (%s))"
)
#: One failed scrape is no gap, so each falls back on the five minutes before it.
_QUERIES = (
    f"label_replace({_COUNT % _GPUS} or {_COUNT % f'last_over_time({_GPUS}[5m])'}, "
    '"__name__", "clustervet_gpus_listed", "", "")',
    'last_over_time({{__name__=~"DCGM_(FI_DEV_XID_ERRORS|EXP_XID_ERRORS_COUNT)"{match}}}[5m]) > 0',
    'last_over_time({{__name__=~"(amd_)?gpu_health"{match}}}[5m]) == 0',
    "min by (__name__, exported_node, node, condition, status) "
    '(kube_node_status_condition{{condition="Ready", status="true"{match}}})',
    'max by (__name__, exported_node, node) ({{__name__="kube_node_spec_unschedulable"{match}}})',
    "group by (__name__, exported_node, node, status, state, reason) "
    '({{__name__=~"slurm_node_(status|drain_reason_info)"{match}}}) or on (exported_node, node) '
    "group by (__name__, exported_node, node, status) "
    '({{__name__="slurm_node_cpu_total"{match}}})',
)


def checked_match(text: str) -> str:
    if text and not re.fullmatch(rf"{_MATCHER}(?:,{_MATCHER})*", text):
        raise KitError("""The labels to match should be like 'cluster="east",tenant="lab"'.""")
    return text.strip()


@dataclass(frozen=True)
class Prometheus:
    address: str
    credentials: Path | None = None
    #: Label matchers that pick this fleet out of a Prometheus that watches several.
    match: str = ""
    step: int = 300

    def day(self, start: int, end: int) -> dict[str, Any] | None:
        """As much of it as has passed, with the sample before it. None if none of it has."""
        until = min(end, int(time.time() - _LAG_S)) // self.step * self.step
        if until <= start:
            return None
        match = f", {self.match}" if self.match else ""
        answers = [self._ask(each.format(match=match), start, until) for each in _QUERIES]
        return {"until": until, "step": self.step, "answers": answers}

    def _ask(self, query: str, start: int, until: int) -> dict[str, Any]:
        span = {"start": start - self.step, "end": until - self.step, "step": self.step}
        address = f"{self.address}/api/v1/query_range?{urlencode({'query': query, **span})}"
        content = fetch(address, authorization(self.credentials))
        try:
            answer = json.loads(content)
            series = answer["data"]["result"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise SourceError("other") from None
        if answer.get("warnings") or answer.get("isPartial"):
            raise SourceError("warnings")
        return {"query": query, "result": series}
