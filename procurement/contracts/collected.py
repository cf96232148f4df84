"""One day as a collector sends it, and the files in which it is kept."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import Field

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.schema import Typed
from ratings.kit.scheduler_records import sacctmgr_command

#: How the names of a day's files begin.
PROMETHEUS_FILE, SCHEDULER_FILE = COLLECTED = "monitoring/prometheus-", "monitoring/scheduler-"
_NOT_SERIES = msg("collect.not_series", "these are not the series of a Prometheus answer")


@dataclass(frozen=True, kw_only=True)
class Answer(Typed):
    query: str
    result: list[Any]


@dataclass(frozen=True, kw_only=True)
class Collected(Typed):
    day: date
    #: The first moment that it does not cover, in seconds since 1970.
    until: Annotated[int, Field(ge=0, le=10**10)]
    step: Literal[15, 30, 60, 300]
    answers: list[Answer]
    slurm: str = ""
    kubernetes: str = ""


def scheduler_file(sent: Collected, start: datetime) -> str:
    """While a node stays out, each day's table is the same, and would be taken for a copy."""
    if not sent.slurm:
        return sent.kubernetes
    return f"$ {' '.join(sacctmgr_command(int(start.timestamp()), sent.until))}\n{sent.slurm}"


def prometheus_file(
    sent: Collected, start: datetime, *, gpus_per_node: int, nodes: Sequence[str]
) -> str:
    """Prometheus's answers under a line that says what they should show."""
    stated = {"from": int(start.timestamp()), "until": sent.until, "step": sent.step}
    lines = [_compact({"clustervet": {**stated, "gpus_per_node": gpus_per_node, "nodes": nodes}})]
    try:
        for answer in sent.answers:
            series = ",\n".join(
                "\n".join(_lines(each, start.timestamp() - sent.step, sent.until))
                for each in answer.result
            )
            opening = f'{{"query":{_compact(answer.query)},"status":"success","data":'
            lines += [opening + '{"resultType":"matrix","result":[', series, "]}}"]
    except (LookupError, TypeError, ValueError):
        raise InputError(_NOT_SERIES, place="answers") from None
    return "\n".join([*filter(None, lines), ""])


def _lines(series: dict[str, Any], first: float, until: float) -> Iterator[str]:
    """Each change of value has a line to itself, which is what a claim quotes."""
    samples = series["values"]
    if not first <= samples[0][0] <= samples[-1][0] < until:
        raise ValueError
    yield f'{{"metric":{_compact(series["metric"])},"values":['
    runs = [list(run) for _, run in groupby(samples, key=lambda sample: sample[1])]
    parts = (_compact(part)[1:-1] for run in runs for part in (run[:1], run[1:]) if part)
    yield ",\n".join(parts) + "]}"


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
