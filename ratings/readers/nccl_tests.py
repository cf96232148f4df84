"""nccl-tests and rccl-tests: the collective of each run, its bandwidth and its verdict."""

import re
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from ratings.hardware.identity import count_nodes
from ratings.readers.nccl_runs import ROW, ROW_START, Row, Run, Stream, json_run, untangled
from ratings.readers.roll_call import call_roll
from ratings.readers.shared import known
from ratings.records import Measurement, Observed, Outcome


def _collective(run: Run) -> str:
    return run.named or _inferred(run) or run.launched or "unknown"


def _inferred(run: Run) -> str | None:
    """The collective that alone would print these columns and this ratio of busbw to algbw."""
    row = max(run.rows, key=lambda row: row.best.algbw, default=None)
    if row is None or row.best.algbw < 1 or not row.elements:
        return None
    ratio = row.best.busbw / row.best.algbw
    reduces = row.redop not in {"", "none"}
    rooted = row.root is not None and row.root >= 0
    if ratio > 1.2:
        return "all_reduce"
    bits = re.search(r"(8|16|32|64)$", row.type)
    width = {"float": 4, "int": 4, "double": 8, "half": 2}.get(row.type, 1)
    width = int(bits[1]) // 8 if bits else width
    # These collectives count the elements of one rank's share, not of the whole buffer.
    if row.size >= 2 * row.elements * width:
        return None if rooted else _share_collective(run, row, reduces)
    if ratio < 0.98:
        return None
    if rooted:
        return "reduce" if reduces else "broadcast"
    # Between two ranks an all-reduce has the same ratio.
    return "sendrecv" if (run.ranks or 0) > 2 * run.groups and row.root == -1 else None


def _share_collective(run: Run, row: Row, reduces: bool) -> str | None:
    if reduces:
        return "reduce_scatter"
    if not row.redop and run.redop_column is not None:
        return "alltoall" if run.redop_column else "all_gather"
    # An all-to-all cannot be validated in place.
    checked = tuple(placement.checked for placement in row.placements)
    if len(checked) < 2 or not checked[0]:
        return None
    return "all_gather" if checked[1] else "alltoall"


def _measurements(run: Run, number: int, hinted_nodes: int | None) -> list[Measurement]:
    labels: dict[str, str | int | float] = known(
        collective=_collective(run),
        ranks=run.ranks,
        run=number,
        groups=run.groups if run.groups > 1 else None,
    )
    place: dict[str, Any] = {
        "nodes": len(run.hosts) or hinted_nodes,
        "node": min(run.hosts) if len(run.hosts) == 1 and not run.tangled else "",
    }
    verdict = Measurement(
        metric="nccl.run", outcome=run.outcome, labels=labels, line=run.crashed or run.line, **place
    )
    # One rank sends nothing, so its zeros say nothing of any link.
    rows = [] if run.ranks == 1 else run.rows
    if run.interrupted and run.outcome is Outcome.UNKNOWN:
        # Bandwidth rises with the message size, so half a sweep would be graded as slow.
        rows = []
    if len(run.hosts) == 2 and not run.tangled:
        labels = labels | {"pair": " ".join(sorted(run.hosts))}
    return [verdict] + [
        Measurement(
            metric="nccl.busbw_gb_per_s",
            value=row.best.busbw,
            labels=labels | {"message_bytes": row.size},
            line=row.line,
            **place,
        )
        for row in rows
    ]


