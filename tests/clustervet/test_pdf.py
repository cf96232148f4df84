import builtins
import gc
import io
import logging
import os
import subprocess
import sys
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest
from pypdf import PdfReader

from clustervet.files.pdf import Attachment, RenderError, load_renderer, render_pdf
from clustervet.jobs.limits import OutOfTime

DAY = date(2026, 12, 1)
NAMINGS = [
    '<img src="{}" alt="x">',
    '<link rel="stylesheet" href="{}">',
    '<style>@import "{}";</style>',
    '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><image href="{}"/></svg>',
    '<a rel="attachment" href="{}">x</a>',
]


def page(body):
    return f'<html lang="en"><title>T</title><link rel="stylesheet" href="asset:report.css">{body}'


@pytest.fixture
def server():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{httpd.server_port}/x", asked
        httpd.shutdown()


def test_a_pdf_is_tagged_dated_and_carries_its_attachment():
    attachment = Attachment("record.json", b'{"a": 1}', "A record")
    pdf = PdfReader(io.BytesIO(render_pdf(page("<p>₩ 한글"), dated=DAY, attachments=[attachment])))

    assert "한글" in pdf.pages[0].extract_text()
    assert pdf.attachments["record.json"] == [b'{"a": 1}']
    assert pdf.metadata.creation_date.date() == DAY
    assert pdf.root_object["/MarkInfo"]["/Marked"]
    assert pdf.root_object["/AF"][0]["/AFRelationship"] == "/Source"
    assert b'part="3"' in pdf.root_object["/Metadata"].get_data()


def test_a_render_leaves_no_layout_behind_and_does_not_alter_the_next():
    html = page("<p>Same <b>bytes</b>")
    first = render_pdf(html, dated=DAY)
    render_pdf(page("<h1>다른 글</h1><sup>2</sup>"), dated=DAY)

    assert not [each for each in gc.get_objects() if type(each).__name__ == "PageBox"]
    assert gc.get_freeze_count() == 0
    assert render_pdf(html, dated=DAY) == first


def test_another_process_writes_the_same_bytes_and_nothing_to_stderr():
    script = (
        "import sys, datetime; from clustervet.files.pdf import Attachment, render_pdf; "
        "sys.stdout.buffer.write(render_pdf(sys.argv[1], dated=datetime.date(2026, 12, 1), "
        "attachments=[Attachment('a.json', b'1', 'A')]))"
    )
    html = page("<p>Same <b>bytes</b>")
    other = subprocess.run([sys.executable, "-c", script, html], capture_output=True, check=True)

    assert other.stderr == b""
    assert other.stdout == render_pdf(
        html, dated=DAY, attachments=[Attachment("a.json", b"1", "A")]
    )


@pytest.mark.parametrize("naming", NAMINGS)
def test_nothing_is_fetched_from_a_server(naming, server):
    url, asked = server
    with pytest.raises(RenderError, match="not a bundled asset"):
        render_pdf(page(naming.format(url)), dated=DAY)
    assert asked == []


@pytest.mark.parametrize("naming", NAMINGS)
def test_a_local_file_is_not_read(naming, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private")
    with pytest.raises(RenderError, match="not a bundled asset"):
        render_pdf(page(naming.format(private.as_uri())), dated=DAY)


def test_an_asset_that_is_not_listed_is_refused():
    with pytest.raises(RenderError, match="not a bundled asset"):
        render_pdf(page('<link rel="stylesheet" href="asset:fonts/OFL.txt">'), dated=DAY)


def test_a_linked_attachment_is_dropped(server):
    url, asked = server
    pdf = render_pdf(page(f'<link rel="attachment" href="{url}"><p>x'), dated=DAY)
    assert not PdfReader(io.BytesIO(pdf)).attachments
    assert asked == []


def test_a_missing_glyph_is_logged_and_the_environment_is_restored(caplog, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    with caplog.at_level(logging.INFO, "clustervet.files.pdf"):
        render_pdf(page("<p>\U00013001"), dated=DAY)
    if ".notdef" not in caplog.text:
        pytest.skip("this machine has a font for Egyptian hieroglyphs")
    assert "SOURCE_DATE_EPOCH" not in os.environ
    assert {record.levelname for record in caplog.records} == {"INFO"}


def test_a_missing_pango_names_the_command_that_installs_it(monkeypatch):
    real_import = builtins.__import__

    def without_pango(name, *args, **kwargs):
        if name == "weasyprint":
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *args, **kwargs)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    with pytest.raises(RenderError, match="apt-get install libpango"):
        render_pdf(page("x"), dated=DAY)


def test_a_chart_that_cannot_be_drawn_is_an_error_and_not_a_blank(monkeypatch):
    render_pdf(page("x"), dated=DAY)
    monkeypatch.setattr("weasyprint.svg.SVG.draw", lambda *args: 1 / 0)
    chart = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"></svg>'
    with pytest.raises(RenderError, match="chart could not be drawn"):
        render_pdf(page(chart), dated=DAY)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit, OutOfTime])
def test_a_stop_while_a_chart_is_drawn_is_not_taken_for_a_bad_chart(monkeypatch, stop):
    load_renderer()
    monkeypatch.setattr("weasyprint.svg.SVG.draw", Mock(side_effect=stop))
    chart = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"></svg>'
    with pytest.raises(stop):
        render_pdf(page(chart), dated=DAY)
