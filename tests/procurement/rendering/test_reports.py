import hashlib
import io
import json
import logging
import re
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from html import unescape

import pytest
from django.template import Context, Engine, Template
from django.utils.translation.trans_real import DjangoTranslation
from pypdf import PdfReader

from clustervet import schema
from clustervet.files.pdf import RenderError
from clustervet.i18n.messages import verbatim
from clustervet.money import Money
from pricing.indices.series import IndexPoint
from pricing.terms import JobClass, Price, Tranche
from procurement.assessment.assess import assess_bid
from procurement.assessment.inputs import PublishedRating
from procurement.assessment.snapshot import Snapshot
from procurement.comparison.ranking import compare_bids
from procurement.rendering import dossier
from procurement.rendering.comparison import render_comparison
from procurement.rendering.documents import fill
from procurement.rendering.dossier import render_dossier
from procurement.terms.bid import BidTerms
from ratings.records import (
    ClusterEvidence,
    ClusterSpec,
    EvidenceFile,
    FileStatus,
    Measurement,
    Override,
)

MARKUP = '<img src="x.png"><b>"{{ 7 }}'
SECTIONS = [
    *("Decision", "Price", "Goodput", "Rating and tests", "SLA risk", "Capacity risk"),
    *("Financing risk", "Security risk", "What to negotiate", "Acceptance plan", "Sources"),
]


class Report:
    def __init__(self, content):
        self.pdf = PdfReader(io.BytesIO(content))
        self.pages = [" ".join(page.extract_text().split()) for page in self.pdf.pages]
        self.text = " ".join(self.pages)


def squeezed(text):
    return "".join(str(text).split())


def says(page, text):
    return squeezed(text).lower() in squeezed(page).lower()


@pytest.fixture(scope="module")
def risky(examples):
    return Report(render_dossier(examples["beanstalk"], number="CV-7"))


@pytest.fixture
def html_of(monkeypatch):
    """A dossier's HTML, where laying out its pages would only cost time."""
    monkeypatch.setattr(dossier, "render_pdf", lambda html, **_: html)
    return lambda snapshot: render_dossier(snapshot, number="CV-7")


def test_page_one_holds_the_whole_decision(examples, risky):
    decision = examples["beanstalk"].decision
    assert len(decision.conditions) > 6
    for expected in (
        decision.verdict.label,
        decision.to_meet_need.per_useful_gpu_hour.shown(),
        examples["beanstalk"].cost.to_meet_need_range.p90.shown(),
        "GPUs needed and GPUs supplied",
        decision.tier,
        *("Committed cash", "Cost to meet the need", "Peak unsecured prepayment", "Financing risk"),
        *(flag.title for flag in decision.worst_flags),
        *decision.conditions[:1],
    ):
        assert says(risky.pages[0], expected)
    assert "Contents and key terms" in risky.pages[1]
    assert all(says(risky.pages[1], condition) for condition in decision.conditions)


def test_pages_are_a4_numbered_and_marked_as_invented(risky):
    assert 10 <= len(risky.pages) <= 15
    assert [round(side) for side in risky.pdf.pages[0].mediabox[2:]] == [595, 842]
    for number, page in enumerate(risky.pages, 1):
        assert f"{number} / {len(risky.pages)}" in page
        assert "Invented example" in page
        assert "CV-7" in page


def test_bookmarks_and_contents_lead_to_each_section(risky):
    marks = {
        mark.title: risky.pdf.get_destination_page_number(mark) + 1
        for mark in risky.pdf.outline
        if not isinstance(mark, list)
    }
    for number, title in enumerate(SECTIONS, 1):
        assert says(risky.pages[1], f"{number} {title} {marks[f'{number} {title}']}")


def test_the_snapshot_is_attached_under_its_printed_hash(examples, risky):
    (attached,) = risky.pdf.attachments["snapshot.json"]
    assert schema.load(Snapshot, json.loads(attached)) == examples["beanstalk"]
    assert says(risky.text, hashlib.sha256(attached).hexdigest())


def test_every_file_and_test_result_can_be_traced(examples, risky):
    snapshot = examples["beanstalk"]
    assert snapshot.rating.benchmarks
    for file in snapshot.inputs.evidence.files:
        assert says(risky.text, file.name + file.sha256)
    for test in snapshot.rating.benchmarks:
        assert says(risky.text, f"{test.source.name}, line {test.source.line}")


