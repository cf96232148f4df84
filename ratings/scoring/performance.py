"""Collective bandwidth against what the hardware should reach."""

from collections.abc import Hashable, Iterator

from clustervet.i18n.messages import Message, msg, verbatim
from ratings.hardware.geometry import geometry_of, gpus_per_node
from ratings.records import ClusterSpec, EvidenceFile, Measurement, Outcome
from ratings.scoring.expected import Expectation, expected_busbw
from ratings.scoring.method import BandwidthRule, Criterion
from ratings.scoring.samples import Context, Graded, Sample, against_marks
from ratings.scoring.scorecard import Benchmark, Status

_COLLECTIVES = {
    "all_reduce": msg("collective.all_reduce", "All-reduce"),
    "all_gather": msg("collective.all_gather", "All-gather"),
    "reduce_scatter": msg("collective.reduce_scatter", "Reduce-scatter"),
    "alltoall": msg("collective.alltoall", "All-to-all"),
    "broadcast": msg("collective.broadcast", "Broadcast"),
    "reduce": msg("collective.reduce", "Reduce"),
    "sendrecv": msg("collective.sendrecv", "Send and receive"),
    "unknown": msg("collective.unknown", "Unnamed collective"),
}
_SMALL_MESSAGES = msg("bandwidth.small", "The run stopped short of the large messages that count.")
_NO_SCALE = msg("bandwidth.no_scale", "The log does not say how many nodes took part.")
_PART_NODES = msg("bandwidth.part_nodes", "The run did not use every GPU of its nodes.")
_ONE_RACK = msg(
    "bandwidth.one_rack",
    "So few trays fit in one rack, so the run says nothing of the fabric. Run it on two racks.",
)
_NOT_GRADED = msg("bandwidth.not_graded", "The method does not grade this test.")


def grade_bandwidth(criterion: Criterion, rule: BandwidthRule, context: Context) -> Graded:
    failed = {
        _run_key(file, found): (file, found)
        for file, found in context.results(rule.run_metric)
        if found.outcome is Outcome.FAILED and _covers(rule, file, found)
    }
    samples = [
        _graded_run(criterion, rule, file, found, context)
        for file, found in context.largest_messages(rule.metric)
        if _covers(rule, file, found) and _run_key(file, found) not in failed
    ]
    for file, found in failed.values():
        if nodes := found.nodes or file.nodes:
            reason = msg(
                "bandwidth.failed",
                "{collective} hung, crashed or gave wrong values (nodes: {nodes:,}).",
                collective=_collective(found),
                nodes=nodes,
            )
            group, gpus = str(found.labels["collective"]), context.gpus_loaded(file, found)
            samples.append(
                context.sample(
                    file, found, Status.NOT_MET, reason, group=group, subject=nodes, scale=gpus
                )
            )
    return Graded(samples, _required(rule, context))


def _required(rule: BandwidthRule, context: Context) -> dict[str, Message]:
    cluster = context.evidence.cluster
    nodes = max(rule.min_nodes, geometry_of(cluster).domain_nodes + 1)
    return {
        name: collective_label(name)
        for name in (rule.collectives if rule.every_collective else ())
        if expected_busbw(context.method.expected, cluster, name, nodes).gb_per_s
    }


def _within_a_rack(nodes: int, measured: float, cluster: ClusterSpec) -> bool:
    """So few trays may never touch the fabric. Only a run slower than the fabric alone tells."""
    rack = geometry_of(cluster).domain_nodes
    if not 1 < nodes <= rack or (cluster.nodes or rack + 1) <= rack:
        return False
    return measured >= (cluster.fabric_gbit_per_gpu or 0) / 8 * gpus_per_node(cluster) / 2


def ungraded_bandwidth(context: Context) -> Iterator[Benchmark]:
    """Runs of collectives that no criterion names, so that none vanishes from a report."""
    rules = [each.rule for each in context.method.criteria if isinstance(each.rule, BandwidthRule)]
    for metric in dict.fromkeys(rule.metric for rule in rules):
        for file, found in context.largest_messages(metric):
            if not any(_covers(rule, file, found) for rule in rules):
                yield _row("", file, found, Status.UNKNOWN, Expectation(None, _NOT_GRADED))


def _covers(rule: BandwidthRule, file: EvidenceFile, found: Measurement) -> bool:
    single_node = (found.nodes or file.nodes) == 1
    named = found.labels.get("collective") in rule.collectives
    return named and single_node == (rule.min_nodes == 1)


def _run_key(file: EvidenceFile, found: Measurement) -> Hashable:
    return file.key, found.labels.get("run"), found.labels.get("collective")


def _collective(found: Measurement) -> Message:
    return collective_label(str(found.labels.get("collective", "unknown")))


def collective_label(name: str) -> Message:
    return _COLLECTIVES.get(name) or verbatim(name.replace("_", "-").capitalize())


def _expectation(
    rule: BandwidthRule, found: Measurement, nodes: int, context: Context
) -> Expectation:
    cluster = context.evidence.cluster
    size, ranks = found.labels.get("message_bytes"), found.labels.get("ranks")
    if not isinstance(size, int | float) or size < rule.min_message_bytes:
        return Expectation(None, _SMALL_MESSAGES)
    if not nodes:
        return Expectation(None, _NO_SCALE)
    if _within_a_rack(nodes, found.value or 0, cluster):
        return Expectation(None, _ONE_RACK)
    if isinstance(ranks, int | float) and ranks < nodes * gpus_per_node(cluster):
        return Expectation(None, _PART_NODES)
    return expected_busbw(context.method.expected, cluster, str(found.labels["collective"]), nodes)


def _graded_run(
    criterion: Criterion,
    rule: BandwidthRule,
    file: EvidenceFile,
    found: Measurement,
    context: Context,
) -> Sample:
    nodes = found.nodes or file.nodes or 0
    expectation = _expectation(rule, found, nodes, context)
    status, reason, percent = Status.UNKNOWN, expectation.reason, 0.0
    if expectation.gb_per_s:
        percent = 100 * (found.value or 0.0) / expectation.gb_per_s
        status = against_marks(
            percent, rule.met_percent, rule.partly_met_percent, higher_is_better=True
        )
        reason = msg(
            "bandwidth.measured",
            "{collective} reached {measured:,.1f} GB/s, {percent}% of the expected "
            "{expected:,.0f} GB/s (nodes: {nodes:,}).",
            collective=_collective(found),
            measured=found.value,
            percent=int(percent),
            expected=expectation.gb_per_s,
            nodes=nodes,
        )
        if nodes < rule.min_nodes and status is not Status.NOT_MET:
            reason = msg(
                "bandwidth.few_nodes",
                "A run on fewer than {nodes} nodes flatters the network, so it cannot pass.",
                nodes=rule.min_nodes,
            )
            status, expectation = Status.UNKNOWN, Expectation(None, reason)
    return context.sample(
        file,
        found,
        status,
        reason,
        group=str(found.labels["collective"]),
        subject=nodes,
        scale=context.gpus_loaded(file, found),
        margin=percent,
        benchmark=_row(criterion.id, file, found, status, expectation),
    )


def _row(
    criterion: str, file: EvidenceFile, found: Measurement, status: Status, expectation: Expectation
) -> Benchmark:
    return Benchmark(
        criterion=criterion,
        title=_collective(found),
        measured=found.value or 0.0,
        expected=expectation.gb_per_s,
        unit="GB/s",
        status=status,
        nodes=found.nodes or file.nodes,
        source=file.source(found.line),
        note=expectation.reason,
    )
