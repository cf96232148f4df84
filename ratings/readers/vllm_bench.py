"""Serving benchmarks: vLLM's and SGLang's console blocks and JSON, and InferenceMAX's results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from ratings.readers import benchmark_runs as runs
from ratings.readers.benchmark_runs import Figure, Run
from ratings.readers.shared import quantity, whole
from ratings.records import Outcome

_TITLE = "Serving Benchmark Result"
_ROW = re.compile(r"([A-Z][\w ()/-]{5,60}): {1,60}(\S{1,80})")
_PROMPTS = re.compile(r"\bnum[-_]prompts[= ](\d{1,9})\b")
_LATENCIES = ("median_ttft", "p99_ttft", "median_tpot", "p99_tpot")
#: The console's captions, as the keys that the JSON uses.
_KEYS = {
    "backend": "backend",
    "successful requests": "completed",
    "failed requests": "failed",
    "benchmark duration (s)": "duration",
    "output token throughput (tok/s)": "output_throughput",
    "maximum request concurrency": "max_concurrency",
    "max request concurrency": "max_concurrency",
    "request rate configured (rps)": "request_rate",
    "traffic request rate": "request_rate",
    **{f"{name.replace('_', ' ')} (ms)": f"{name}_ms" for name in _LATENCIES},
}
_TOLERATED_LOSS_PCT = 1


@dataclass
class _Result:
    line: int
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    node: str = ""
    finished: bool = False
    #: The requests that the command before a console block asked for.
    asked: int | None = None

    def number(self, key: str) -> float | None:
        value = quantity(self.values.get(key))
        # SGLang can print -0.00.
        return None if value is None else abs(value)

    def latency_ms(self, name: str) -> float | None:
        # InferenceMAX drops the suffix, and gives seconds.
        seconds = self.number(name)
        return self.number(f"{name}_ms") if seconds is None else seconds * 1000

    def failed(self, asked: int | None = None) -> int | None:
        completed = whole(self.values.get("completed"))
        asked = whole(self.values.get("num_prompts")) or asked
        lost = asked - completed if asked and completed is not None and asked >= completed else None
        stated = whole(self.values.get("failed"))
        return lost if stated is None else stated


def _printed(document: Document) -> list[_Result]:
    results: list[_Result] = []
    current: dict[str, _Result] = {}
    asked = None
    for line in document.lines():
        result = current.get(line.stream)
        if line.command:
            current, asked = {}, None
        if prompts := _PROMPTS.search(line.text):
            asked = int(prompts[1])
        elif line.command:
            continue
        elif _TITLE in line.text or (
            _FIRST_ROW.search(line.text) and (not result or "completed" in result.values)
        ):
            result = current[line.stream] = _Result(line.number, node=line.node, asked=asked)
            results.append(result)
            asked = None
        if not result or line.command:
            continue
        if (row := _ROW.search(line.text)) and (key := _KEYS.get(row[1].lower())):
            result.values[key], result.lines[key] = row[2], line.number
        elif "=" * 40 in line.text:
            current.pop(line.stream).finished = True
    return results


def _cut_lists(document: Document) -> list[tuple[int, list[object]]]:
    return [(at, data) for at, data in document.cut_json_values(depth=1) if isinstance(data, list)]


def _written(document: Document) -> Iterator[_Result]:
    found = [
        (line, item)
        for line, data in (*document.json_values, *_cut_lists(document))
        for item in (data if isinstance(data, list) else [data])
        if isinstance(item, dict) and ("tput_per_gpu" in item or "output_throughput" in item)
    ]
    marks = [
        line.number
        for line in document.lines_with('"tput_per_gpu"', '"output_throughput"')
        if not line.command
    ]
    for at, (line, item) in enumerate(found):
        yield _Result(marks[at] if len(marks) == len(found) else line, item, finished=True)


def _verdict(result: _Result, lost_pct: float | None) -> tuple[Outcome, Message | None]:
    rates = [result.number(key) for key in ("completed", "output_throughput", "tput_per_gpu")]
    if 0 in rates or (result.finished and not any(rates)):
        return Outcome.FAILED, None
    if result.latency_ms("median_ttft") == 0 and result.latency_ms("p99_ttft"):
        return Outcome.FAILED, msg(
            "serving.no_tokens",
            "In the run at line {line}, over half of the requests returned no token.",
            line=result.line,
        )
    if lost_pct:
        lost = msg(
            "serving.lost",
            "The run at line {line} lost {share:.3g}% of its requests.",
            line=result.line,
            share=lost_pct,
        )
        if lost_pct > _TOLERATED_LOSS_PCT:
            return Outcome.FAILED, lost
        return (Outcome.WARNING if result.finished else Outcome.UNKNOWN), lost
    if result.finished and lost_pct is None:
        return Outcome.PASSED, msg(
            "serving.losses_unknown", "The output does not say whether any requests failed."
        )
    return runs.verdict(failed=False, finished=result.finished), None


def _run(result: _Result) -> Run:
    values = result.values
    failed, completed = result.failed(result.asked), result.number("completed")
    lost_pct = None
    if failed is not None and completed is not None and failed + completed:
        lost_pct = 100 * failed / (failed + completed)
    measured = [
        ("output_tok_per_s", "output_throughput", result.number("output_throughput")),
        ("total_tok_per_s_per_gpu", "tput_per_gpu", result.number("tput_per_gpu")),
        ("duration_s", "duration", result.number("duration")),
        ("failed_requests_pct", "failed", lost_pct),
        # A latency of zero means that nothing was streamed, so none was measured.
        *((f"{n}_ms", f"{n}_ms", result.latency_ms(n) or None) for n in _LATENCIES),
    ]
    model = str(values.get("model_id") or values.get("model") or "").rstrip("/")
    gpu_model = (runs.short_name(values.get("hw")) or "").partition("-")[0].upper() or None
    outcome, warning = _verdict(result, lost_pct)
    return Run(
        line=result.line,
        outcome=outcome,
        warning=warning,
        figures=[Figure(name, v, result.lines.get(key, result.line)) for name, key, v in measured],
        labels={
            "model": runs.short_name(model.rpartition("/")[2]),
            "framework": runs.short_name(values.get("framework") or values.get("backend")),
            "precision": runs.short_name(values.get("precision")),
            "gpu_model": gpu_model,
            "concurrency": runs.count(values.get("conc") or values.get("max_concurrency")),
            "request_rate": result.number("request_rate"),
            "input_tokens": runs.count(values.get("isl") or values.get("random_input_len")),
            "output_tokens": runs.count(values.get("osl") or values.get("random_output_len")),
        },
        node=result.node,
        day=runs.printed_day(str(values.get("date"))),
        gpu_model=gpu_model,
    )


def _summary(results: list[_Result]) -> dict[str, Any]:
    completed = [n for r in results if (n := whole(r.values.get("completed"))) is not None]
    failed = [n for result in results if (n := result.failed()) is not None]
    summary: dict[str, Any] = {
        "successful_requests": sum(completed) if completed else None,
        "failed_requests": sum(failed) if failed else None,
    }
    for name, key in (
        ("best_total_tok_per_s_per_gpu", "tput_per_gpu"),
        ("best_output_tok_per_s", "output_throughput"),
    ):
        summary[name] = runs.largest(result.number(key) for result in results)
        if summary[name] is not None:
            best = next(result for result in results if result.number(key) == summary[name])
            summary |= {f"{n}_ms": best.latency_ms(n) for n in ("median_ttft", "median_tpot")}
    return summary


def _read(document: Document) -> Reading:
    results = _printed(document)
    cut = False
    if _find_json(document):
        written = list(_written(document))
        results = sorted(results + written, key=lambda result: result.line)
        cut = bool(_cut_lists(document)) or len(written) < len(_JSON_KEY.findall(document.text()))
        # Appended results have a line each, and the last may stop before any key that marks one.
        last = document.text().rstrip().rpartition("\n")[2]
        cut |= last.startswith('{"') and not last.endswith("}")
        if not results:
            raise document.refusal(msg("serving.cut_json", "the JSON is cut off or damaged"))
    found = list(map(_run, results))
    reading = runs.reading(document, READER.format, "serving", found, _summary(results))
    if cut:
        lost = msg("serving.cut_runs", "Some runs were not read, as their JSON is damaged.")
        return replace(reading, warnings=(lost, *reading.warnings), complete=False)
    return reading


def _find(document: Document) -> int | None:
    # InferenceMAX writes an empty list when no run of a sweep succeeded.
    if document.size < 20 and "".join(document.text().split()) == "[]":
        return 1
    return _find_output(document)


_JSON_KEY = re.compile(r'"(?:tput_per_gpu|output_throughput)" ?:')
_FIRST_ROW = re.compile(r"Successful requests: {2,60}\d")
_find_json = signature(_JSON_KEY.pattern)
_find_output = signature(f"= {_TITLE} =|{_FIRST_ROW.pattern}|{_JSON_KEY.pattern}")

METRICS = {
    # vLLM, SGLang and InferenceMAX. Labels, where stated: model, framework, precision, gpu_model,
    # concurrency, request_rate, input_tokens, output_tokens, run.
    "serving.output_tok_per_s": Metric(
        msg("metric.serving_output", "Serving output throughput"), "tokens/s"
    ),
    "serving.total_tok_per_s_per_gpu": Metric(
        msg("metric.serving_per_gpu", "Serving throughput per GPU, with prompts"), "tokens/s"
    ),
    "serving.median_ttft_ms": Metric(msg("metric.ttft", "Time to first token, median"), "ms"),
    "serving.p99_ttft_ms": Metric(
        msg("metric.ttft_p99", "Time to first token, 99th percentile"), "ms"
    ),
    "serving.median_tpot_ms": Metric(msg("metric.tpot", "Time per output token, median"), "ms"),
    "serving.p99_tpot_ms": Metric(
        msg("metric.tpot_p99", "Time per output token, 99th percentile"), "ms"
    ),
    "serving.failed_requests_pct": Metric(msg("metric.serving_failed", "Failed requests"), "%"),
    "serving.duration_s": Metric(msg("metric.serving_duration", "Length of the serving test"), "s"),
    # Failed if no request succeeded or over 1% were lost; a warning if fewer were lost.
    "serving.run": Metric(msg("metric.serving_run", "Serving test run")),
}

READER = Reader(
    format="vllm-bench",
    produced_by=(
        "`vllm bench serve` or `python -m sglang.bench_serving`, printed or saved as JSON; "
        "InferenceMAX's result JSON"
    ),
    gives="Throughput, time to first token, time per output token and lost requests, for each run",
    metrics=METRICS,
    find=_find,
    read=_read,
    version=4,
)
