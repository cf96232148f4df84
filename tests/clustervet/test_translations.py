import logging
import re

import pytest
from django.utils import translation

from clustervet.i18n import translations
from clustervet.management.extraction import english
from clustervet.paths import LOCALE
from procurement.assessment.assess import assess_bid
from procurement.comparison.ranking import compare_bids
from procurement.rendering.comparison import render_comparison
from procurement.rendering.dossier import render_dossier
from tests.procurement.builders import bid_inputs
from tests.support import pdf_pages

TRANSLATED = [path.parts[-3] for path in LOCALE.glob("*/LC_MESSAGES/django.po")]
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\(\w+\)[sd]|</?\w+>")


def last(text):
    return text if isinstance(text, str) else text[-1]


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_catalogue_is_complete_compiled_and_keeps_every_placeholder(language):
    """`clustervet translations LANGUAGE` brings a catalogue up to date."""
    catalogue = translations.read_translations(language)
    for wanted in (message for message in english() if message.id):
        found = catalogue.get(wanted.id, wanted.context)
        assert found is not None, wanted.id
        assert last(found.string), wanted.id
        holes = [set(PLACEHOLDER.findall(last(text))) for text in (wanted.id, found.string)]
        assert holes[0] == holes[1], wanted.id
    with translation.override(language):
        single = [each for each in catalogue if each.id and not (each.pluralizable or each.context)]
        assert [translation.gettext(each.id) for each in single] == [each.string for each in single]


def test_korean_reports_show_won_and_lack_no_glyph(caplog):
    caplog.set_level(logging.INFO, "clustervet.files.pdf")
    in_won = {"price__currency": "KRW", "price__per_gpu_hour": 3000, "provider": "가상 클라우드"}
    snapshot = assess_bid(bid_inputs(tender={"need__currency": "KRW"}, **in_won))
    pages = pdf_pages(render_dossier(snapshot, number="CV/1", language="ko"))
    pages += pdf_pages(render_comparison(compare_bids([snapshot]), language="ko"))
    assert "실사 보고서" in pages[0]
    assert "₩3,000" in pages[0]
    assert not re.search(r"\b(the|and|with|unknown)\b", pages[0])
    assert ".notdef" not in caplog.text
