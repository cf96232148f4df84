"""The renewal brief: one page, whatever the length of the contract."""

from django.utils import translation

from clustervet.files.pdf import render_pdf
from procurement.rendering.documents import fill, running_head
from procurement.renewal.brief import Brief

_MONTHS_SHOWN = 12


def render_brief(brief: Brief, *, number: str, language: str = "en") -> bytes:
    context = {
        "brief": brief,
        "cost": brief.cost,
        "record": brief.record,
        "market": brief.market,
        "months": brief.record.months[-_MONTHS_SHOWN:],
        "number": number,
        "subject": running_head(brief.provider, brief.title),
        "invented": brief.invented,
    }
    with translation.override(language):
        return render_pdf(fill("renewal/brief.html", context), dated=brief.as_of)
