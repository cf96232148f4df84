"""The tests that the delivered cluster must pass, with marks taken from the rating method."""

from collections.abc import Iterator
from math import floor

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import AcceptancePlan, PassMark, RunStep
from ratings.hardware.geometry import cluster_form, geometry_of
from ratings.hardware.gpus import gpu_vendor
from ratings.readers.metrics import unit_of
from ratings.records import ClusterSpec
from ratings.scoring.expected import expected_busbw, reference_figure
from ratings.scoring.method import (
    BandwidthRule,
    BurnInRule,
    Criterion,
    OutcomesRule,
    RelativeRule,
    ResponseRule,
    ThresholdRule,
)
from ratings.scoring.scorecard import Stage

_BY_METHOD = msg("acceptance.by_method", "The rating method's mark.")
_COLLECTIVES = {
    "all_reduce": msg("acceptance.all_reduce", "All-reduce"),
    "all_gather": msg("acceptance.all_gather", "All-gather"),
    "reduce_scatter": msg("acceptance.reduce_scatter", "Reduce-scatter"),
    "alltoall": msg("acceptance.alltoall", "All-to-all"),
}

_CHAINED_RUN = (
    RunStep(
        key="training",
        title=msg("run.training", "Train a communication-heavy model on every GPU for 8 hours"),
        passes_when=msg(
            "run.training.passes",
            "No node drops out, no hardware Xid is logged, and the last hour's step time is "
            "within 5% of the first hour's.",
        ),
    ),
    RunStep(
        key="checkpoint",
        title=msg("run.checkpoint", "Save a checkpoint to shared storage and restore it"),
        passes_when=msg(
            "run.checkpoint.passes", "Checksums agree, and training goes on from the saved step."
        ),
    ),
    RunStep(
        key="inference",
        title=msg("run.inference", "Serve the restored model across several nodes"),
        passes_when=msg("run.inference.passes", "Every request is answered during an hour's load."),
    ),
    RunStep(
        key="fault",
        title=msg("run.fault", "Train again, and inject a fault on one node"),
        passes_when=msg(
            "run.fault.passes",
            "With no ticket from the buyer, the node is fenced and the job resumes within the "
            "pass marks.",
        ),
    ),
)
_GROUND_RULES = (
    msg(
        "acceptance.fresh",
        "Each tranche is tested as delivered, on all of its nodes. Evidence from the bid does not "
        "count.",
    ),
    msg(
        "acceptance.permission",
        "Tests stay inside the rented resources. Faults are injected only with the provider's "
        "written permission.",
    ),
    msg("acceptance.worst", "The worst result counts, and a test that hangs has failed."),
)


def plan_acceptance(inputs: BidInputs) -> AcceptancePlan:
    cluster, gpus = inputs.bid.cluster, inputs.commitment.gpus
    nodes = geometry_of(cluster).nodes_for(gpus)
    marks = [
        mark
        for criterion in sorted(
            inputs.method.criteria, key=lambda each: not isinstance(each.rule, BurnInRule)
        )
        if _applies(criterion, cluster)
        for mark in _marks(inputs, criterion, nodes)
    ]
    gaps = []
    if not any(mark.key.startswith("fabric.") for mark in marks):
        gaps.append(
            msg(
                "acceptance.no_bandwidth",
                "No mark could be set for bandwidth between nodes. Get the GPU variant and the "
                "network speed per GPU, and agree one before signing.",
            )
        )
    return AcceptancePlan(
        gpus=gpus,
        nodes=nodes,
        marks=tuple(marks),
        chained_run=_CHAINED_RUN,
        ground_rules=(*(gaps if nodes > 1 else ()), *_GROUND_RULES),
    )


def _applies(criterion: Criterion, cluster: ClusterSpec) -> bool:
    limits = criterion.applies
    facts = (
        (limits.form, cluster_form(cluster) or "hgx"),
        (limits.scheduler, cluster.scheduler),
        (limits.fabric, cluster.fabric),
        (limits.vendor, gpu_vendor(cluster.gpu_model or "")),
    )
    return all(not allowed or fact is None or fact in allowed for allowed, fact in facts)


def _marks(inputs: BidInputs, criterion: Criterion, nodes: int) -> Iterator[PassMark]:
    rule, title = criterion.rule, criterion.heading
    if isinstance(rule, BandwidthRule):
        yield from _bandwidth(inputs, rule, nodes)
    elif isinstance(rule, ResponseRule):
        yield _response(inputs, criterion.id, title, rule)
    elif isinstance(rule, BurnInRule):
        yield _burn_in(criterion.id, title, rule, nodes)
    elif isinstance(rule, ThresholdRule) and criterion.stage is Stage.PERFORMANCE:
        yield _threshold(criterion.id, title, rule)
    elif isinstance(rule, RelativeRule):
        yield from _relative(inputs, criterion.id, title, rule)
    elif isinstance(rule, OutcomesRule) and (
        criterion.veto or criterion.stage is Stage.PERFORMANCE
    ):
        for metric in rule.metrics:
            yield PassMark(
                key=metric,
                title=title,
                metric=metric,
                comparison="passes",
                labels_at_least=rule.labels_at_least,
                requirement=msg("acceptance.passes", "Passes every time"),
                basis=Basis.ASSUMED,
                reason=_BY_METHOD,
            )