def _warning(run: Run) -> Message | None:
    at = {"line": run.line}
    if run.crashed:
        return msg("nccl.crashed", "The run at line {line} ended in an error.", **at)
    if run.out_of_bounds is None and run.started:
        return msg("nccl.unfinished", "The run at line {line} hung or was cut off.", **at)
    if run.outcome is Outcome.FAILED:
        return msg("nccl.invalid", "The run at line {line} failed validation or did no work.", **at)
    if run.tangled:
        return msg(
            "nccl.no_mpi",
            "Several copies of the test ran at once, each alone on its host, so the fabric was not "
            "tested. Build nccl-tests with MPI=1, and launch it with MPI.",
        )
    if run.ranks == 1:
        return msg("nccl.one_rank", "The run at line {line} has one GPU, so tests no link.", **at)
    if run.outcome is Outcome.UNKNOWN:
        return msg("nccl.excerpt", "The run at line {line} is only an excerpt.", **at)
    if _collective(run) == "unknown":
        return msg("nccl.unnamed", "The run at line {line} does not name its collective.", **at)
    if not any(placement.checked for row in run.rows for placement in row.placements):
        return msg("nccl.unchecked", "The run at line {line} had validation turned off.", **at)
    return None


def _runs(document: Document) -> list[Run]:
    streams: dict[str, Stream] = {}
    for line in document.lines():
        if "NCCL INFO" not in line.text or ROW.match(line.text):
            streams.setdefault(line.node, Stream()).feed(line)
    for stream in streams.values():
        if stream.runs:
            stream.runs[-1].interrupted = document.cut_off
    runs = [run for stream in streams.values() for run in untangled(stream.runs)]
    if _find_json(document):
        runs += [
            json_run(line, data)
            for line, data in document.json_values
            if "nccl_version" in data and ("config" in data or "results" in data)
        ]
    return sorted(runs, key=lambda run: run.line)


def _read(document: Document) -> Reading:
    runs = _runs(document)
    if not runs:
        raise document.refusal(msg("nccl.no_run", "the nccl-tests output is cut off or damaged"))
    footers = [run.out_of_bounds for run in runs if run.out_of_bounds is not None]
    averages = [run.average for run in runs if run.average is not None]
    summary = known(
        runs=len(runs),
        ranks=max((run.ranks for run in runs if run.ranks), default=None),
        nodes=count_nodes(host for run in runs for host in run.hosts) or None,
        collectives=sorted({_collective(run) for run in runs}),
        peak_busbw_gb_per_s=max((row.best.busbw for run in runs for row in run.rows), default=None),
        avg_busbw_gb_per_s=averages[-1] if averages else None,
        out_of_bounds_count=sum(footers) if footers else None,
        completed=len(footers) == len(runs),
    )
    observed = Observed(
        tested_on=min((run.day for run in runs if run.day), default=None),
        nodes=max(len(run.hosts) for run in runs) or None,
        gpu_models=tuple(sorted({d.model for run in runs for d in run.devices.values()} - {""})),
    )
    measurements = [
        measurement
        for number, run in enumerate(runs, 1)
        for measurement in _measurements(run, number, document.hints.nodes)
    ]
    reading = Reading(
        format=READER.format,
        summary=summary,
        records=(observed, *measurements),
        warnings=tuple({str(each): each for each in map(_warning, runs) if each}.values())[:20],
        complete=len(footers) == len(runs) and all(r.outcome != Outcome.FAILED for r in runs),
    )
    return call_roll(document, reading, "nccl.run")


_find_json = signature(r'"nccl_version" ?: ?\d+,\s*"(?:config|results)"|"bus_bw" ?:')
_find_text = signature(
    rf"nThreads?:? +\d+ +nGpus|Out of bounds values *: *\d|^{ROW_START}[ a-z]{{0,20}}-?\d"
)
METRICS = {
    # Labels: collective, ranks, run, groups, message_bytes, pair (the hosts, if there are two).
    "nccl.busbw_gb_per_s": Metric(msg("metric.nccl_busbw", "NCCL bus bandwidth"), "GB/s"),
    "nccl.run": Metric(msg("metric.nccl_run", "NCCL test run")),
}

READER = Reader(
    format="nccl-tests",
    produced_by=(
        "`all_reduce_perf` or another collective, or rccl-tests. Text, or JSON from `-J FILE`"
    ),
    gives=(
        "Bus bandwidth by collective and message size, ranks, nodes, GPU model, and whether each "
        "run passed"
    ),
    metrics=METRICS,
    find=lambda document: _find_text(document) or _find_json(document),
    read=_read,
    version=5,
)
