"""A criterion's rules, in words."""

from typing import assert_never

from clustervet.i18n.messages import Message, msg, verbatim
from ratings.readers.metrics import describe
from ratings.scoring import method as rules
from ratings.scoring.method import Applies, Criterion, wording
from ratings.scoring.performance import collective_label

_KINDS = {
    "hgx": verbatim("HGX"),
    "nvl72": verbatim("NVL72"),
    "slurm": verbatim("Slurm"),
    "kubernetes": verbatim("Kubernetes"),
    "none": msg("applies.no_scheduler", "no scheduler"),
    "infiniband": verbatim("InfiniBand"),
    "roce": verbatim("RoCE"),
    "efa": verbatim("EFA"),
    "ethernet": verbatim("Ethernet"),
    "nvidia": verbatim("NVIDIA"),
    "amd": verbatim("AMD"),
}
_REFERENCES = {
    "node_gpus": msg("rule.node_gpus", "GPUs of a node"),
    "port_gbit_per_s": msg("reference.port", "line rate"),
    "host_link_gb_per_s": msg("reference.host_link", "PCIe link"),
    "matmul_tflops": msg("reference.matmul", "best matrix multiplication"),
    "matmul_mfu_pct": msg("reference.matmul", "best matrix multiplication"),
}
_RESPONSES = {
    "detected": msg("rule.until.detected", "Time from fault to detection"),
    "classified": msg("rule.until.classified", "Time from fault to diagnosis"),
    "isolated": msg("rule.until.isolated", "Time from fault to isolation"),
    "recovered": msg("rule.until.recovered", "Time from fault to a working node"),
    "resumed": msg("rule.until.resumed", "Time from fault to a running job"),
}
_MISTAKES = {
    "missed": msg("rule.missed", "Faults that the provider missed"),
    "wrong_action": msg("rule.wrong_action", "Wrong interventions"),
}


def applies_text(applies: Applies) -> Message:
    limits = (applies.form, applies.scheduler, applies.fabric, applies.vendor)
    listed = [
        msg("applies.any", "{kinds}", kinds=[_KINDS[kind] for kind in kinds])
        for kinds in limits
        if kinds
    ]
    if not listed:
        return msg("applies.all", "All")
    return msg("applies.limits", "{limits:; }", limits=listed)


def decided_by(criterion: Criterion) -> Message:
    texts = [_text(criterion.rule)] if criterion.rule else []
    texts += (
        msg("rule.alternative", "Alternative: {rule}", rule=_text(rule))
        for rule in criterion.alternatives
    )
    texts += (
        msg("rule.counter_check", "Can only lower it: {rule}", rule=_text(rule))
        for rule in criterion.counter_checks
    )
    if criterion.rule is None:
        texts.insert(0, wording(f"question.{criterion.id}", criterion.question))
    return msg("rule.all", "{texts: }", texts=texts)


def _text(rule: rules.Rule) -> Message:
    match rule:
        case rules.OutcomesRule():
            return _outcomes(rule)
        case rules.VersionsRule():
            return _versions(rule)
        case rules.ThresholdRule():
            return _conditions(rule, _marks(_figure(rule), rule.met, rule.partly_met, rule.unit))
        case rules.RelativeRule():
            share = msg(
                "rule.share",
                "{figure}, as a share of the {reference}",
                figure=_figure(rule),
                reference=_REFERENCES[rule.reference],
            )
            return _conditions(rule, _marks(share, rule.met_percent, rule.partly_met_percent, "%"))
        case rules.BurnInRule():
            return msg(
                "rule.burn_in",
                "{length} of {hours:g} h without a fault (least nodes: {nodes}).",
                length=describe(rule.metric),
                hours=rule.hours,
                nodes=rule.min_nodes,
            )
        case rules.BandwidthRule():
            return msg(
                "rule.bandwidth",
                "{collectives}, with messages of {gigabytes:.3g} GB or more: met at {met:g}% of "
                "the expected bandwidth, partly at {partly:g}% (least nodes: {nodes}).",
                collectives=[collective_label(name) for name in rule.collectives],
                gigabytes=rule.min_message_bytes / 1e9,
                met=rule.met_percent,
                partly=rule.partly_met_percent,
                nodes=rule.min_nodes,
            )
        case rules.ResponseRule():
            return _marks(_RESPONSES[rule.until], rule.met_minutes, rule.partly_met_minutes, "min")
        case rules.MistakesRule():
            return _marks(_MISTAKES[rule.count], rule.met_percent, rule.partly_met_percent, "%")
        case _:
            assert_never(rule)


def _outcomes(rule: rules.OutcomesRule) -> Message:
    checks = [describe(metric) for metric in (*rule.metrics, *rule.if_applicable)]
    text = msg("rule.checks", "Must pass: {checks:; }.", checks=checks)
    if rule.stand_ins:
        others = [describe(metric) for metric in rule.stand_ins]
        text = msg("rule.stand_ins", "{text} Alternative: {others:; }.", text=text, others=others)
    return text


def _versions(rule: rules.VersionsRule) -> Message:
    components = [describe(f"audit.version.{name}") for name in rule.components]
    if rule.at_least:
        return msg(
            "rule.version",
            "{components}: {least} or later.",
            components=components,
            least=rule.at_least,
        )
    return msg("rule.versions", "{components}: the minimum of the day.", components=components)


def _figure(rule: rules.FigureRule) -> Message:
    title = describe(rule.metric)
    return msg("rule.per_node", "{figure}, per node", figure=title) if rule.per_node else title


def _marks(figure: Message, met: float, partly_met: float, unit: str) -> Message:
    return msg(
        "rule.marks",
        "{figure} ({unit}): met at {met:,g}, partly at {partly:,g}.",
        figure=figure,
        unit=unit,
        met=met,
        partly=partly_met,
    )


def _conditions(rule: rules.FigureRule, text: Message) -> Message:
    if (rule.min_nodes or 1) == 1:
        return text
    return msg("rule.nodes", "{text} It needs {nodes} nodes.", text=text, nodes=rule.min_nodes)