def _bandwidth(inputs: BidInputs, rule: BandwidthRule, all_nodes: int) -> Iterator[PassMark]:
    alone = rule.min_nodes == 1
    if all_nodes == 1 and not alone:
        return
    nodes = 1 if alone else all_nodes
    for collective in rule.collectives:
        expected = expected_busbw(inputs.method.expected, inputs.bid.cluster, collective, nodes)
        if expected.gb_per_s is None:
            continue
        mark = floor(expected.gb_per_s * rule.met_percent / 100)
        name = _COLLECTIVES.get(collective, collective)
        yield PassMark(
            key=f"{'node' if alone else 'fabric'}.{collective}",
            title=msg("acceptance.each_node", "{collective} inside each node", collective=name)
            if alone
            else msg("acceptance.all_nodes", "{collective} across all nodes", collective=name),
            metric=rule.metric,
            comparison="at_least",
            threshold=float(mark),
            labels={"collective": collective},
            labels_at_least={"message_bytes": float(rule.min_message_bytes)},
            nodes=nodes,
            requirement=msg(
                "acceptance.bandwidth",
                "At least {mark:,} GB/s",
                mark=mark,
            ),
            basis=Basis.ASSUMED,
            reason=msg(
                "acceptance.bandwidth.reason",
                "{percent:g}% of the expected {expected:,.0f} GB/s, with messages of "
                "{gigabytes:.3g} GB or more.",
                gigabytes=rule.min_message_bytes / 1e9,
                percent=rule.met_percent,
                expected=expected.gb_per_s,
            ),
        )


def _burn_in(key: str, title: Message, rule: BurnInRule, nodes: int) -> PassMark:
    return PassMark(
        key=key,
        title=title,
        metric=rule.metric,
        comparison="at_least",
        threshold=float(rule.hours * (3600 if unit_of(rule.metric) == "s" else 1)),
        nodes=nodes,
        requirement=msg(
            "acceptance.burn_in", "{hours:g} h on every node, with no fault", hours=rule.hours
        ),
        basis=Basis.ASSUMED,
        reason=msg("acceptance.burn_in.reason", "All nodes run under full load at the same time."),
    )


def _relative(
    inputs: BidInputs, key: str, title: Message, rule: RelativeRule
) -> Iterator[PassMark]:
    whole, _why = reference_figure(inputs.method.expected, inputs.bid.cluster, rule.reference)
    if whole is None:
        return
    mark = floor(whole * rule.met_percent / 100)
    yield PassMark(
        key=key,
        title=title,
        metric=rule.metric,
        comparison="at_least",
        threshold=float(mark),
        labels=dict(rule.labels),
        labels_at_least=rule.labels_at_least,
        labels_at_most=rule.labels_at_most,
        per_node=rule.per_node,
        requirement=msg(
            "acceptance.at_least", "At least {mark:,g} {unit}", mark=mark, unit=rule.unit
        ),
        basis=Basis.ASSUMED,
        reason=msg(
            "acceptance.relative",
            "{percent:g}% of this hardware's reference figure of {whole:,.0f} {unit}.",
            percent=rule.met_percent,
            whole=whole,
            unit=rule.unit,
        ),
    )


def _threshold(key: str, title: Message, rule: ThresholdRule) -> PassMark:
    at_least = rule.met >= rule.partly_met
    each = msg("acceptance.per_node", "It applies to each node that takes part.")
    requirement = (
        msg("acceptance.at_least", "At least {mark:,g} {unit}", mark=rule.met, unit=rule.unit)
        if at_least
        else msg("acceptance.at_most", "At most {mark:,g} {unit}", mark=rule.met, unit=rule.unit)
    )
    return PassMark(
        key=key,
        title=title,
        metric=rule.metric,
        comparison="at_least" if at_least else "at_most",
        threshold=rule.met,
        labels=dict(rule.labels),
        labels_at_least=rule.labels_at_least,
        labels_at_most=rule.labels_at_most,
        per_node=rule.per_node,
        requirement=requirement,
        basis=Basis.ASSUMED,
        reason=each if rule.per_node else _BY_METHOD,
    )


def _response(inputs: BidInputs, key: str, title: Message, rule: ResponseRule) -> PassMark:
    """A bid is held to its own promise where that is stricter than the method."""
    sla = inputs.bid.sla
    replacement = None if sla.replacement_hours is None else sla.replacement_hours * 60
    promised = {"detected": sla.detection_minutes, "recovered": replacement}.get(rule.until)
    minutes, basis, reason = rule.met_minutes, Basis.ASSUMED, _BY_METHOD
    if promised is not None and promised <= minutes:
        minutes, basis = promised, Basis.CLAIMED
        reason = msg("acceptance.promised", "The bid's own promise.")
    elif promised is not None and promised >= 120:
        reason = msg(
            "acceptance.stricter_hours",
            "The bid promises only {hours:,g} h.",
            hours=round(promised / 60, 1),
        )
    elif promised is not None:
        reason = msg(
            "acceptance.stricter",
            "The bid promises only {minutes:,g} min.",
            minutes=promised,
        )
    return PassMark(
        key=key,
        title=title,
        metric=f"incident.{rule.until}_minutes",
        comparison="at_most",
        threshold=float(minutes),
        requirement=msg(
            "acceptance.within", "Within {minutes:,g} min of the fault", minutes=minutes
        ),
        basis=basis,
        reason=reason,
    )
