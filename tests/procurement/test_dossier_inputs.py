"""What a dossier takes from the shared catalogue, and what it must leave there."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone, translation

from clustervet.i18n.messages import msg, verbatim
from clustervet.jobs.embedded import run_until_idle
from clustervet.money import Money
from clustervet.templatetags.figures import compact, render
from procurement.assessment.assess import assess_bid
from procurement.models import Tender
from procurement.rendering import dossier
from procurement.rendering.axes import money_axis
from procurement.rendering.dossier import render_dossier
from procurement.services.dossiers import issue_dossier
from procurement.services.inputs import inputs_for
from procurement.services.tenders import save_tender
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from ratings.models import Conflict, Dispute, Override
from ratings.services.ratings import publish, rescore
from tests.support import TENDER_TOML, make_bid, make_cluster


def test_dates_and_large_amounts_follow_the_language():
    dated = msg("test", "{day} / {month}", day=date(2026, 12, 1), month="2026-11")
    assert render(dated) == "1 Dec 2026 / Nov 2026"
    assert render(verbatim("2026-12-01")) == "2026-12-01"
    assert compact(Money(Decimal(126_340_000), "USD")) == "$126.3M"
    with translation.override("ko"):
        assert render(dated) == "2026년 12월 1일 / 2026년 11월"
        assert compact(Money(Decimal(12_634_000_000), "KRW")) == "₩126.3억"
        assert compact(Money(Decimal(126_340_000_000), "KRW")) == "₩1,263억"
        assert compact(Money(Decimal(78_791_901), "USD")) == "US$7,879만"
        assert money_axis("USD")(40_000_000) == "US$4,000만"


@pytest.mark.usefixtures("quick_pdfs")
def test_a_published_rating_comes_with_its_disclosures(analyst, procurer, monkeypatch):
    cluster, today = make_cluster(), timezone.localdate()
    Override.objects.create(
        cluster=cluster,
        criterion="attestation",
        status="met",
        reason="Seen on site.",
        analyst=analyst,
        expires_on=today + timedelta(30),
    )
    draft = rescore(cluster)
    publish(draft, by=analyst, reviewed=draft.fingerprint)
    terms = replace(parse_terms(TenderTerms, TENDER_TOML, file="tender.toml"), as_of=today)
    save_tender(Tender(owner=procurer.organisation), terms)
    bid = make_bid(procurer, cluster=cluster)
    issued = issue_dossier(bid)
    Dispute.objects.create(cluster=cluster, statement="<i>We differ.", response="We looked again.")
    Conflict.objects.create(provider=cluster.provider, analyst=analyst, interest="Holds shares.")
    run_until_idle()
    issued.refresh_from_db()
    assert issued.stale_causes == ["rating"]

    monkeypatch.setattr(dossier, "render_pdf", lambda html, **_: html)
    html = render_dossier(assess_bid(inputs_for(bid.revision, today)), number="1")
    beside = html.partition("shared catalogue rates this cluster")[2].partition("</p>")[0]
    for expected in ("&lt;i&gt;We differ.", "We looked again.", "Holds shares.", "Seen on site."):
        assert expected in beside
