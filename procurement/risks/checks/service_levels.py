"""SLA: the uptime and response times promised, beside those measured and needed."""

from typing import Literal

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Figure
from procurement.risks.case import Case
from procurement.risks.declaration import Question, Rule, TermRule
from procurement.risks.findings import Findings
from procurement.risks.results import ServiceLevel, Severity
from procurement.risks.uptime import Record

_GPU_HOURS = msg("risk.sla.level.gpu_hours", "Uptime by GPU-hours")
_RACK_RULE = msg("risk.sla.level.rack_rule", "Uptime by the rack rule")
_SCHEDULABLE = msg("risk.sla.level.schedulable", "Time for which the main job can run")

LOW_COMMITMENT = Rule(
    "sla.low_commitment",
    "The uptime promise is too low",
    red_flag="The commitment is below both the need and {lowest_commitment_percent:g}%",
    concern="It is below the need, by default {needed_availability_percent:g}%",
    why="The provider can deliver less than the work needs and owe nothing.",
    ask="Raise the commitment to the level needed, measured per node each month.",
)
RECORD_FALLS_SHORT = Rule(
    "sla.record_falls_short",
    "The uptime record falls short",
    concern="A record of {shortest_history_days:g} days or more is below the promise or the need",
    why="The cluster's own history is a better guide to the future than the promise.",
    ask="Ask what caused the downtime and what has changed since, and make a clean month part of "
    "acceptance.",
)
ASK_COMMITMENT = Question(
    "sla.commitment_unknown", "The uptime commitment", "What monthly uptime do you commit to?"
)
ASK_HISTORY = Question(
    "sla.history_unknown",
    "The uptime record",
    "Can you supply this cluster's incident log, with its node count, for a period that we choose?",
)


def check_uptime(case: Case, found: Findings, record: Record | None) -> list[ServiceLevel]:
    sla, rules, tender = case.bid.sla, case.rules.sla, case.tender
    promised = sla.commitment_percent
    wanted = (tender.needed_availability_percent, tender.must_haves.minimum_sla_percent)
    needed = next((p for p in wanted if p is not None), rules.needed_availability_percent)
    found.expect(ASK_COMMITMENT, "sla.commitment_percent", decisive=True)
    if promised is not None and promised < needed:
        fact = msg(
            "risk.sla.low_commitment.fact",
            "The bid promises {promised:g}% uptime, and the work needs {needed:g}%.",
            promised=promised,
            needed=needed,
        )
        grave = promised < rules.lowest_commitment_percent
        severity = Severity.RED_FLAG if grave else Severity.CONCERN
        found.flag(LOW_COMMITMENT, fact, "sla.commitment_percent", severity=severity)
    if record is None or record.days < rules.shortest_history_days:
        found.unknown(ASK_HISTORY)
    elif record.availability.gpu_hours_percent < max(needed, promised or 0):
        fact = msg(
            "risk.sla.record_falls_short.fact",
            "Over {days:,.0f} days the cluster delivered {measured:.2f}% of its GPU-hours, short "
            "of the {target:g}% promised or needed.",
            days=record.days,
            measured=record.availability.gpu_hours_percent,
            target=max(needed, promised or 0),
        )
        found.flag(RECORD_FALLS_SHORT, fact, evidence=record.sources)

    def row(key: str, label: Message, promise: float | None) -> ServiceLevel:
        measured = getattr(record.availability, key) if record else None
        return _level(key, label, "percent", promise, measured, needed)

    by_rack = sla.scope == "rack"
    rows = [row("gpu_hours_percent", _GPU_HOURS, None if by_rack else promised)]
    if case.is_nvl72 or by_rack:
        rows.append(row("rack_rule_percent", _RACK_RULE, promised if by_rack else None))
    return [*rows, row("schedulable_percent", _SCHEDULABLE, None)]


