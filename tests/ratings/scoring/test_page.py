import io
from dataclasses import replace

import pytest
from django.core.management import call_command

from clustervet import schema
from ratings.scoring.method import shipped_method
from ratings.scoring.page import MethodPage, as_markdown, method_page
from tests.support import ROOT


@pytest.mark.django_db
def test_the_page_in_the_docs_is_current():
    printed = io.StringIO()
    call_command("method", "page", stdout=printed)
    written = (ROOT / "docs/method.md").read_text("utf-8")
    assert written == printed.getvalue(), "run: clustervet method page > docs/method.md"


def test_the_page_lists_every_criterion_in_whole_rows():
    page = method_page(shipped_method())
    listed = [row.id for section in page.sections for row in section.rows if row.id]
    assert sorted(listed) == sorted(each.id for each in shipped_method().criteria)
    assert all(len(row.cells) == len(s.headings) for s in page.sections for row in s.rows)
    assert schema.load(MethodPage, schema.dump(page)) == page


def test_a_methods_text_cannot_break_its_table():
    method = shipped_method()
    odd = replace(method.criteria[0], title="A | <b>\nB {x}", weight=1234)
    text = as_markdown(method_page(replace(method, criteria=(odd,))))
    assert "| A \\| \\<b> B {x} (`attestation`) | Desk | 1,234 |" in text
