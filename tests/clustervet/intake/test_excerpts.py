import tracemalloc

import pytest
from openpyxl import Workbook

from clustervet.intake.document import Document
from clustervet.intake.excerpts import excerpt
from tests.support import SOUND_EVIDENCE


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content)
        return Document(tmp_path / "file")

    return save


def shown(found):
    return {row.number: "|".join(row.cells) for each in found.passages for row in each.rows}


@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("ascii", "\r")],
)
def test_the_cited_line_is_marked_however_the_file_was_saved(saved, encoding, end):
    found = excerpt(saved(end.join(f"row {n}" for n in range(1, 51)).encode(encoding)), [45])
    assert shown(found) == {n: f"row {n}" for n in range(33, 51)}
    assert [row.number for row in found.passages[0].rows if row.cited] == [45]
    assert (found.earlier, found.later) == (1, None)


def test_a_large_file_is_not_held_and_a_huge_line_keeps_the_count(saved):
    rows = b"".join(b"%d %s\n" % (n, b"." * 200) for n in range(2, 150_001))
    document = saved(b"0\t" * 400_000 + b"\n" + rows + b"x" * 3_000_000 + b"\nlast\n")
    tracemalloc.start()
    lines = shown(excerpt(document, [150_002]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lines[149_999].startswith("149999 ")
    assert (len(lines[150_001]), lines[150_002], max(lines)) == (1004, "last", 150_002)
    assert peak < document.size / 2


def test_secrets_go_even_when_a_key_begins_before_the_excerpt(saved):
    key = ["-----BEGIN RSA PRIVATE KEY-----", *["c2VjcmV0"] * 40, "-----END RSA PRIVATE KEY-----"]
    text = "\n".join([*key, "HF_TOKEN\x1b[0m=hunter2", "busbw 480"])
    lines = shown(excerpt(saved(text.encode()), [44]))
    assert [lines[n] for n in (32, 43, 44)] == ["[removed]", "HF_TOKEN=[removed]", "busbw 480"]


def test_a_workbook_shows_its_heading_and_the_cited_row(tmp_path):
    book = Workbook()
    for row in [("node", "note"), *((f"n{n}", "password=hunter2") for n in range(2, 60))]:
        book.active.append(row)
    book.save(tmp_path / "log.xlsx")
    lines = shown(excerpt(Document(tmp_path / "log.xlsx"), [40]))
    assert (lines[1], lines[40]) == ("node|note", "n40|password=[removed]")
    assert 2 not in lines


def test_a_pdf_shows_the_text_of_a_page():
    report = Document(SOUND_EVIDENCE / "documents/soc2-report.pdf")
    assert "SOC 2" in " ".join(shown(excerpt(report, page=1)).values())
    assert excerpt(report, page=99).note.code == "excerpt.no_page"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "excerpt.not_text"),
        (b"%PDF-1.7 cut", "excerpt.locked"),
        (b"one line\n", "excerpt.past_end"),
        (b"", "excerpt.past_end"),
    ],
)
def test_what_cannot_be_shown_says_why(saved, content, code):
    found = excerpt(saved(content), [500])
    assert (found.passages, found.note.code) == ((), code)
