"""Asks a Prometheus about one day of a fleet. The kit and the server's polling both use it."""

from __future__ import annotations

import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from clustervet.intake.redaction import without_credentials
from ratings.kit.options import KitError
from ratings.kit.web import SourceError, authorization, fetch

#: Each divides a quarter of an hour, so every zone's midnight is a sample.
STEPS_S = (15, 30, 60, 300)
#: A query is evaluated at each step, and at least once a minute. Prometheus allows 11,000 points,
#: but for a large fleet it would run out of time or memory long before that.
_EVALUATIONS_A_QUERY = 360
#: Samples may still be on their way to it.
_LAG_S = 60
_MATCHER = r'\s*[A-Za-z_]\w*\s*(?:=~|!~|!=|=)\s*"(?:[^"\\]|\\.)*"\s*'

_HOST = "exported_node, kubernetes_node, node, Hostname, hostname, nodename, instance, rack"
_GPU = f"{_HOST}, UUID, gpu, gpu_id"
#: AMD's card_model is left out: it is a part number, which differs between boards of one model.
_MODEL = "modelName"
_NODE = "exported_node, node"
#: dcgm-exporter 4.9 renamed its series.
_LISTING = "DCGM_FI_DEV_GPU_TEMP(_CELSIUS)?|(amd_)?gpu_(health|package_power)"
#: AMD's exporter lists each part of a split card as a GPU.
SPLIT_LABEL, SPLIT = "gpu_compute_partition_type", "(?i:[cdqt]px)"


def queries(match: str, step: int) -> list[str]:
    """The first counts each node's GPUs.

    None keeps a label that names a pod, a job or a user, as the answers may go to the provider.
    """

    def select(names: str, *labels: str) -> str:
        return "{" + ", ".join(filter(None, (f'__name__=~"{names}"', *labels, match))) + "}"

    def last(expression: str) -> str:
        return f"last_over_time(({expression})[5m:{min(step, 60)}s])"

    def held(now: str, series: str, by: str, before: str = "") -> str:
        """One failed scrape is no gap, so the last answer stands for five minutes after it.

        `before` is that answer, for a series whose labels say what holds.
        """
        scraped = f"last_over_time({series}[5m])"
        earlier = f"{before or last(now)} and on ({by}) {scraped}"
        if before:
            # With "or on", VictoriaMetrics would fill one state's series from another's.
            return f"({now} or ({earlier} unless on ({by}) {now}))"
        return f"({now} or on ({by}) ({earlier}))"

    def least(series: str, by: str, kept: str = "") -> str:
        return held(f"min by (__name__, {by}{kept}) ({series})", series, by)

    gpus = select(_LISTING)
    whole, split = (select(_LISTING, f'{SPLIT_LABEL}{test}"{SPLIT}"') for test in ("!~", "=~"))
    # Without a serial number, nothing says which parts are one card.
    uncountable = select(_LISTING, f'{SPLIT_LABEL}=~"{SPLIT}"', 'serial_number=""')
    count = (
        f"(count by ({_HOST}, {_MODEL}) (count by ({_GPU}, {_MODEL}) ({whole}) "
        f"or count by ({_HOST}, {_MODEL}, serial_number) ({split})) "
        f"unless on ({_HOST}) {uncountable})"
    )
    xids = select("DCGM_(FI_DEV_XID_ERRORS?|EXP_XID_ERRORS_(COUNT|TOTAL))")
    ready = select("kube_node_status_condition", 'condition="Ready"', 'status="true"')
    # A state is a label, so of those seen lately only the newest may stand.
    states = select("slurm_node_(status|cpu_total)")
    by_state = f"group by ({_NODE}, status, state)"
    state = f"{by_state} ({states} > 0)"
    newest = f"{by_state} (topk by ({_NODE}) (1, {last(f'{state} * time()')}))"
    reasons = select("slurm_node_drain_reason_info")
    reason = f"group by (__name__, {_NODE}, reason) ({reasons})"
    return [
        _named("clustervet_gpus_listed", held(count, gpus, _HOST)),
        f"max by (__name__, {_GPU}, xid, err_code) (last_over_time({xids}[5m])) > 0",
        f"{least(select('(amd_)?gpu_health'), _GPU)} == 0",
        least(ready, _NODE, ", condition, status"),
        least(select("kube_node_spec_unschedulable"), _NODE),
        f"{_named('slurm_node_status', held(state, states, _NODE, newest))} "
        f"or {held(reason, reasons, _NODE, last(reason))}",
    ]


def _named(name: str, expression: str) -> str:
    return f'label_replace({expression}, "__name__", "{name}", "", "")'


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
        answers = [self._ask(each, start, until) for each in queries(self.match, self.step)]
        return {"until": until, "step": self.step, "answers": answers}

    def _ask(self, query: str, start: int, until: int) -> dict[str, Any]:
        length = _EVALUATIONS_A_QUERY * min(self.step, 60)
        starts = [start - self.step, *range(start + length, until, length)]
        joined: dict[str, Any] = {}
        for first, after in zip(starts, [*starts[1:], until]):
            for series in self._series(query, first, after - self.step):
                labels = series["metric"]
                whole = joined.setdefault(json.dumps(labels), {"metric": labels, "values": []})
                whole["values"] += series.get("values", ())
        return {"query": query, "result": list(joined.values())}

    def _series(self, query: str, first: int, last: int) -> Any:
        span = {"start": first, "end": last, "step": self.step}
        address = f"{self.address}/api/v1/query_range?{urlencode({'query': query, **span})}"
        content = fetch(address, authorization(self.credentials))
        try:
            answer = json.loads(content)
            series = answer["data"]["result"]
            for labels in (each["metric"] for each in series if "reason" in each["metric"]):
                labels["reason"] = without_credentials(labels["reason"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise SourceError("other") from None
        if answer.get("warnings") or answer.get("isPartial"):
            raise SourceError("warnings")
        return series
