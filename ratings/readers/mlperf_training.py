"""MLPerf Training's MLLOG events. A log is one run, not the official score of several."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from ratings.readers import benchmark_runs as runs
from ratings.readers.benchmark_runs import Figure, Run
from ratings.readers.shared import dig, quantity

_MARK = ":::MLLOG"
_OPENERS = ("cache_clear", "init_start", "run_start")
#: Ranks that each log the start of one run do so within this time.
_SAME_START_MS = 60_000
_YEAR_2100_MS = 4_102_444_800_000


@dataclass(frozen=True)
class _Event:
    line: int
    key: str
    time_ms: float
    value: Any
    status: str | None


@dataclass
class _Log:
    first: _Event
    events: dict[str, _Event] = field(default_factory=dict)

    def value(self, key: str) -> Any:
        return self.events[key].value if key in self.events else None

    def is_followed_by(self, event: _Event) -> bool:
        if "run_stop" in self.events:
            named_again = event.key == "submission_benchmark" and event.key in self.events
            return named_again or event.key in _OPENERS
        start = self.events.get("run_start")
        late = start is not None and event.time_ms > start.time_ms + _SAME_START_MS
        return late and event.key in _OPENERS

    def summary(self) -> dict[str, Any]:
        start, stop = self.events.get("run_start"), self.events.get("run_stop")
        return {
            "benchmark": runs.short_name(self.value("submission_benchmark")),
            "status": stop.status if stop else None,
            "run_seconds": quantity((stop.time_ms - start.time_ms) / 1000)
            if start and stop
            else None,
            "global_batch_size": runs.count(self.value("global_batch_size")),
            "final_eval_accuracy": quantity(self.value("eval_accuracy")),
        }

    def run(self) -> Run:
        summary = self.summary()
        reached = summary["status"] == "success"
        failed = summary["status"] is not None and not reached
        stop = self.events.get("run_stop", self.first)
        seconds = summary["run_seconds"] if reached else None
        # NVIDIA's launcher puts the node count here; in a real platform's name it may count GPUs.
        platform = re.match(
            r"(\d{1,6})xSUBMISSION_PLATFORM", str(self.value("submission_platform"))
        )
        return Run(
            line=self.first.line,
            outcome=runs.verdict(failed=failed, finished=bool(seconds)),
            figures=[Figure("time_to_train_s", seconds or None, stop.line)],
            labels={key: summary[key] for key in ("benchmark", "global_batch_size")},
            nodes=runs.count(platform[1]) if platform else None,
            day=datetime.fromtimestamp(self.first.time_ms / 1000, UTC).date(),
        )


def _events(document: Document) -> Iterator[_Event]:
    decoder = json.JSONDecoder()
    for line in (line for line in document.lines_with(_MARK) if not line.command):
        # Ranks that write at once can share a line.
        for text in line.text.split(_MARK)[1:]:
            try:
                data, _ = decoder.raw_decode(text.lstrip())
            except (ValueError, RecursionError):
                continue
            key, time_ms = dig(data, "key"), quantity(dig(data, "time_ms"))
            if isinstance(key, str) and time_ms and time_ms < _YEAR_2100_MS:
                status = runs.short_name(dig(data, "metadata", "status"))
                yield _Event(
                    line.number, key, time_ms, data.get("value"), status and status.lower()
                )


def _read(document: Document) -> Reading:
    logs: list[_Log] = []
    for event in _events(document):
        if not logs or logs[-1].is_followed_by(event):
            logs.append(_Log(event))
        if event.key == "eval_accuracy" or event.key not in logs[-1].events:
            logs[-1].events[event.key] = event
    if not logs:
        raise document.refusal(msg("mlperf.no_events", "no MLLOG event in the file is whole"))
    last = next((log for log in reversed(logs) if "run_stop" in log.events), logs[-1])
    found = [log.run() for log in logs]
    return runs.reading(document, READER.format, "mlperf_training", found, last.summary())


# The inference load generator's detailed log has the same mark, but starts with the key.
METRICS = {
    # The time is given only for a run that reached its target.
    # Labels: benchmark, global_batch_size, run.
    "mlperf_training.time_to_train_s": Metric(
        msg("metric.mlperf_time", "MLPerf time to train"), "s"
    ),
    "mlperf_training.run": Metric(msg("metric.mlperf_training_run", "MLPerf training run")),
}

READER = Reader(
    format="mlperf-training",
    produced_by="An MLPerf Training log, with its `:::MLLOG` lines",
    gives="The benchmark and batch size, and the time to train of each run that reached its target",
    metrics=METRICS,
    find=signature(rf'{_MARK} \{{(?!"key": "\w{{1,80}}", "value": .{{0,2000}}"mlperf::logging")'),
    read=_read,
)
