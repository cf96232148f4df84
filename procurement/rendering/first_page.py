"""Fits a decision onto one page. Whatever has to be cut is printed in full on the next."""

from collections.abc import Sequence
from dataclasses import dataclass

from clustervet.charts import WIDTH
from clustervet.charts.text import wrapped
from clustervet.templatetags.figures import sentence, word
from procurement.assessment.snapshot import Ask, Decision
from procurement.risks.results import Flag

#: Lines of text that the page holds besides its masthead, headings and figures.
_LINES = 30
_REASON_LINES = 9
_ASK_LINES = 6
_LINES_EACH = 3
# Widths are in ems of the text's own size in report.css.
_REASON_EMS = (WIDTH - 34) / 12
_RATING_EMS = WIDTH / 11.5
_FLAG_EMS = WIDTH * 0.69 / 11.5
_FLAG_TITLE_EMS = WIDTH * 0.28 / 11.5
_CONDITION_EMS = (WIDTH - 20) / 11.5


@dataclass(frozen=True)
class FirstPage:
    reasons: tuple[str, ...]
    rating: tuple[str, ...]
    #: The reasons have already said some of why there is no medal.
    rating_continued: bool
    flags: tuple[tuple[Flag, str], ...]
    conditions: tuple[str, ...]
    #: Only where room is left.
    asks: tuple[Ask, ...]
    reasons_cut: bool
    conditions_cut: bool


def fit_first_page(decision: Decision, rating: Sequence[str], asks: Sequence[Ask]) -> FirstPage:
    """`rating` holds the sentences that say why the cluster has no medal."""
    all_reasons = tuple(map(sentence, decision.reasons))
    reasons, used = _fitted(all_reasons, _REASON_EMS, _REASON_LINES)
    unsaid = [text for text in rating if not any(text in reason for reason in reasons)]
    why, lines = _fitted(unsaid, _RATING_EMS, 4)
    used += lines
    flags = []
    for flag in decision.worst_flags[:3]:
        (fact,), lines = _fitted([word(flag.fact)], _FLAG_EMS, _LINES_EACH)
        used += max(lines, 1 + len(wrapped(word(flag.title), _FLAG_TITLE_EMS, 1, 9))) + 0.5
        flags.append((flag, fact))
    all_conditions = tuple(map(sentence, decision.conditions))
    conditions, lines = _fitted(all_conditions, _CONDITION_EMS, _LINES - used)
    room = decision.verdict.proceeds and _LINES - used - lines >= _ASK_LINES
    return FirstPage(
        reasons=reasons,
        rating=why,
        rating_continued=len(unsaid) < len(rating),
        flags=tuple(flags),
        conditions=conditions,
        asks=tuple([ask for ask in asks if ask.value][:3]) if room else (),
        reasons_cut=reasons != all_reasons,
        conditions_cut=conditions != all_conditions,
    )


def _fitted(texts: Sequence[str], ems: float, budget: float) -> tuple[tuple[str, ...], float]:
    kept, used = [], 0.0
    for text in texts:
        lines = wrapped(text, ems, 1, _LINES_EACH)
        if used + len(lines) > budget:
            break
        kept.append(" ".join(lines) if lines[-1].endswith("…") else text)
        used += len(lines) + 0.2
    return tuple(kept), used
