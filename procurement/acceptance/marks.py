"""Holds a tranche's tests against the plan's pass marks, with the rating's own graders."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.progress import track
from procurement.acceptance.snapshot import AcceptanceInputs, BidFigure, MarkResult, Result, Status
from procurement.assessment.acceptance_plan import plan_acceptance
from procurement.assessment.snapshot import PassMark, Snapshot
from ratings.hardware.geometry import gpus_per_node
from ratings.readers.metrics import describe
from ratings.records import ClusterEvidence, EvidenceFile, Measurement
from ratings.scoring import method as rules
from ratings.scoring import scorecard
from ratings.scoring.findings import grade_rule
from ratings.scoring.samples import Context, Sample

#: A figure this much worse than the bid's is pointed out. It does not change the verdict.
_SCATTER_PERCENT = 5
_HEALTH = "dcgm.run"
_MUST_FINISH = ("nccl.run", "training.run")
#: Labels that say how hard a test was, and not what it tested.
_EFFORT = ("ranks", "gpus", "level")
_ORDER = {Status.FAILED: 0, Status.PASSED: 1, Status.UNKNOWN: 2}
_NOT_TESTED = msg("tranche.not_tested", "No test was uploaded for this mark.")
_NO_NODE = msg("tranche.no_node", "The result does not name its node.")


@dataclass(frozen=True)
class Judged:
    mark: MarkResult
    each_node: bool
    #: Failures that are put down to one node, and not to the whole tranche.
    node_failures: tuple[Result, ...]
    rejects: bool


@dataclass
class _Run:
    result: Result
    sample: Sample
    #: What a retest must repeat, on the same node, to take its place.
    check: Hashable
    #: False for a test that can fail the mark but cannot pass it.
    earns: bool


class _Spans(Context):
    """Gives each sample, as its scale, the number of nodes that its run spanned."""

    #: Every node needs a result, so a whole one in a cut-off file stands for its own node alone.
    each_node = False

    def is_cut_off(self, file: EvidenceFile, found: Measurement) -> bool:
        if not super().is_cut_off(file, found):
            return False
        alone = self.each_node and found.node and (found.nodes or 1) == 1
        return not alone or found.node in self.cuts[file.key].nodes

    def sample(
        self, file: EvidenceFile, measurement: Measurement, *args: Any, **kwargs: Any
    ) -> Sample:
        # A file's own count is of all the hosts in it, and says nothing of one host's run.
        span = measurement.nodes or 1 if measurement.node else self.nodes_loaded(file, measurement)
        return replace(super().sample(file, measurement, *args, **kwargs), scale=span)


def judge_marks(inputs: AcceptanceInputs, evidence: ClusterEvidence) -> list[Judged]:
    method = inputs.baseline.inputs.method
    policy = replace(method.incidents, min_nodes=min(method.incidents.min_nodes, inputs.nodes))
    context = _Spans(evidence, replace(method, incidents=policy), inputs.as_of)
    marks = list(_at_scale(inputs.baseline, inputs.nodes))
    titles = Counter(str(mark.title) for mark in marks)
    marks = [replace(m, title=describe(m.metric)) if titles[str(m.title)] > 1 else m for m in marks]
    return [_judge(mark, context, inputs) for mark in track(marks, "Judging the pass marks")]


def _at_scale(baseline: Snapshot, nodes: int) -> Iterator[PassMark]:
    """What a fabric should deliver depends on how many nodes it joins."""
    inputs, plan = baseline.inputs, baseline.acceptance
    scaled = {}
    if nodes != plan.nodes:
        need = replace(inputs.tender.need, gpus=nodes * gpus_per_node(inputs.bid.cluster))
        smaller = plan_acceptance(replace(inputs, tender=replace(inputs.tender, need=need)))
        scaled = {mark.key: mark for mark in smaller.marks}
    for mark in plan.marks:
        if not mark.key.startswith("fabric."):
            yield mark
        elif nodes > 1:
            yield scaled.get(mark.key, mark)


def _criterion(mark: PassMark, method: rules.Method) -> rules.Criterion:
    def sets_mark(criterion: rules.Criterion) -> bool:
        match rule := criterion.rule:
            case rules.BandwidthRule():
                alone = mark.key.startswith("node.") == (rule.min_nodes == 1)
                return alone and mark.labels.get("collective") in rule.collectives
            case rules.OutcomesRule():
                planned = criterion.veto or criterion.stage is scorecard.Stage.PERFORMANCE
                return bool(planned) and mark.key in rule.metrics
        return criterion.id == mark.key

    return next(filter(sets_mark, method.criteria))


_PROVIDERS_PASS = msg(
    "tranche.providers_pass", "The provider supplied this pass. Run the test yourself to count it."
)


def _fitted(rule: rules.Rule, mark: PassMark, nodes: int, *, own: bool) -> rules.Rule:
    """The method's rule, narrowed to one mark and to the tranche's size."""
    match rule:
        case rules.BandwidthRule():
            least = 1 if rule.min_nodes == 1 else nodes
            return replace(
                rule,
                collectives=(str(mark.labels["collective"]),),
                min_nodes=least,
                every_collective=False,
            )
        case rules.BurnInRule():
            return replace(rule, min_nodes=1)
        case rules.OutcomesRule() if own:
            same = {other: check for other, check in rule.stand_ins.items() if check == mark.metric}
            return replace(rule, metrics=(mark.metric,), if_applicable=(), stand_ins=same)
        case rules.ThresholdRule() | rules.RelativeRule() if rule.min_nodes:
            return replace(rule, min_nodes=min(rule.min_nodes, nodes))
        case rules.ResponseRule() if own and mark.threshold is not None:
            return replace(rule, met_minutes=mark.threshold)
    return rule


def _runs(
    mark: PassMark, criterion: rules.Criterion, context: Context, nodes: int
) -> Iterator[_Run]:
    theirs = context.evidence.providers_files
    for rule in criterion.rules:
        own = rule is criterion.rule
        graded = grade_rule(criterion, _fitted(rule, mark, nodes, own=own), context)
        earns = rule not in criterion.counter_checks and len(graded.required) <= 1
        for sample in graded.samples:
            if sample.status is scorecard.Status.NOT_APPLICABLE or not isinstance(
                sample.subject, tuple
            ):
                # The second kind is a log of real faults, which is no test of the response.
                continue
            node, detail = sample.subject
            if isinstance(rule, rules.BandwidthRule):
                detail = None
            elif isinstance(rule, rules.OutcomesRule):
                detail = tuple(label for label in detail[0] if label[0] not in _EFFORT)
            elif isinstance(rule, rules.ResponseRule):
                # It tests the provider, so the same fault on any node is a retest.
                node = ""
            threshold = mark.threshold if own else None
            if isinstance(rule, rules.BandwidthRule) and sample.scale not in (1, nodes):
                threshold = None
            result = _result(sample, rule, node if sample.scale <= 1 else "", threshold)
            if result.status is Status.PASSED and {s.file_key for s in sample.sources} & theirs:
                result = replace(result, status=Status.UNKNOWN, reason=_PROVIDERS_PASS)
            yield _Run(result, sample, (sample.group, detail), earns)


def _result(sample: Sample, rule: rules.Rule, node: str, threshold: float | None) -> Result:
    status = {scorecard.Status.MET: Status.PASSED, scorecard.Status.UNKNOWN: Status.UNKNOWN}.get(
        sample.status, Status.FAILED
    )
    row, reason = sample.benchmark, sample.reason
    measured, unit = (row.measured, row.unit) if row else (None, "")
    if isinstance(rule, rules.BurnInRule) and status is Status.PASSED:
        measured, unit = sample.margin, "h"
    if row and row.higher_is_better and threshold is not None and status is Status.FAILED:
        # The contract's mark is the method's, rounded down.
        status = Status.PASSED if row.measured >= threshold else status
        reason = msg(
            "tranche.below_mark",
            "The test measured {value:,.10g} {unit}, and the mark is {mark:,.10g} {unit}.",
            value=int(row.measured * 100) / 100,
            mark=threshold,
            unit=row.unit,
        )
    return Result(
        status=status,
        node=node,
        nodes=sample.scale or None,
        measured=measured,
        unit=unit,
        reason=None if status is Status.PASSED else reason,
        warning=isinstance(rule, rules.OutcomesRule)
        and sample.status is scorecard.Status.PARTLY_MET,
        tested_on=sample.dated,
        tested_on_assumed=sample.date_assumed,
        source=sample.sources[0] if sample.sources else None,
        replaced=False,
    )


def _judge(mark: PassMark, context: _Spans, inputs: AcceptanceInputs) -> Judged:
    nodes, criterion = inputs.nodes, _criterion(mark, context.method)
    network = mark.metric.startswith("network_burn_in.") or mark.key.startswith("fabric.")
    each_node = not network and (mark.nodes is not None or mark.metric == _HEALTH)
    context.each_node = each_node
    runs = list(_runs(mark, criterion, context, nodes))
    if each_node or network:
        # Only a burn-in loads every node so that each one's fault would show.
        together = network or isinstance(criterion.rule, rules.BurnInRule)
        for run in runs:
            _demand_scale(run, nodes, by_node=each_node, together=together)
    _retire(runs, nodes, each_node=each_node)
    runs = [run for run in runs if run.earns or run.result.status is Status.FAILED]
    runs.sort(key=lambda run: _worst_first(run, mark))
    standing = [run.result for run in runs if not run.result.replaced]
    failures = [each for each in standing if each.status is Status.FAILED]
    passes = [each for each in standing if each.status is Status.PASSED]
    passed = None
    if each_node:
        clean = {each.node for each in passes} - {each.node for each in failures}
        unclean = {each.node for each in failures} - {""}
        passed = max(0, nodes - len(unclean)) if "" in clean else min(nodes, len(clean))

    status, reason = Status.PASSED, None
    if failures:
        status, reason = Status.FAILED, failures[0].reason
    elif not passes:
        status, reason = Status.UNKNOWN, standing[0].reason if standing else _NOT_TESTED
    elif passed is not None and passed < nodes:
        status = Status.UNKNOWN
        reason = msg(
            "tranche.some_nodes",
            "Only {passed:,} of the {nodes:,} nodes passed it; the others have no result.",
            passed=passed,
            nodes=nodes,
        )
    essential = bool(each_node or network or criterion.veto or mark.metric in _MUST_FINISH)
    grave = [each for each in failures if essential and not each.warning]
    local = [each for each in grave if each.node and not (criterion.veto or network)]
    first = next((run for run in runs if not run.result.replaced), None)
    decided = first if first and first.result.status is not Status.UNKNOWN else None
    result = MarkResult(
        key=mark.key,
        title=mark.title,
        requirement=mark.requirement,
        essential=essential,
        status=status,
        reason=reason,
        nodes_passed=passed,
        deciding=first.result if first else None,
        results=tuple(run.result for run in runs),
        bid=_bid_figure(decided.sample.benchmark, inputs.baseline) if decided else None,
    )
    return Judged(result, each_node, tuple(local), rejects=len(grave) > len(local))


def _worst_first(run: _Run, mark: PassMark) -> tuple[object, ...]:
    result = run.result
    other_tool = not str(run.sample.group).startswith(mark.metric)
    return _ORDER[result.status], result.warning, other_tool, run.sample.margin, result.node


def _demand_scale(run: _Run, nodes: int, *, by_node: bool, together: bool) -> None:
    result = run.result
    whole = nodes == 1 or (together and (result.nodes or 0) >= nodes)
    if result.status is not Status.PASSED or whole or (by_node and result.node):
        return
    reason: Message = _NO_NODE
    if together and (not by_node or (result.nodes or 0) > 1):
        reason = msg(
            "tranche.small_run",
            "The run must span all {needed:,} nodes (nodes that took part: {nodes}).",
            needed=nodes,
            nodes=result.nodes,
        )
    run.result = replace(result, status=Status.UNKNOWN, reason=reason)


def _retire(runs: list[_Run], nodes: int, *, each_node: bool) -> None:
    """Marks what a later day's test, of no fewer nodes, has replaced."""
    decided: defaultdict[Hashable, dict[Hashable, Result]] = defaultdict(dict)
    for run in runs:
        if run.result.status is not Status.UNKNOWN:
            decided[run.check, run.result.node][_as_retest(run.result)] = run.result
    for run in runs:
        old = run.result
        retests = list(decided[run.check, old.node].values())
        if old.node and nodes > 1:
            across = decided[run.check, ""].values()
            retests = retests + [each for each in across if (each.nodes or 0) >= nodes]
        floor = min(old.nodes or 0, nodes)
        if any(_is_later(new, old) and (new.nodes or nodes) >= floor for new in retests):
            run.result = replace(old, replaced=True)
    if each_node:
        _retire_swapped(runs, nodes)


