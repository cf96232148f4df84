"""Rules over measured figures, against fixed marks or a reference for the hardware."""

from collections.abc import Hashable, Iterable
from math import isfinite
from typing import NamedTuple

from clustervet.i18n.messages import Message, msg
from ratings.readers.metrics import describe
from ratings.records import EvidenceFile, Measurement, Outcome
from ratings.scoring.expected import reference_figure
from ratings.scoring.method import Criterion, FigureRule, RelativeRule, ThresholdRule
from ratings.scoring.samples import Context, Graded, Sample, against_marks, run_of
from ratings.scoring.scorecard import Benchmark, Status
from ratings.scoring.storage_tiers import is_shared

_METHOD_MARK = msg("threshold.mark", "The rating method's own mark.")
_SPOILT = msg("threshold.spoilt", "The run failed or was marked invalid, so it cannot pass.")
_WHICH_STORAGE = msg(
    "threshold.which_storage",
    "The result does not say whether its storage is shared or local. Give its storage tier, such "
    "as “shared” or “hot, shared”.",
)
_STORAGE_SECONDS = 5
_NUMBERS = (int, float)
_TOO_SHORT = msg(
    "threshold.too_short",
    "A run of under {seconds} seconds measures a cache, so it is not graded.",
    seconds=_STORAGE_SECONDS,
)
_CROWDED = msg("threshold.crowded", "The mark is for one node alone, and here all ran at once.")
_NO_SCALE = msg("threshold.no_scale", "The result does not say how many nodes took part.")


class _Marks(NamedTuple):
    #: None where the hardware has no reference, and `note` then says why.
    met: float | None
    partly_met: float
    higher_is_better: bool
    note: Message


class _Figure(NamedTuple):
    value: float
    file: EvidenceFile
    found: Measurement
    #: The nodes that it was divided by or ran on, or 0.
    nodes: int


def grade_figures(
    criterion: Criterion, rule: ThresholdRule | RelativeRule, context: Context
) -> Graded:
    required = {rule.metric: describe(rule.metric)}
    if not context.results(rule.metric):
        return Graded((), required)
    marks = _marks(rule, context)
    spoilt = {
        run_of(file, found)
        for file, found in context.results(rule.run_metric or "")
        if found.outcome in (Outcome.FAILED, Outcome.WARNING)
    }
    figures = _picked(rule, marks.higher_is_better, context)
    samples = [_sample(criterion, rule, marks, each, spoilt, context) for each in figures]
    return Graded(samples, required)


def _marks(rule: ThresholdRule | RelativeRule, context: Context) -> _Marks:
    if isinstance(rule, ThresholdRule):
        return _Marks(rule.met, rule.partly_met, rule.met >= rule.partly_met, _METHOD_MARK)
    whole, why = reference_figure(context.method.expected, context.evidence.cluster, rule.reference)
    if whole is None:
        return _Marks(None, 0, True, why)
    note = msg(
        "threshold.relative",
        "The mark is {percent:g}% of {whole:,.0f} {unit}. {why}",
        percent=rule.met_percent,
        whole=whole,
        unit=rule.unit,
        why=why,
    )
    return _Marks(whole * rule.met_percent / 100, whole * rule.partly_met_percent / 100, True, note)


def _picked(rule: FigureRule, higher_is_better: bool, context: Context) -> Iterable[_Figure]:
    sign = 1 if higher_is_better == (rule.pick == "best") else -1
    picked: dict[Hashable, _Figure] = {}
    sifts = rule.shared_storage or rule.labels or rule.labels_at_least or rule.labels_at_most
    for file, found in context.results(rule.metric):
        if (
            found.value is None
            or not isfinite(found.value)
            or (sifts and not _selected(rule, found))
        ):
            continue
        nodes = context.nodes_loaded(file, found) if rule.min_nodes else _clients(rule, found)
        value = found.value / max(1, nodes) if rule.per_node else found.value
        key = file.key, file.tested_on, found.node, found.labels.get(rule.each)
        if key not in picked or sign * value > sign * picked[key].value:
            picked[key] = _Figure(value, file, found, nodes)
    return picked.values()


