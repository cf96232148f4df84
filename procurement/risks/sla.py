"""The SLA risk: whether the promise covers what really breaks, and what it pays."""

from typing import Literal

from clustervet.messages import Message, msg
from clustervet.provenance import Basis, Figure
from pricing.costing.exclusions import exclusions_of
from procurement.risks.case import Case
from procurement.risks.findings import Findings, Rule
from procurement.risks.outages import typical_outages
from procurement.risks.results import ServiceLevel, Severity, SlaRisk
from procurement.risks.uptime import Record, uncompensated, uptime_record
from procurement.risks.wording import sla as say


def assess_sla(case: Case) -> SlaRisk:
    found, record = case.findings(), uptime_record(case)
    found.check(*say.TERM_RULES)
    _coverage(case, found)
    _credits(case, found)
    _claims(case, found)
    levels = (*_uptime(case, found, record), *_response(case, found))
    return SlaRisk(
        **found.settle(msg("risk.sla", "SLA")),
        levels=levels,
        availability=record.availability if record else None,
        uncompensated=uncompensated(case, record),
        outages=typical_outages(case),
        exclusions=exclusions_of(case.bid.sla),
        yardsticks=tuple(
            yardstick
            for yardstick in case.rules.yardsticks
            if yardstick.commitment_percent is not None
            and yardstick.scope in {"instance", "node", "rack", "cluster", "service"}
        ),
    )


def _coverage(case: Case, found: Findings) -> None:
    sla = case.bid.sla
    if sla.down_means == "gpu-fault" and case.main_job.job_gpus > case.node_gpus:
        fact = msg(
            "risk.sla.fabric_not_counted.fact",
            "The SLA counts failed GPUs, but not faults in the network between them.",
        )
        found.flag(say.FABRIC_NOT_COUNTED, Severity.CONCERN, fact, "sla.down_means")
    found.expect(say.ASK_EXCLUSIONS, "sla.exclusions", decisive=True)
    if excluded := [each.text for each in exclusions_of(sla) if each.covers_hardware]:
        fact = msg("risk.sla.hardware_excluded.fact", "The SLA excludes: {text:; }.", text=excluded)
        found.flag(say.HARDWARE_EXCLUDED, Severity.RED_FLAG, fact, "sla.exclusions")


def _credits(case: Case, found: Findings) -> None:
    sla = case.bid.sla
    found.expect(say.ASK_CREDITS, "sla.credit_steps", decisive=True)
    found.expect(say.ASK_CREDIT_TERMS, "sla.scope", "sla.credit_base", "sla.credit_cap_percent")
    if sla.credit_steps is None:
        return
    most = max((step.credit_percent for step in sla.credit_steps), default=0)
    if not most:
        fact = msg("risk.sla.no_credits.fact", "The bid offers no service credits.")
        found.flag(say.NO_CREDITS, Severity.RED_FLAG, fact, "sla.credit_steps")
        return
    if sla.credit_cap_percent is not None:
        most = min(most, sla.credit_cap_percent)
    if most < case.rules.sla.lowest_credit_cap_percent:
        fact = msg(
            "risk.sla.low_credit_cap.fact",
            "Credits never exceed {percent:g}% of the monthly fee.",
            percent=most,
        )
        terms = "sla.credit_cap_percent", "sla.credit_steps"
        found.flag(say.LOW_CREDIT_CAP, Severity.CONCERN, fact, *terms)


def _claims(case: Case, found: Findings) -> None:
    sla, rules = case.bid.sla, case.rules.sla
    found.expect(say.ASK_CLAIMS, "sla.shortest_outage_minutes", "sla.claim_deadline_days")
    if sla.claim_deadline_days is not None and sla.claim_deadline_days < rules.shortest_claim_days:
        fact = msg(
            "risk.sla.short_claim_window.fact",
            "Credits must be claimed within a {days}-day window.",
            days=sla.claim_deadline_days,
        )
        found.flag(say.SHORT_CLAIM_WINDOW, Severity.CONCERN, fact, "sla.claim_deadline_days")
    if (sla.shortest_outage_minutes or 0) > rules.longest_ignored_minutes:
        fact = msg(
            "risk.sla.short_outages_ignored.fact",
            "Outages of under {minutes:,g} minutes do not count.",
            minutes=sla.shortest_outage_minutes,
        )
        found.flag(say.SHORT_OUTAGES_IGNORED, Severity.CONCERN, fact, "sla.shortest_outage_minutes")


