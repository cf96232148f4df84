"""Fits a decision onto one page. Whatever has to be cut is printed in full on the next."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from clustervet.charts import WIDTH
from clustervet.charts.text import wrapped
from clustervet.provenance import Basis
from clustervet.templatetags.figures import percent, render, sentence
from pricing.costing.results import CostAnalysis
from procurement.assessment.conditions import VETO_RULE
from procurement.assessment.snapshot import Ask, Snapshot
from procurement.risks.results import Flag
from ratings.scoring.scorecard import Scorecard, Tier

#: Lines of text that the page holds besides its masthead, headings and figures.
_LINES = 33
_CHART_LINES = 6
_REASON_LINES = 9
_ASK_LINES = 6
_LINES_EACH = 3
#: One warns of the speed before it, and the other can double the cost of a useful hour.
_GIVEN_ROOM = ("cost.fit.speed_size", "cost.fit.surplus")
#: Below this goodput, lost time is a large enough cost to be spelt out beside the verdict.
_POOR_GOODPUT_PERCENT = 90
# Widths are in ems of the text's own size in report.css.
_REASON_EMS = (WIDTH - 34) / 12
_RATING_EMS = WIDTH / 11.5
_FLAG_EMS = WIDTH * 0.59 / 11.5
_FLAG_TITLE_EMS = WIDTH * 0.38 / 11.5
_CONDITION_EMS = (WIDTH - 20) / 11.5


@dataclass(frozen=True)
class FirstPage:
    reasons: tuple[str, ...]
    #: Empty unless faults take a large share of the time paid for.
    lost_time: str
    #: Where the bid's term, size, timing and price differ from a plain one's.
    fit: tuple[str, ...]
    #: Only the comparison can settle the speed, so the cost of an hour's work is given as a range.
    speed_is_open: bool
    rating: tuple[str, ...]
    #: The reasons have already said some of why there is no medal.
    rating_continued: bool
    flags: tuple[tuple[Flag, str], ...]
    conditions: tuple[str, ...]
    #: Only where room is left.
    asks: tuple[Ask, ...]
    reasons_cut: bool
    conditions_cut: bool


def fit_first_page(snapshot: Snapshot) -> FirstPage:
    decision, asks, rating = snapshot.decision, snapshot.asks, _why_no_medal(snapshot.rating)
    all_reasons = tuple(map(sentence, decision.reasons))
    reasons, used = _fitted(all_reasons, _REASON_EMS, _REASON_LINES)
    if lost_time := _lost_time(snapshot.cost):
        used += _fitted([lost_time], _REASON_EMS, _LINES)[1]
    most = 6 if any(each.code in _GIVEN_ROOM for each in snapshot.cost.fit) else 4
    fit, lines = _fitted([render(each) for each in snapshot.cost.fit], _RATING_EMS, most)
    used += lines + _CHART_LINES * bool(snapshot.cost.need_months)
    unsaid = [text for text in rating if not any(text in reason for reason in reasons)]
    why, lines = _fitted(unsaid, _RATING_EMS, 4)
    used += lines
    flags = []
    # The reasons already give each veto.
    worst = (*decision.worst_flags, *snapshot.risks.flags[len(decision.worst_flags) :])
    for flag in [flag for flag in worst if flag.rule != VETO_RULE][:3]:
        (fact,), lines = _fitted([render(flag.fact)], _FLAG_EMS, _LINES_EACH)
        used += max(lines, 1 + len(wrapped(render(flag.title), _FLAG_TITLE_EMS, 1, 9))) + 0.5
        flags.append((flag, fact))
    all_conditions = tuple(map(sentence, decision.conditions))
    conditions, lines = _fitted(all_conditions, _CONDITION_EMS, _LINES - used)
    room = decision.verdict.proceeds and _LINES - used - lines >= _ASK_LINES
    return FirstPage(
        reasons=reasons,
        lost_time=lost_time,
        fit=fit,
        speed_is_open=any(each.code == "cost.fit.speed_open" for each in snapshot.cost.fit),
        rating=why,
        rating_continued=len(unsaid) < len(rating),
        flags=tuple(flags),
        conditions=conditions,
        asks=tuple([ask for ask in asks if ask.value][:3]) if room else (),
        reasons_cut=reasons != all_reasons,
        conditions_cut=conditions != all_conditions,
    )


def _why_no_medal(rating: Scorecard) -> list[str]:
    """A veto, or too little evidence, is the whole story, and the reasons tell it."""
    if rating.tier.is_medal or rating.vetoes or rating.tier is Tier.UNAVAILABLE:
        return []
    return [sentence(reason) for reason in rating.held_back_by]


def _lost_time(cost: CostAnalysis) -> str:
    goodput, useful = cost.goodput.goodput_percent, cost.totals.per_useful_gpu_hour
    if useful is None or goodput is None or goodput >= _POOR_GOODPUT_PERCENT:
        return ""
    if cost.goodput.mtbf_hours.basis is Basis.MEASURED:
        text = _(
            "Failures make this bid dearer than it looks. On this cluster’s record, %(lost)s of "
            "the GPU time would be lost. With that and all fees, the quoted %(headline)s becomes "
            "%(useful)s for each GPU-hour of useful work."
        )
    else:
        text = _(
            "Failures could make this bid dearer than it looks. At the assumed failure rate, "
            "%(lost)s of the GPU time would be lost. With that and all fees, the quoted "
            "%(headline)s becomes %(useful)s for each GPU-hour of useful work."
        )
    return text % {
        "lost": percent(100 - goodput, 0),
        "headline": render(cost.headline_per_gpu_hour),
        "useful": render(useful),
    }


def _fitted(texts: Sequence[str], ems: float, budget: float) -> tuple[tuple[str, ...], float]:
    kept, used = [], 0.0
    for text in texts:
        lines = wrapped(text, ems, 1, _LINES_EACH)
        if used + len(lines) > budget:
            break
        kept.append(" ".join(lines) if lines[-1].endswith("…") else text)
        used += len(lines) + 0.2
    return tuple(kept), used