SLOW_DETECTION = Rule(
    "sla.slow_detection",
    "Faults are found too slowly",
    concern="The promise or the record is over {needed_detection_minutes:g} minutes",
    why="A job makes no progress, at full price, until the fault is found.",
    ask="Write the detection time needed into the SLA, with a credit for missing it.",
)
SLOW_REPLACEMENT = Rule(
    "sla.slow_replacement",
    "Failed nodes are replaced too slowly",
    concern="The promise or the record is over {needed_replacement_hours:g} hours, except on NVL72",
    why="The buyer must either leave a large job waiting or pay for spare nodes.",
    ask="Write the replacement time needed into the SLA, with a credit for missing it.",
)
NO_SPARES = TermRule(
    "sla.no_spares",
    "No spare nodes are guaranteed",
    concern="No spares are guaranteed, except on NVL72",
    term="sla.guaranteed_spares",
    bad=(False,),
    fact="The contract does not guarantee a replacement for a failed node.",
    why="A large job then waits days for a repair, unless the buyer pays for spares of its own.",
    ask="Have the provider guarantee a pool of spare nodes at its own cost.",
    question=Question(
        "sla.guaranteed_spares_unknown",
        "Spare nodes",
        "Do you guarantee a replacement from a pool of spare nodes, and how large is the pool?",
    ),
)
THIN_RECORD = Rule(
    "sla.thin_record",
    "Too few faults were timed",
    caution="Detection or repair was timed on under 10 faults",
    why="The cost uses the measured times, and a few faults can be lucky or staged.",
    ask="Get the times of more faults, and write the measured times into the SLA.",
)
ASK_DETECTION = Question(
    "sla.detection_unknown",
    "Time to detect a fault",
    "Within how many minutes do you commit to detect a failed GPU or link?",
)
ASK_REPLACEMENT = Question(
    "sla.replacement_unknown",
    "Time to replace a node",
    "Within how many hours do you commit to have a working node in place of a failed one?",
)


def check_response(case: Case, found: Findings) -> list[ServiceLevel]:
    sla, rules, goodput = case.bid.sla, case.rules.sla, case.cost.goodput
    detection = _level(
        "detection_minutes",
        msg("risk.sla.level.detection", "Time to detect a fault"),
        "minutes",
        sla.detection_minutes,
        _measured(goodput.detect_minutes),
        rules.needed_detection_minutes,
    )
    replacement = _level(
        "replacement_hours",
        msg("risk.sla.level.replacement", "Time until a working node is back"),
        "hours",
        sla.replacement_hours,
        _measured(goodput.repair_hours),
        # An NVL72 tray cannot be replaced from another rack, so no deadline is asked for.
        None if case.is_nvl72 else rules.needed_replacement_hours,
    )
    found.expect(ASK_DETECTION, "sla.detection_minutes")
    _too_slow(found, SLOW_DETECTION, detection, goodput.detect_minutes)
    if not case.is_nvl72:
        found.expect(ASK_REPLACEMENT, "sla.replacement_hours")
        found.check(NO_SPARES)
        _too_slow(found, SLOW_REPLACEMENT, replacement, goodput.repair_hours)
    if goodput.thin_record:
        timed = (*goodput.detect_minutes.sources, *goodput.repair_hours.sources)
        found.flag(THIN_RECORD, goodput.thin_record, evidence=timed)
    return [detection, replacement]


def _too_slow(found: Findings, rule: Rule, level: ServiceLevel, figure: Figure) -> None:
    def shown(value: float) -> Message:
        if level.unit == "minutes":
            return msg("risk.unit.minutes", "{value:,g} min", value=round(value, 1))
        return msg("risk.unit.hours", "{value:,g} h", value=round(value, 1))

    if level.needed is None:
        return
    if level.measured is not None and level.measured > level.needed:
        fact = msg(
            "risk.sla.slow.measured",
            "On the record it took {measured} on average, and the work needs {needed} or less.",
            measured=shown(level.measured),
            needed=shown(level.needed),
        )
        found.flag(rule, fact, evidence=figure.sources)
    elif level.promised is not None and level.promised > level.needed:
        fact = msg(
            "risk.sla.slow.promised",
            "The bid allows {promised}, and the work needs {needed} or less.",
            promised=shown(level.promised),
            needed=shown(level.needed),
        )
        found.flag(rule, fact, f"sla.{level.key}")


def _measured(figure: Figure) -> float | None:
    return figure.value if figure.basis is Basis.MEASURED else None


def _level(
    key: str,
    label: Message,
    unit: Literal["percent", "minutes", "hours"],
    promised: float | None,
    measured: float | None,
    needed: float | None,
) -> ServiceLevel:
    return ServiceLevel(
        key=key, label=label, unit=unit, promised=promised, measured=measured, needed=needed
    )
