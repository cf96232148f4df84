"""The example tender and the demo's catalogue, from their files through the real services."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from pricing.models import PriceQuote
from procurement.assessment.assess import assess_bid
from procurement.assessment.snapshot import Verdict
from procurement.examples.demo import load_market
from procurement.models import ContractTerms
from procurement.services.folders import load_folder, load_prices
from procurement.services.inputs import inputs_for
from procurement.terms.folder import read_folder
from ratings.models import Answer, Cluster, Dispute, Evidence, Override, Rating
from ratings.scoring.admissible import reliability_of
from ratings.scoring.scorecard import Tier
from ratings.services.gathering import gather
from tests.support import EXAMPLE

TIERS = {
    "Highmoor": Tier.PLATINUM,
    "Windhover": Tier.GOLD,
    "Baekdam": Tier.GOLD,
    "Solbit": Tier.SILVER,
    "Scarfell": Tier.SILVER,
    "Millrace": Tier.SILVER,
    "Redgully": Tier.BRONZE,
    "Shallows": Tier.RIBBON,
    "Lowcrag": Tier.RIBBON,
    "Opennest": Tier.UNDERPERFORMING,
    "Longnap": Tier.UNDERPERFORMING,
    "Deepwater": Tier.UNAVAILABLE,
}


def test_the_example_tender_teaches_its_lessons(procurer):
    folder = read_folder(EXAMPLE)
    load_prices(folder)
    load_folder(folder, procurer.organisation)
    run_until_idle()
    bids = {
        terms.bid.name: assess_bid(inputs_for(terms, folder.terms.as_of))
        for terms in ContractTerms.unscoped.all()
    }
    hare, tortoise, beanstalk = rated = [bids[name] for name in ("hare", "tortoise", "beanstalk")]

    assert min(bids.values(), key=lambda bid: bid.cost.headline_per_gpu_hour.amount) is hare
    by_cost = sorted(rated, key=lambda bid: bid.decision.cost_per_useful_gpu_hour.amount)
    assert [bid.inputs.name for bid in by_cost] == ["tortoise", "beanstalk", "hare"]

    assert {n for n in bids if bids[n].decision.verdict is Verdict.PROCEED} == {"tortoise"}
    # Its 1,080 GPUs meet the need at the measured speed, which only the comparison knows.
    assert [each.code for each in bids["falcon"].decision.conditions] == ["condition.speed"]
    assert beanstalk.decision.verdict is Verdict.DO_NOT_PROCEED

    assert beanstalk.rating.tier.rank >= Tier.SILVER.rank
    assert {flag.rule for flag in beanstalk.risks.red_flags} >= {
        "financing.unsecured_prepayment",
        "capacity.not_enough_power",
    }

    assert bids["cheshire"].rating.tier is Tier.UNAVAILABLE
    assert bids["cheshire"].decision.verdict is Verdict.NOT_ENOUGH_EVIDENCE

    assert tortoise.rating.tier.rank > beanstalk.rating.tier.rank > hare.rating.tier.rank

    unread = Evidence.unscoped.filter(status__in=["unread", "partial"])
    assert [file.name for file in unread] == ["acceptance-summary.txt"]
    # The logs retell faults of the table, and so must add none.
    rows = (EXAMPLE / "bids/hare/evidence/incidents/history.csv").read_text().splitlines()[1:]
    faults = [fault for fault in hare.inputs.evidence.incidents if not fault.injected]
    assert len(faults) == len(rows)
    assert any(len({source.name for source in fault.sources}) == 3 for fault in faults)


@pytest.fixture
def years_later(monkeypatch):
    """A day on which any evidence with a fixed date would have expired."""
    offset = datetime(2031, 3, 1, 12, tzinfo=UTC) - timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: datetime.now(UTC) + offset)
    return date(2031, 3, 1)


def test_the_catalogue_reaches_every_tier_from_files_and_documents(analyst, years_later):
    today = years_later
    load_market(analyst, today)

    published = {r.cluster.site: r for r in Rating.unscoped.filter(status="published")}
    assert {site: rating.tier for site, rating in published.items()} == TIERS
    [override] = Override.unscoped.all()
    assert {tier for site, tier in TIERS.items() if site != override.cluster.site} == set(Tier)
    assert not Job.unscoped.filter(status=Job.Status.FAILED).exists()
    assert not Evidence.unscoped.filter(status="unread").exists()
    assert not Cluster.unscoped.filter(provider__invented=False).exists()

    [draft] = Rating.unscoped.filter(status="draft")
    assert draft.proven > published[draft.cluster.site].proven
    soon = today + timedelta(days=30)
    assert [s for s, r in published.items() if today < r.valid_until <= soon] == ["Baekdam"]
    assert Dispute.unscoped.get(status="open").rating == published["Shallows"]

    cheap, dear = (published[site].cluster for site in ("Shallows", "Highmoor"))
    quotes = PriceQuote.objects.ready().filter(gpu_model="h100-sxm", term_months=12, dated=today)
    assert quotes.get(provider=cheap.provider).price < quotes.get(provider=dear.provider).price
    mtbf_hours = [reliability_of(gather(each), today).observed_mtbf_hours for each in (cheap, dear)]
    assert mtbf_hours == pytest.approx([9_000, 75_000], rel=0.02)
    assert min(cheap.nodes, dear.nodes) * 8 >= 4096
    assert not PriceQuote.objects.waiting().exists()
    assert not PriceQuote.objects.filter(invented=False).exists()

    tables = (Cluster, Evidence, Answer, Override, Dispute, Rating, PriceQuote, Job)
    before = [table._default_manager.count() for table in tables]
    load_market(analyst, today + timedelta(days=3))
    assert [table._default_manager.count() for table in tables] == before