@pytest.mark.parametrize("name", ["beanstalk", "cheshire", "hare", "tortoise"])
def test_no_raw_value_or_rival_is_shown(examples, html_of, name):
    text = re.sub(r"<[^>]*>", " ", html_of(examples[name]))
    assert not re.search(r"Message\(|Money\(|Decimal|\bnan\b|not_met|%\(|\{\w+\}", text)
    assert not re.search(r"\s20\d\d-\d\d(-\d\d)?[\s.,]", text)
    assert [key for key, other in examples.items() if other.inputs.provider in text] == [name]


def test_a_bid_with_only_a_price_reads_as_unknown(examples, caplog):
    inputs = replace(
        examples["hare"].inputs,
        bid=BidTerms(
            provider="가상 클라우드", price=Price(currency="USD", per_gpu_hour=Decimal(2))
        ),
        evidence=ClusterEvidence(cluster=ClusterSpec()),
    )
    snapshot = assess_bid(inputs)
    with caplog.at_level(logging.INFO, "clustervet.files.pdf"):
        report = Report(render_dossier(snapshot, number="CV-8"))

    assert ".notdef" not in caplog.text
    assert "Ignored" not in caplog.text
    for expected in (
        "가상 클라우드",
        "Not enough evidence",
        "Peak unsecured prepayment not stated",
        snapshot.rating.held_back_by[0],
        "test results",
    ):
        assert says(report.pages[0], expected)
    assert "Contents and key terms" in report.pages[1]
    assert "No evidence file came with this bid" in report.text
    assert "there is no funnel to draw" in report.text
    assert all(says(report.text, question.text) for question in snapshot.questions)


def test_the_decision_says_why_a_cluster_is_vetoed(examples, html_of):
    inputs = examples["tortoise"].inputs
    old = Measurement(metric="audit.version.nvidiaContainerToolkit", text="1.16.0", line=3)
    audit = EvidenceFile(
        name="audit.json",
        sha256="a" * 64,
        status=FileStatus.READ,
        tested_on=inputs.as_of,
        measurements=(old,),
    )
    evidence = ClusterEvidence(cluster=inputs.evidence.cluster, files=(audit,))
    snapshot = assess_bid(replace(inputs, evidence=evidence))
    decision = unescape(html_of(snapshot).partition("Contents and key terms")[0])

    assert "Underperforming" in decision
    assert decision.count(str(snapshot.rating.vetoes[0].reason)) == 1


def test_page_one_says_when_failures_make_a_bid_dear(examples, html_of):
    hare, tortoise = (html_of(examples[name]) for name in ("hare", "tortoise"))
    assert "dearer than it looks" in hare.partition("Contents and key terms")[0]
    assert "dearer than it looks" not in tortoise


def test_long_and_marked_up_input_leaves_the_decision_on_one_page(examples):
    inputs = examples["beanstalk"].inputs
    long = (MARKUP + " Wide Words" * 30)[:200]
    start = inputs.tender.need.start
    tranches = tuple(Tranche(gpus=51 + (n < 8), delivery=start + timedelta(n)) for n in range(40))
    snapshot = assess_bid(
        replace(
            inputs,
            tender=replace(inputs.tender, title=long, buyer="W" * 200, reference=long),
            bid=replace(
                inputs.bid,
                provider=long,
                price=replace(inputs.bid.price, tranches=tranches),
                delivery=replace(inputs.bid.delivery, ready_on=None),
            ),
            evidence=ClusterEvidence(cluster=inputs.evidence.cluster),
        )
    )
    many = tuple(
        verbatim(f"Item {n}: " + "some more plain words " * 9 * (n % 3)) for n in range(30)
    )
    flags = tuple(replace(flag, fact=verbatim("W" * 900)) for flag in snapshot.decision.worst_flags)
    decision = replace(snapshot.decision, reasons=many, conditions=many, worst_flags=flags)
    report = Report(render_dossier(replace(snapshot, decision=decision), number=long))

    assert says(report.pages[0], MARKUP)
    assert "The full list of 30 is on the next page" in report.pages[0]
    assert "Contents and key terms" in report.pages[1]
    assert report.text.count("Item 29:") == 2