def _selected(rule: FigureRule, found: Measurement) -> bool:
    labels = found.labels
    if rule.shared_storage and is_shared(labels.get("storage_tier")) is False:
        return False
    for name, wanted in rule.labels.items():
        if labels.get(name) != wanted:
            return False
    # fio's JSON often omits the block size, and a missing one cannot put a result out of range.
    for name, least in rule.labels_at_least.items():
        if isinstance(value := labels.get(name), _NUMBERS) and value < least:
            return False
    for name, most in rule.labels_at_most.items():
        if isinstance(value := labels.get(name), _NUMBERS) and value > most:
            return False
    return True


def _clients(rule: FigureRule, found: Measurement) -> int:
    if not rule.per_node:
        return found.nodes or 0
    clients = found.labels.get("clients") or found.nodes
    return max(1, int(clients)) if isinstance(clients, int | float) else 1


def _doubt(rule: FigureRule, figure: _Figure, spoilt: set[Hashable]) -> Message | None:
    """Why a figure that looks good cannot pass."""
    if spoilt and run_of(figure.file, figure.found) in spoilt:
        return _SPOILT
    if rule.min_nodes is None or figure.nodes >= rule.min_nodes:
        return None
    if not figure.nodes:
        return _NO_SCALE
    return msg(
        "threshold.few_nodes",
        "A test on fewer than {nodes} nodes cannot pass.",
        nodes=rule.min_nodes,
    )


def _sample(
    criterion: Criterion,
    rule: FigureRule,
    marks: _Marks,
    figure: _Figure,
    spoilt: set[Hashable],
    context: Context,
) -> Sample:
    value, file, found, nodes = figure
    if rule.shared_storage == "stated" and not is_shared(found.labels.get("storage_tier")):
        marks = marks._replace(met=None, note=_WHICH_STORAGE)
    seconds = found.labels.get("seconds")
    if rule.shared_storage and isinstance(seconds, int | float) and seconds < _STORAGE_SECONDS:
        marks = marks._replace(met=None, note=_TOO_SHORT)
    if crowded := "load" in found.labels:
        marks = marks._replace(met=None, note=_CROWDED)
    status, reason, note, mark = Status.UNKNOWN, marks.note, marks.note, marks.met
    if mark is not None:
        status = against_marks(
            value, mark, marks.partly_met, higher_is_better=marks.higher_is_better
        )
        reason = _measured(rule, value, mark)
        if status is not Status.NOT_MET and (doubt := _doubt(rule, figure, spoilt)):
            status, reason, note, mark = Status.UNKNOWN, doubt, doubt, None
    title = criterion.heading if rule is criterion.rule else describe(rule.metric)
    if tier := found.labels.get("storage_tier"):
        title = msg("threshold.on_tier", "{title} ({tier})", title=title, tier=tier)
    if crowded:
        title = msg("threshold.all_nodes", "{title}, with all nodes at once", title=title)
    row = Benchmark(
        criterion=criterion.id,
        title=title,
        measured=value,
        expected=mark,
        unit=rule.unit,
        higher_is_better=marks.higher_is_better,
        status=status,
        nodes=nodes or None,
        source=file.source(found.line),
        note=note,
    )
    return context.sample(
        file,
        found,
        status,
        reason,
        group=rule.metric,
        subject=found.labels.get(rule.each),
        margin=value if marks.higher_is_better else -value,
        benchmark=row,
    )


def _measured(rule: FigureRule, value: float, mark: float) -> Message:
    def rounded(number: float) -> float:
        return round(number) if number >= 1000 else round(number, 2)

    return msg(
        "threshold.measured",
        "The test measured {value:,.10g} {unit}, against a mark of {mark:,.10g} {unit}.",
        value=rounded(value),
        mark=rounded(mark),
        unit=rule.unit,
    )
