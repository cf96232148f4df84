"""Sets each GPU, adapter and node against its peers, since a fleet's mean hides the slow ones."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import date

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Source
from clustervet.read_only import read_only
from ratings.kit.peers import STRAGGLES_BELOW, shares_of_usual
from ratings.readers.metrics import describe, unit_of
from ratings.records import EvidenceFile, Measurement
from ratings.scoring.performance import collective_label
from ratings.scoring.samples import Context
from ratings.scoring.scorecard import SlowPart

#: What a job's arithmetic waits for.
COMPUTE = ("gpu_burn.gflops", "matmul.tflops")
_RDMA, _NCCL = "perftest.bandwidth_gbit_per_s", "nccl.busbw_gb_per_s"
_METRICS = (*COMPUTE, "nvbandwidth.host_to_device_gb_per_s", _RDMA, _NCCL)
#: Results are peers only if they agree in these. Adapters of other names may serve storage.
_SETTINGS = (
    *("precision", "tensor_cores", "test"),
    *("device", "operation", "memory", "collective", "ranks", "message_bytes"),
)


@read_only()
class Compared:
    node: str
    #: A GPU's number or an adapter's name. None for the whole node.
    part: object
    measured: float
    share: float
    source: Source
    test: Message


def compare_with_peers(context: Context, metric: str) -> Iterator[list[Compared]]:
    """For each kind of run in the last round of a test, every part that took it."""
    sweep = metric in (_RDMA, _NCCL)
    listed = context.largest_messages(metric) if sweep else context.results(metric)
    results = [(file, found) for file, found in listed if found.value]
    newest = max((file.tested_on for file, _ in results), default=context.as_of)
    tests: dict[Hashable, dict[tuple[str, object], tuple[EvidenceFile, Measurement]]]
    tests = defaultdict(dict)
    for file, found in sorted(results, key=_last_counts):
        if (newest - file.tested_on).days <= context.method.round_days:
            labels = found.labels
            settings = (*map(labels.get, _SETTINGS), "pair" in labels)
            parts = [labels[name] for name in ("gpu", "column", "device") if name in labels]
            for node in _nodes(file, found, sweep=sweep):
                tests[settings][node, next(iter(parts), None)] = file, found
    for test in tests.values():
        shares = shares_of_usual({part: found.value or 0 for part, (_, found) in test.items()})
        yield [
            Compared(*part, found.value or 0, shares[part], file.source(found.line), _test(found))
            for part, (file, found) in test.items()
            if shares
        ]


def _last_counts(result: tuple[EvidenceFile, Measurement]) -> tuple[date, float]:
    """The latest day's worst. For a link it is the best, since either end can slow a run."""
    file, found = result
    has_partner = found.metric == _RDMA or "pair" in found.labels
    return file.tested_on, (found.value or 0) * (1 if has_partner else -1)


def _test(found: Measurement) -> Message:
    if found.metric != _NCCL:
        return describe(found.metric)
    name = collective_label(str(found.labels.get("collective", "unknown")))
    if "pair" in found.labels:
        return msg("straggler.in_pairs", "{collective} with another node", collective=name)
    return msg("straggler.inside", "{collective} inside the node", collective=name)


def _nodes(file: EvidenceFile, found: Measurement, *, sweep: bool) -> Sequence[str]:
    if "pair" in found.labels:
        return str(found.labels["pair"]).split()
    if found.node or not sweep:
        return (found.node or file.name,)
    return ()


def slow_parts(context: Context) -> tuple[SlowPart, ...]:
    """For each node and test, its slowest part. The slowest of all come first."""
    found = []
    for metric in _METRICS:
        for test in compare_with_peers(context, metric):
            slow: dict[str, list[Compared]] = defaultdict(list)
            for each in sorted(test, key=lambda each: each.share):
                if each.share < STRAGGLES_BELOW:
                    slow[each.node].append(each)
            found += [_slow_part(metric, parts, len(test)) for parts in slow.values()]
    return tuple(sorted(found, key=lambda each: (each.percent, each.node)))


def _slow_part(metric: str, parts: Sequence[Compared], peers: int) -> SlowPart:
    worst, names = parts[0], sorted(str(each.part) for each in parts)
    if worst.part is None:
        part = msg("straggler.node", "whole node")
    elif metric == _RDMA:
        part = msg("straggler.adapters", "adapter {names}", names=names)
    else:
        part = msg("straggler.gpus", "GPU {names}", names=names)
    return SlowPart(
        node=worst.node,
        part=part,
        test=worst.test,
        measured=worst.measured,
        usual=worst.measured / worst.share,
        unit=unit_of(metric),
        peers=peers,
        source=worst.source,
    )
