"""MLPerf Inference's mlperf_log_summary.txt, from version 0.5 on."""

import re
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers import benchmark_runs as runs
from ratings.readers.benchmark_runs import Figure, Run
from ratings.readers.shared import quantity
from ratings.records import Outcome

_TITLE = "MLPerf Results Summary"
_RESULT = r"Result is : (?:IN)?VALID"
_ERRORS = re.compile(r" *(\d{1,9}) ERRORS? encountered")
#: Each figure's captions, the preferred one first, and what to divide it by.
_FIGURES = {
    "samples_per_s": (("Completed samples per second", "Samples per second"), 1),
    "tokens_per_s": (("Completed tokens per second", "Tokens per second"), 1),
    "p99_latency_ms": (("99.00 percentile latency (ns)",), 1e6),
}


def _result(lines: list[Line]) -> tuple[Run, dict[str, Any]]:
    rows: dict[str, Line] = {}
    for line in lines:
        caption, _, value = line.text.partition(":")
        rows.setdefault(caption.strip(), line._replace(text=value.strip()))
    figures = []
    for name, (captions, divisor) in _FIGURES.items():
        row = next((rows[caption] for caption in captions if caption in rows), None)
        if row and (number := quantity(row.text)) is not None:
            figures.append(Figure(name, number / divisor, row.number))
    stated = {caption: row.text for caption, row in rows.items()}
    valid = {"VALID": True, "INVALID": False}.get(stated.get("Result is", ""))
    scenario = stated.get("Scenario", "")
    named = scenario if re.fullmatch(r"[A-Za-z ]{1,30}", scenario) else None
    run = Run(
        line=lines[0].number,
        outcome=runs.verdict(failed=valid is False, finished=bool(valid)),
        figures=figures if valid else [],
        labels={"scenario": named},
        node=lines[0].node,
    )
    if valid is False:
        run.warning = msg(
            "mlperf.invalid",
            "MLPerf marks the run at line {line} as invalid, so its figures are not kept.",
            line=run.line,
        )
    elif valid and (errors := next(filter(None, (_ERRORS.match(x.text) for x in lines)), None)):
        run.outcome = Outcome.WARNING
        run.warning = msg(
            "mlperf.errors",
            "MLPerf calls the run at line {line} valid, but counted errors in it ({count}).",
            line=run.line,
            count=int(errors[1]),
        )
    return run, {"scenario": named, "valid": valid} | {f.name: f.value for f in figures}


def _read(document: Document) -> Reading:
    results = [
        _result(lines)
        for lines in runs.sections(document, lambda text: _TITLE in text, by_task=True)
        if _TITLE in lines[0].text or any(re.search(_RESULT, line.text) for line in lines)
    ]
    summary = results[-1][1] if results else {}
    found = [run for run, _ in results]
    return runs.reading(document, READER.format, "mlperf_inference", found, summary)


METRICS = {
    # The figures are given only for a valid run. Labels: scenario, run.
    "mlperf_inference.samples_per_s": Metric(
        msg("metric.mlperf_samples", "MLPerf inference samples"), "samples/s"
    ),
    "mlperf_inference.tokens_per_s": Metric(
        msg("metric.mlperf_tokens", "MLPerf inference tokens"), "tokens/s"
    ),
    "mlperf_inference.p99_latency_ms": Metric(
        msg("metric.mlperf_p99", "MLPerf inference latency, 99th percentile"), "ms"
    ),
    "mlperf_inference.run": Metric(msg("metric.mlperf_inference_run", "MLPerf inference run")),
}

READER = Reader(
    format="mlperf-inference",
    produced_by="`mlperf_log_summary.txt`",
    gives=(
        "The scenario, and for a valid run its samples and tokens per second and 99th-percentile "
        "latency"
    ),
    metrics=METRICS,
    find=signature(f"{_TITLE}|{_RESULT}"),
    read=_read,
    version=3,
)