def _uptime(case: Case, found: Findings, record: Record | None) -> list[ServiceLevel]:
    sla, rules, tender = case.bid.sla, case.rules.sla, case.tender
    promised = sla.commitment_percent
    wanted = (tender.needed_availability_percent, tender.must_haves.minimum_sla_percent)
    needed = next((p for p in wanted if p is not None), rules.needed_availability_percent)
    found.expect(say.ASK_COMMITMENT, "sla.commitment_percent", decisive=True)
    if promised is not None and promised < needed:
        fact = msg(
            "risk.sla.low_commitment.fact",
            "The bid promises {promised:g}% uptime, and the work needs {needed:g}%.",
            promised=promised,
            needed=needed,
        )
        grave = promised < rules.lowest_commitment_percent
        severity = Severity.RED_FLAG if grave else Severity.CONCERN
        found.flag(say.LOW_COMMITMENT, severity, fact, "sla.commitment_percent")
    if record is None or record.days < rules.shortest_history_days:
        found.unknown(say.ASK_HISTORY)
    elif record.availability.gpu_hours_percent < max(needed, promised or 0):
        fact = msg(
            "risk.sla.record_falls_short.fact",
            "Over {days:,.0f} days the cluster delivered {measured:.2f}% of its GPU-hours, short "
            "of the {target:g}% promised or needed.",
            days=record.days,
            measured=record.availability.gpu_hours_percent,
            target=max(needed, promised or 0),
        )
        found.flag(say.RECORD_FALLS_SHORT, Severity.CONCERN, fact, evidence=record.sources)

    def row(key: str, label: Message, promise: float | None) -> ServiceLevel:
        measured = getattr(record.availability, key) if record else None
        return _level(key, label, "percent", promise, measured, needed)

    by_rack = sla.scope == "rack"
    rows = [row("gpu_hours_percent", _GPU_HOURS, None if by_rack else promised)]
    if case.is_nvl72 or by_rack:
        rows.append(row("rack_rule_percent", _RACK_RULE, promised if by_rack else None))
    return [*rows, row("schedulable_percent", _SCHEDULABLE, None)]


def _response(case: Case, found: Findings) -> list[ServiceLevel]:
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
    found.expect(say.ASK_DETECTION, "sla.detection_minutes")
    _too_slow(found, say.SLOW_DETECTION, detection, goodput.detect_minutes)
    if not case.is_nvl72:
        found.expect(say.ASK_REPLACEMENT, "sla.replacement_hours")
        found.check(say.NO_SPARES)
        _too_slow(found, say.SLOW_REPLACEMENT, replacement, goodput.repair_hours)
    if goodput.thin_record:
        timed = (*goodput.detect_minutes.sources, *goodput.repair_hours.sources)
        found.flag(say.THIN_RECORD, Severity.CAUTION, goodput.thin_record, evidence=timed)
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
        found.flag(rule, Severity.CONCERN, fact, evidence=figure.sources)
    elif level.promised is not None and level.promised > level.needed:
        fact = msg(
            "risk.sla.slow.promised",
            "The bid allows {promised}, and the work needs {needed} or less.",
            promised=shown(level.promised),
            needed=shown(level.needed),
        )
        found.flag(rule, Severity.CONCERN, fact, f"sla.{level.key}")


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


_GPU_HOURS = msg("risk.sla.level.gpu_hours", "Uptime by GPU-hours")
_RACK_RULE = msg("risk.sla.level.rack_rule", "Uptime by the rack rule")
_SCHEDULABLE = msg("risk.sla.level.schedulable", "Time for which the main job can run")
