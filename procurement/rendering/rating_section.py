"""What a dossier shows of a cluster's rating, tests and incidents."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.utils.translation import gettext as _

from clustervet import charts
from clustervet.charts import Chart
from clustervet.charts.scales import nice_ticks
from clustervet.templatetags.figures import day, duration, number, render
from procurement.assessment.snapshot import Snapshot
from ratings.records import FaultKind, Incident
from ratings.rendering.charts import category_chart
from ratings.scoring.admissible import admissible
from ratings.scoring.scorecard import Benchmark, Finding, PlannedTest, Scorecard, Status, Subscore

_INCIDENTS_DRAWN = 6


@dataclass(frozen=True)
class RatingSection:
    categories: Chart | None
    incidents: Chart | None
    #: Failed, contradicted or overridden, or passed only at a later attempt.
    shortfalls: tuple[Finding, ...]
    unknown: tuple[Finding, ...]
    #: Where the expected figures come from, each said once.
    notes: tuple[str, ...]
    #: Each with the number of its note.
    benchmarks: tuple[tuple[Benchmark, int | None], ...]
    #: The categories that rest in part on the bidder's word, each with what would settle that.
    on_word: tuple[tuple[Subscore, tuple[PlannedTest, ...]], ...]


def rating_section(snapshot: Snapshot) -> RatingSection:
    rating = snapshot.rating
    evidence, _set_aside = admissible(snapshot.inputs.evidence, snapshot.inputs.as_of)
    findings = sorted(rating.findings, key=lambda f: (f.status is not Status.NOT_MET, -f.weight))
    notes = tuple(dict.fromkeys(render(test.note) for test in rating.benchmarks if test.note))
    return RatingSection(
        category_chart(rating),
        _incidents(evidence.incidents),
        tuple(filter(_needs_a_word, findings)),
        tuple(finding for finding in findings if finding.status is Status.UNKNOWN),
        notes,
        tuple((t, notes.index(render(t.note)) + 1 if t.note else None) for t in rating.benchmarks),
        tuple((each, _to_settle(rating, each.id)) for each in rating.categories if each.on_word),
    )


def _to_settle(rating: Scorecard, category: str) -> tuple[PlannedTest, ...]:
    said = {f.criterion for f in rating.findings if f.category == category and f.rests_on_word}
    return tuple(test for test in rating.test_plan if not said.isdisjoint(test.criteria))


def _needs_a_word(finding: Finding) -> bool:
    if finding.contradiction or finding.earlier_attempts or finding.override:
        return True
    # A bare claim earns half on every desk criterion, which the chart already shows.
    claimed = finding.rests_on_word and finding.earned * 2 >= finding.weight
    return finding.status is Status.NOT_MET or (finding.status is Status.PARTLY_MET and not claimed)


def _incidents(incidents: tuple[Incident, ...]) -> Chart | None:
    faults = [each for each in incidents if each.kind is FaultKind.NODE]
    timed = [each for each in faults if each.detected_at or each.recovered_at]
    drawn = sorted(timed, key=lambda each: each.occurred_at)[-_INCIDENTS_DRAWN:]
    lanes = [_lane(each) for each in drawn]
    if not lanes:
        return None
    longest = max(span.end for lane in lanes for span in lane.spans)
    if longest < 2:
        ticks = [(tick / 60, duration(tick / 60)) for tick in nice_ticks([0, longest * 60])]
    else:
        ticks = [(t, _("%(hours)s h") % {"hours": number(t)}) for t in nice_ticks([0, longest])]
    title = _(
        "How long the latest faults went unnoticed, and how long until a working node was back "
        "(%(drawn)s of %(total)s on record)."
    ) % {"drawn": number(len(drawn)), "total": number(len(faults))}
    stages = (_("Unnoticed"), _("Detected, until a node was back"), _("Detection not recorded"))
    return charts.timeline(title, lanes, stages=stages, ticks=ticks)


def _lane(incident: Incident) -> charts.Lane:
    def hours(moment: datetime | None) -> float | None:
        return (moment - incident.occurred_at).total_seconds() / 3600 if moment else None

    detected, back = hours(incident.detected_at), hours(incident.recovered_at)
    spans = []
    if back is not None:
        spans.append(charts.Span(detected or 0, back, 2 if detected is None else 1))
    if detected is not None:
        spans.append(charts.Span(0, detected, 0))
    place = {"day": day(incident.occurred_at.astimezone(UTC)), "node": incident.node}
    label = _("%(day)s, %(node)s (injected)") if incident.injected else _("%(day)s, %(node)s")
    text = _("found: %(found)s; back: %(back)s") % {
        "found": duration(detected),
        "back": duration(back),
    }
    return charts.Lane(label % place, tuple(spans), text)