def test_page_one_holds_when_every_word_is_in_wide_letters(examples, monkeypatch, caplog):
    def widened(text):
        parts = re.split(r"(\{[^}]*\}|%\(\w+\)s|</?\w+>)", text)
        parts[::2] = (re.sub(r"[A-Za-z]{1,2}", "한", part) for part in parts[::2])
        return "".join(parts)

    monkeypatch.setattr(DjangoTranslation, "gettext", lambda _, text: widened(text), raising=False)
    with caplog.at_level(logging.INFO, "clustervet.files.pdf"):
        report = Report(render_dossier(examples["beanstalk"], number="CV-7", language="ko"))

    assert ".notdef" not in caplog.text
    assert report.pdf.root_object["/Lang"] == "ko"
    assert says(report.pages[0], "2026년 12월 1일")
    assert says(report.pages[1], widened("Contents and key terms"))


def test_every_one_of_500_files_is_listed_and_unread_ones_say_why(examples, html_of):
    inputs = examples["hare"].inputs
    files = tuple(
        EvidenceFile(
            name=f"{MARKUP}{n}",
            sha256=f"{n:064x}",
            status=FileStatus.UNREAD,
            tested_on=inputs.as_of,
            notes=(verbatim(f"reason {n}."),),
        )
        for n in range(500)
    )
    html = html_of(assess_bid(replace(inputs, evidence=replace(inputs.evidence, files=files))))

    assert "<img" not in html
    assert all(f"{n:064x}" in html and f"Reason {n}." in html for n in range(500))


def test_overrides_other_ratings_and_the_index_are_shown(examples, html_of):
    inputs = examples["tortoise"].inputs
    ruling = Override(
        criterion=inputs.method.criteria[0].id,
        status="not_met",
        reason=MARKUP + "seen on site",
        analyst="analyst",
        made_on=inputs.as_of,
        expires_on=inputs.as_of + timedelta(30),
    )
    p25, median, p75 = (Money(Decimal(amount), "USD") for amount in ("2.10", "2.30", "2.90"))
    point = IndexPoint(
        gpu_model="h100-sxm",
        term_months=inputs.tender.need.term_months,
        month=f"{inputs.as_of:%Y-%m}",
        index=median,
        p25=p25,
        median=median,
        p75=p75,
    )
    inputs = replace(
        inputs,
        evidence=replace(inputs.evidence, overrides=(ruling,)),
        published=(PublishedRating(MARKUP, "Silver", None, "1st", "Example Review"),),
        prices=(point,),
    )
    html = html_of(assess_bid(inputs))

    assert "<img" not in html
    for expected in ("seen on site", "Example Review", "Middle half of providers"):
        assert expected in html


def test_work_that_never_finishes_has_no_cost(examples, html_of):
    inputs = examples["cheshire"].inputs
    job = JobClass(name="Endless", job_gpus=2048, checkpoint_minutes=10**7)
    tender = replace(inputs.tender, need=replace(inputs.tender.need, jobs=(job,)))
    html = html_of(assess_bid(replace(inputs, tender=tender)))

    assert "The full cost cannot be modelled" in html
    assert "The headline price of" not in html


def test_the_comparison_advises_on_page_one_and_names_the_cheapest(examples, caplog):
    comparison = compare_bids(examples.values())
    with caplog.at_level(logging.INFO, "clustervet.files.pdf"):
        report = Report(render_comparison(comparison))
    cheapest = min(examples.values(), key=lambda s: s.decision.cost_per_useful_gpu_hour.amount)

    assert ".notdef" not in caplog.text
    assert says(report.pages[0], comparison.recommendation[0])
    assert all(says(report.pages[0], each.inputs.provider) for each in examples.values())
    assert says(report.text, f"{cheapest.inputs.provider} costs least")
    assert all("Invented example" in page for page in report.pages)


def test_a_name_that_does_not_exist_is_never_printed_as_a_blank(monkeypatch):
    with pytest.raises(pytest.fail.Exception, match="misspelt"):
        Template("{% if misspelt %}x{% endif %}", engine=Engine()).render(Context())
    monkeypatch.setattr(pytest, "fail", lambda message: None)
    with pytest.raises(RenderError, match=r"section\.key"):
        fill("dossier/_heading.html", {"section": object()})