def _as_retest(result: Result) -> Hashable:
    """All that decides what a result replaces. Thousands of a fleet's results agree in it."""
    return result.tested_on, result.tested_on_assumed, result.status, result.nodes


def _is_later(new: Result, old: Result) -> bool:
    """A pass with no date of its own cannot show that it came after a dated failure."""
    unproven = new.status is Status.PASSED and new.tested_on_assumed
    dated_failure = old.status is Status.FAILED and not old.tested_on_assumed
    return new.tested_on > old.tested_on and not (unproven and dated_failure)


def _retire_swapped(runs: list[_Run], nodes: int) -> None:
    """A failed node is gone once a newcomer has brought the passing nodes up to strength."""
    named = [run for run in runs if run.result.node]
    standing = [run for run in named if not run.result.replaced]
    failed = {run.result.node for run in standing if run.result.status is Status.FAILED}
    sound = {r.result.node for r in standing if r.earns and r.result.status is Status.PASSED}
    if not failed or len(sound - failed) < nodes:
        return
    first_seen = {
        run.result.node: run.result
        for run in sorted(named, key=lambda run: run.result.tested_on, reverse=True)
    }
    newcomers = {_as_retest(first_seen[node]): first_seen[node] for node in sound - failed}.values()
    for run in standing:
        if run.result.node in failed and any(_is_later(new, run.result) for new in newcomers):
            run.result = replace(run.result, replaced=True)


def _bid_figure(row: scorecard.Benchmark | None, baseline: Snapshot) -> BidFigure | None:
    """The bid's worst figure at the largest scale that it tested."""
    if row is None:
        return None
    sign = 1 if row.higher_is_better else -1
    alike = [
        each
        for each in baseline.rating.benchmarks
        if (each.criterion, str(each.title), each.unit) == (row.criterion, str(row.title), row.unit)
    ]
    if not alike:
        return None
    bid = min(alike, key=lambda each: (-(each.nodes or 0), sign * each.measured))
    change = 100 * (row.measured / bid.measured - 1) if bid.measured else None
    return BidFigure(
        measured=bid.measured,
        nodes=bid.nodes,
        source=bid.source,
        change_percent=change,
        worse=change is not None and sign * change < -_SCATTER_PERCENT,
    )
