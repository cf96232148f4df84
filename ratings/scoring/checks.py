"""Rules over an audit's verdicts and the versions that it found."""

import re
from collections.abc import Iterator
from functools import lru_cache
from math import inf

from clustervet.i18n.messages import Message, msg
from ratings.hardware.gpus import gpu_family
from ratings.readers.metrics import describe
from ratings.records import Measurement, Outcome
from ratings.scoring.method import Criterion, MinimumVersions, OutcomesRule, VersionsRule
from ratings.scoring.samples import Context, Graded, Sample
from ratings.scoring.scorecard import Stage, Status

_VERSION = re.compile(r"\s*v?(?:\d:)?(\d{1,9}(?:\.\d{1,9})+)(?:[-~.]?rc\.?(\d{1,9}))?", re.I)
_PARTS = 5
# Looking a member up in its enum is slow, and these are needed for most results.
_PASSED, _MET = Outcome.PASSED, Status.MET
#: Labels that tell one try from the next, and not what was tested.
_OCCASION = frozenset({"run", "tested_on", "steps", "seconds", "uuid"})


def grade_outcomes(criterion: Criterion, rule: OutcomesRule, context: Context) -> Graded:
    required = {metric: describe(metric) for metric in rule.metrics + rule.if_applicable}
    samples: list[Sample] = []
    for metric in (*required, *rule.stand_ins):
        if results := context.results(metric):
            group, passed = rule.stand_ins.get(metric, metric), _passed(metric)
            for file, found in results:
                status = _MET
                if found.outcome is not _PASSED or rule.labels_at_least:
                    status = _status(rule, metric, found)
                reason = passed if status is _MET else _verdict(metric, found, status)
                under_load = "ranks" in found.labels and criterion.stage is Stage.PERFORMANCE
                scale = context.gpus_loaded(file, found) if under_load else 0
                subject = _what_was_tested(*found.labels.items()), scale
                samples.append(
                    context.sample(
                        file, found, status, reason, group=group, subject=subject, scale=scale
                    )
                )
    return Graded(samples, required)


def _status(rule: OutcomesRule, metric: str, found: Measurement) -> Status:
    if found.outcome is Outcome.NOT_APPLICABLE and metric in rule.if_applicable:
        return Status.NOT_APPLICABLE
    statuses: dict[Outcome | None, str] = {
        _PASSED: _MET,
        Outcome.WARNING: rule.warning,
        Outcome.FAILED: rule.failure,
    }
    status = Status(statuses.get(found.outcome, Status.UNKNOWN))
    return Status.UNKNOWN if status is not Status.NOT_MET and _shallow(rule, found) else status


@lru_cache(maxsize=4096)
def _what_was_tested(*labels: tuple[str, object]) -> tuple[tuple[str, object], ...]:
    return tuple(sorted(pair for pair in labels if pair[0] not in _OCCASION))


def _shallow(rule: OutcomesRule, found: Measurement) -> bool:
    return any(
        not isinstance(value := found.labels.get(name), int | float) or value < limit
        for name, limit in rule.labels_at_least.items()
    )


@lru_cache(maxsize=4096)
def _passed(metric: str) -> Message:
    return msg("check.passed", "The check “{check}” passed.", check=describe(metric))


def _verdict(metric: str, found: Measurement, status: Status) -> Message:
    """On a check that did not pass."""
    check = describe(metric)
    if status is Status.NOT_APPLICABLE:
        return msg("check.not_applicable", "The check “{check}” does not apply.", check=check)
    if status is Status.UNKNOWN:
        return msg("check.open", "The test could not settle “{check}”.", check=check)
    if found.node:
        check = msg("check.on_node", "{check}, on {node}", check=check, node=found.node)
    if found.outcome is Outcome.WARNING:
        return msg("check.warned", "The check “{check}” gave a warning.", check=check)
    return msg("check.failed", "The check “{check}” failed.", check=check)


def grade_versions(criterion: Criterion, rule: VersionsRule, context: Context) -> Graded:
    tables = [table for table in context.method.minimum_versions if table.as_of <= context.as_of]
    table = max(tables, key=lambda each: each.as_of, default=None)
    required = {name: describe(f"audit.version.{name}") for name in rule.components}
    samples = [
        sample
        for component, title in required.items()
        for sample in _component(component, title, rule, table, context)
    ]
    return Graded(samples, required)


def _component(
    component: str,
    title: Message,
    rule: VersionsRule,
    table: MinimumVersions | None,
    context: Context,
) -> Iterator[Sample]:
    compared = set()
    for file, found in context.results(f"audit.version.{component}"):
        minimum = rule.at_least or _minimum(component, found.text, table, context)
        ignored = table.ignored_parts.get(component, 0) if table and not rule.at_least else 0
        version, floor = _parsed(found.text, ignored), _parsed(minimum or "")
        if version is None or floor is None:
            continue
        compared.add(file.sha256)
        shown = {"component": title, "version": found.text[:60], "minimum": minimum}
        if version >= floor:
            status = Status.MET
            reason = msg(
                "version.met", "{component} {version} meets the minimum of {minimum}.", **shown
            )
        else:
            status = Status.NOT_MET
            reason = msg(
                "version.below", "{component} {version} is below the minimum of {minimum}.", **shown
            )
        yield context.sample(file, found, status, reason, group=component)

    # The tool's own pass is not trusted, because minimums rise after the file is written.
    metric = f"audit.securityVersions.{component}.status"
    for file, found in context.results(metric):
        if file.sha256 in compared:
            continue
        if found.outcome is Outcome.NOT_APPLICABLE:
            status = Status.NOT_APPLICABLE
        elif found.outcome is Outcome.FAILED and not rule.at_least:
            status = Status.NOT_MET
        else:
            status = Status.UNKNOWN
        reason = _verdict(metric, found, status)
        yield context.sample(file, found, status, reason, group=component)


def _minimum(
    component: str, text: str, table: MinimumVersions | None, context: Context
) -> str | None:
    """None for a branch that the table does not list, unless it is newer than all that it does."""
    if table is None:
        return None
    branches = table.components.get(component, {})
    family = gpu_family(context.evidence.cluster.gpu_model or "") or ""
    if named := branches.get("all") or branches.get(family):
        return named
    version = _parsed(text, table.ignored_parts.get(component, 0))
    numbered = {
        tuple(map(int, branch.split("."))): minimum
        for branch, minimum in branches.items()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)*", branch)
    }
    if version is None or not numbered:
        return None
    for branch, minimum in numbered.items():
        if version[: len(branch)] == branch:
            return minimum
    # A version outside the table's range is judged by the nearest branch.
    if version > max(numbered):
        return numbered[max(numbered)]
    return numbered[min(numbered)] if version < min(numbered) else None


@lru_cache(maxsize=4096)
def _parsed(text: str, ignored: int = 0) -> tuple[float, ...] | None:
    """Numbers to compare in order. A release candidate comes before its release."""
    match = _VERSION.match(text)
    if match is None:
        return None
    numbers = [int(part) for part in match[1].split(".")][ignored:]
    return (*(numbers + [0] * _PARTS)[:_PARTS], int(match[2]) if match[2] else inf)
