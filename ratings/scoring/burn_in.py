"""Whether enough nodes carried a load for long enough, without a fault."""

from collections.abc import Hashable, Sequence
from datetime import timedelta
from typing import NamedTuple

from clustervet.i18n.messages import Message, msg
from ratings.readers.metrics import describe, unit_of
from ratings.records import EvidenceFile, Measurement, Outcome
from ratings.scoring.method import BurnInRule
from ratings.scoring.samples import Context, Graded, Sample, run_of
from ratings.scoring.scorecard import Status

#: A log's first and last records fall a little inside the time that was asked for.
_LOGGED_SHARE = 0.99
_NO_VERDICT = msg("burn_in.no_verdict", "Nothing says whether the burn-in ended without errors.")
_NO_LENGTH = msg("burn_in.no_length", "Nothing says how long the burn-in ran.")


class _Run(NamedTuple):
    file: EvidenceFile
    found: Measurement
    hours: float
    nodes: int


def grade_burn_in(rule: BurnInRule, context: Context) -> Graded:
    per_hour = 3600 if unit_of(rule.metric) == "s" else 1
    lengths: dict[Hashable, tuple[EvidenceFile, Measurement]] = {}
    for file, found in context.results(rule.metric):
        known = lengths.get(run_of(file, found))
        if known is None or (found.value or 0) < (known[1].value or 0):
            lengths[run_of(file, found)] = file, found
    verdicts = context.results(rule.run_metric)
    samples, clean = [], []

    def add(file: EvidenceFile, found: Measurement, status: Status, reason: Message) -> None:
        samples.append(context.sample(file, found, status, reason, group=rule.metric))

    for file, verdict in verdicts:
        length = lengths.get(run_of(file, verdict))
        if verdict.outcome is Outcome.FAILED:
            add(file, verdict, Status.NOT_MET, _failed(rule, verdict))
        elif verdict.outcome is not Outcome.PASSED:
            add(file, verdict, Status.UNKNOWN, _NO_VERDICT)
        elif length is None:
            add(file, verdict, Status.UNKNOWN, _NO_LENGTH)
        elif (hours := (length[1].value or 0) / per_hour) < rule.hours * _LOGGED_SHARE:
            add(*length, Status.UNKNOWN, _too_short(rule, hours))
        else:
            nodes = max(context.nodes_loaded(*length), verdict.nodes or 0)
            clean.append(_Run(*length, hours, nodes))
    judged = {run_of(*verdict) for verdict in verdicts}
    for run, length in lengths.items():
        if run not in judged:
            add(*length, Status.UNKNOWN, _NO_VERDICT)
    samples += _clean_runs(rule, clean, context)
    return Graded(samples, {rule.metric: describe(rule.metric)})


def _clean_runs(rule: BurnInRule, clean: Sequence[_Run], context: Context) -> list[Sample]:
    """Runs on single nodes add up within a round, if each names its node."""
    reach = timedelta(days=context.method.round_days)
    named = {
        day: len({run.found.node for run in clean if abs(run.file.tested_on - day) <= reach} - {""})
        for day in {run.file.tested_on for run in clean}
    }
    samples = []
    for run in clean:
        nodes = max(run.nodes, named[run.file.tested_on])
        status, reason = Status.MET, _passed(rule, nodes)
        if nodes < rule.min_nodes:
            status, reason = Status.UNKNOWN, _too_small(rule, nodes)
        sample = context.sample(
            run.file, run.found, status, reason, group=rule.metric, margin=run.hours
        )
        samples.append(sample)
    return samples


def _failed(rule: BurnInRule, verdict: Measurement) -> Message:
    check = describe(rule.run_metric)
    if verdict.node:
        check = msg("check.on_node", "{check}, on {node}", check=check, node=verdict.node)
    return msg("check.failed", "The check “{check}” failed.", check=check)


def _too_short(rule: BurnInRule, hours: float) -> Message:
    return msg(
        "burn_in.short",
        "The run lasted {hours:.3g} h, and a burn-in needs {needed:g} h.",
        hours=hours,
        needed=rule.hours,
    )


def _too_small(rule: BurnInRule, nodes: int) -> Message:
    return msg(
        "burn_in.small",
        "A burn-in needs {needed} nodes or more (nodes named or counted: {nodes:,}).",
        needed=rule.min_nodes,
        nodes=nodes,
    )


def _passed(rule: BurnInRule, nodes: int) -> Message:
    return msg(
        "burn_in.passed",
        "The load ran for {hours:g} h or more without a fault (nodes: {nodes:,}).",
        hours=rule.hours,
        nodes=nodes,
    )
