"""The tests that a delivered cluster must pass, at the contract's full scale."""

import math
from collections.abc import Iterator

from clustervet.messages import Message, msg
from clustervet.provenance import Basis
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import AcceptancePlan, PassMark, RunStep
from ratings.hardware import cluster_form, expected_busbw, gpus_per_node
from ratings.metrics import describe
from ratings.scoring.method import BandwidthRule, Criterion, ThresholdRule

_BURN_IN_HOURS = 8
_COLLECTIVES = {
    "all_reduce": msg("acceptance.all_reduce", "All-reduce across every node"),
    "all_gather": msg("acceptance.all_gather", "All-gather across every node"),
    "reduce_scatter": msg("acceptance.reduce_scatter", "Reduce-scatter across every node"),
}
_FROM_METHOD = msg("acceptance.from_method", "The rating method's mark.")
_PROMISED = msg("acceptance.promised", "The bid's own promise.")


def acceptance_plan(inputs: BidInputs) -> AcceptancePlan:
    gpus = inputs.tender.need.gpus
    nodes = math.ceil(gpus / gpus_per_node(inputs.evidence.cluster))
    marks = (*_health(), *_fabric(inputs, nodes), *_storage(inputs), *_response(inputs))
    return AcceptancePlan(
        gpus=gpus, nodes=nodes, marks=marks, chained_run=_CHAINED_RUN, ground_rules=_GROUND_RULES
    )


def _passes(key: str, metric: str, requirement: Message, reason: Message) -> PassMark:
    return PassMark(
        key=key,
        title=describe(metric),
        metric=metric,
        comparison="passes",
        requirement=requirement,
        basis=Basis.ASSUMED,
        reason=reason,
    )


def _health() -> Iterator[PassMark]:
    every_node = msg("acceptance.every_node", "Passes on every node")
    early = msg("acceptance.early_failures", "New servers often fail in their first hours.")
    yield _passes("burn_in", "gpu_burn.run", every_node, early)
    yield PassMark(
        key="burn_in_length",
        title=describe("gpu_burn.duration_s"),
        metric="gpu_burn.duration_s",
        comparison="at_least",
        threshold=_BURN_IN_HOURS * 3600,
        requirement=msg("acceptance.hours", "At least {hours} hours", hours=_BURN_IN_HOURS),
        basis=Basis.ASSUMED,
        reason=_FROM_METHOD,
    )
    yield _passes(
        "collectives_complete",
        "nccl.run",
        msg("acceptance.no_errors", "Finishes with no wrong results"),
        msg("acceptance.hang", "A run that hangs or fails validation is a failure."),
    )


def _fabric(inputs: BidInputs, nodes: int) -> Iterator[PassMark]:
    for criterion in inputs.method.criteria:
        rule = criterion.rule
        if not isinstance(rule, BandwidthRule) or (rule.min_nodes > 1) != (nodes > 1):
            continue
        for collective in (name for name in rule.collectives if name in _COLLECTIVES):
            expected = expected_busbw(
                inputs.method.expected, inputs.evidence.cluster, collective, nodes
            )
            threshold = expected.gb_per_s and math.floor(expected.gb_per_s * rule.met_percent / 100)
            requirement = (
                msg("acceptance.gb_per_s", "At least {mark:,} GB/s", mark=threshold)
                if threshold
                else msg("acceptance.to_agree", "To be agreed once the hardware is stated")
            )
            yield PassMark(
                key=collective,
                title=_COLLECTIVES[collective],
                metric=rule.metric,
                comparison="at_least",
                threshold=threshold and float(threshold),
                labels={"collective": collective},
                min_message_bytes=rule.min_message_bytes,
                requirement=requirement,
                basis=Basis.ASSUMED,
                reason=msg(
                    "acceptance.share",
                    "{percent:g}% of the expected figure. {why}",
                    percent=rule.met_percent,
                    why=expected.reason,
                ),
            )


def _storage(inputs: BidInputs) -> Iterator[PassMark]:
    for name in ("storage-read", "storage-write"):
        criterion: Criterion | None = inputs.method.criterion(name)
        if criterion and isinstance(rule := criterion.rule, ThresholdRule):
            yield PassMark(
                key=name.replace("-", "_"),
                title=describe(rule.metric),
                metric=rule.metric,
                comparison="at_least",
                threshold=rule.met,
                labels=dict(rule.labels),
                requirement=msg(
                    "acceptance.per_node",
                    "At least {mark:,.0f} {unit} from one node",
                    mark=rule.met,
                    unit=rule.unit,
                ),
                basis=Basis.ASSUMED,
                reason=_FROM_METHOD,
            )


def _response(inputs: BidInputs) -> Iterator[PassMark]:
    """These two are measured from the incident record of an injected fault."""
    sla = inputs.bid.sla
    title = msg("acceptance.detection", "Injected fault detected")
    yield from _within(inputs, "detection", "fault-detection", title, sla.detection_minutes)
    if cluster_form(inputs.evidence.cluster) != "nvl72":
        title = msg("acceptance.replacement", "Working node back after an injected fault")
        promised = None if sla.replacement_hours is None else sla.replacement_hours * 60
        yield from _within(inputs, "replacement", "node-replacement", title, promised)


def _within(
    inputs: BidInputs, key: str, criterion: str, title: Message, promised: float | None
) -> Iterator[PassMark]:
    found = inputs.method.criterion(criterion)
    minutes = getattr(found and found.rule, "met_minutes", None) if promised is None else promised
    if minutes is not None:
        yield PassMark(
            key=key,
            title=title,
            metric=f"incident.{key}_min",
            comparison="at_most",
            threshold=float(minutes),
            requirement=msg("acceptance.minutes", "Within {minutes:,g} min", minutes=minutes),
            basis=Basis.ASSUMED if promised is None else Basis.CLAIMED,
            reason=_FROM_METHOD if promised is None else _PROMISED,
        )


_CHAINED_RUN = (
    RunStep(
        key="training",
        title=msg("run.training", "Train with heavy communication, on every node"),
        passes_when=msg("run.training.pass", "It runs for an hour at a steady step time."),
    ),
    RunStep(
        key="checkpoint",
        title=msg("run.checkpoint", "Save a checkpoint, and restore it"),
        passes_when=msg("run.checkpoint.pass", "Training carries on from the same loss."),
    ),
    RunStep(
        key="inference",
        title=msg("run.inference", "Serve that model across several nodes"),
        passes_when=msg("run.inference.pass", "Every request is answered."),
    ),
    RunStep(
        key="resumption",
        title=msg("run.resumption", "Train again, and inject a fault into one node"),
        passes_when=msg(
            "run.resumption.pass",
            "The node is fenced and the job resumes, with no one stepping in.",
        ),
    ),
)
_GROUND_RULES = (
    msg(
        "acceptance.rule.delivered",
        "Only tests on the delivered nodes count. Evidence sent with the bid does not.",
    ),
    msg(
        "acceptance.rule.tranches",
        "Each tranche is tested whole, and its worst node counts. An untested node has not passed.",
    ),
    msg(
        "acceptance.rule.permission",
        "Tests stay inside the rented resources. Faults are injected only with the provider's "
        "written permission.",
    ),
)
