from datetime import date
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from clustervet.errors import InputError
from clustervet.jobs import runner
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from pricing.models import IndexValue, PriceImport, PriceQuote, PublishedIndex, Rate
from pricing.services.indices import current_points, point_of
from pricing.services.quote_corrections import reinstate_quotes, withdraw_quotes
from pricing.services.quote_names import match_waiting, resolve_names
from pricing.services.quotes import import_quotes
from pricing.services.rates import rates_as_of
from ratings.models import Provider
from ratings.services.providers import save_provider

pytestmark = pytest.mark.django_db

AS_OF = date(2026, 8, 1)
HEADER = "date,provider,gpu,term_months,usd_per_gpu_hour\n"
FIVE = "".join(f"2026-07-10,Example {price},H100 SXM,12,{price}\n" for price in (2, 3, 4, 5, 6))


@pytest.fixture(autouse=True)
def providers(db):
    # Left unmarked so that they take the path of real providers.
    return [Provider.objects.create(name=f"Example {n}") for n in (2, 3, 4, 5, 6)]


@pytest.fixture
def load(tmp_path):
    def load(rows, header=HEADER, **options):
        (tmp_path / "quotes.csv").write_text(header + rows)
        return import_quotes(tmp_path / "quotes.csv", name="quotes.csv", **options).record

    return load


def history():
    return list(IndexValue.objects.order_by("revision").values_list("providers", "index_usd"))


def run_jobs():
    for job in runner.due_jobs():
        runner.run(job.pk)


def page(name, *args):
    return reverse(f"admin:pricing_{name}", args=args)


def test_the_stored_value_is_the_one_served(load):
    record = load(FIVE)
    (point,) = current_points("NVIDIA H100 SXM5", AS_OF)
    assert point.index.amount == 4
    assert point.sources[0].sha256 == record.file.sha256
    assert point_of(IndexValue.objects.get()) == point


def test_nothing_counts_twice(load):
    assert load(FIVE) == load(FIVE)
    assert PriceQuote.objects.count() == 5
    load(FIVE + "\n")
    assert PriceQuote.objects.count() == 5
    assert history() == [(5, 4)]


def test_a_bad_row_stores_nothing(load):
    with pytest.raises(InputError, match="line 7"):
        load(FIVE + "soon,Example 2,H100 SXM,12,2\n")
    assert (PriceImport.objects.count(), PriceQuote.objects.count()) == (0, 0)


def test_unknown_names_wait_and_a_revision_keeps_the_earlier_value(load):
    load(FIVE + "2026-07-10,Newcomer,H100,12,10\n")
    quote = PriceQuote.objects.waiting().get()
    assert (quote.line, quote.gpu_model, quote.provider) == (7, "", None)

    newcomer = Provider.objects.create(name="Example Newcomer")
    assert resolve_names(quote, provider=newcomer, gpu_model="h100-sxm") == 1
    # Votes of 2, 3, 4, 5, 6 and 10 have quartiles of 3.25 and 5.75.
    assert history() == [(5, 4), (6, Decimal("4.5"))]

    load("2026-08-01,Newcomer,H100,12,9\n2026-08-01,Example 2,H100,12,2\n")
    assert PriceQuote.objects.waiting().get().provider_name == "Example 2"


def test_waiting_names_match_once_the_catalogue_has_them(load):
    load("2026-07-10,Newcomer,H100 SXM,12,3\n")
    Provider.objects.create(name="newcomer")
    assert match_waiting() == 1
    assert history() == [(1, None)]


def test_a_buyers_private_provider_is_never_matched(load, procurer):
    Provider.objects.create(name="Bidder", owner=procurer.organisation)
    load("2026-07-10,Bidder,H100 SXM,12,3\n")
    assert PriceQuote.objects.waiting().get().provider is None


def test_invented_prices_never_mix_with_real_ones(load):
    load(FIVE)
    Provider.objects.create(name="Made up", invented=True)
    load("2026-07-10,Made up,H100 SXM,12,9\n")
    load("2026-07-10,Made up too,H100 SXM,12,9\n", providers_as_given=True, invented=True)
    assert [point.providers for point in current_points("h100-sxm", AS_OF)] == [5]
    assert [point.providers for point in current_points("h100-sxm", AS_OF, invented=True)] == [2]


def test_a_provider_that_turns_out_to_be_invented_leaves_the_real_index_at_once(load):
    provider = Provider.objects.create(name="Made up")
    load(FIVE + "2026-07-10,Made up,H100 SXM,12,3\n")
    assert [point.providers for point in current_points("h100-sxm", AS_OF)] == [6]
    provider.invented = True
    save_provider(provider, user=None)
    run_until_idle()
    real = IndexValue.objects.filter(invented=False).latest("pk")
    assert real.providers == 5


def test_later_quotes_and_publications_are_not_known_yet(load):
    load(FIVE)
    PublishedIndex.objects.create(
        publisher="Invented Research",
        gpu_model="h100-sxm",
        term_months=12,
        month=date(2026, 7, 1),
        index_usd=9,
        published_on=AS_OF,
        credit="Invented Research, monthly note",
    )
    assert current_points("h100-sxm", date(2026, 7, 9)) == ()
    points = current_points("h100-sxm", AS_OF)
    assert [(p.publisher, p.index.amount) for p in points] == [("", 4), ("Invented Research", 9)]


def test_withdrawing_every_quote_leaves_no_value_standing(load):
    load(FIVE)
    withdraw_quotes(PriceQuote.objects.all(), reason="Wrong column")
    reinstate_quotes(PriceQuote.objects.all(), reason="It was right")
    assert history() == [(5, 4), (0, None), (5, 4)]
    assert IndexValue.objects.get(superseded_at=None).revision == 3


def test_rates_as_of_a_day():
    for day, rate in ((1, 1400), (10, 1410), (20, 1420)):
        dated = date(2026, 7, day)
        Rate.objects.create(base="USD", quote="KRW", rate=rate, dated=dated, source="Invented")
    assert [str(rate.rate) for rate in rates_as_of(date(2026, 7, 15))] == ["1410"]


def test_an_analyst_uploads_and_resolves(analyst_client):
    rows = FIVE + "2026-07-10,<b>New</b>,H100,12,10\n2026-07-11,<b>New</b>,H100,12,10\n"
    good = SimpleUploadedFile("july.csv", (HEADER + rows).encode())
    bad = SimpleUploadedFile("bad.csv", (HEADER + "soon,A,H100,1,1\n").encode())
    analyst_client.post(page("pricequote_upload"), {"tables": [good, bad]})
    run_jobs()
    assert "Waiting for you: 2" in Job.unscoped.get(status="done").result["summary"]
    assert "bad.csv: line 2" in Job.unscoped.get(status="failed").error

    queue = analyst_client.get(page("waitingquote_changelist"))
    (spelling,) = queue.context["cl"].result_list
    assert spelling.alike == 2
    assert b"<b>New" not in queue.content
    decision = {"add_provider": "on", "gpu_model": "h100-sxm"}
    analyst_client.post(page("waitingquote_change", spelling.pk), decision)
    assert history() == [(5, 4), (6, Decimal("4.5"))]


def test_an_analyst_withdraws_with_a_reason(analyst_client, load):
    load(FIVE)
    chosen = {"action": "withdraw", "_selected_action": [PriceQuote.objects.first().pk]}
    assert (
        b"Quotes selected: 1" in analyst_client.post(page("pricequote_changelist"), chosen).content
    )
    analyst_client.post(page("pricequote_changelist"), {**chosen, "reason": "Typing error"})
    assert history() == [(5, 4), (4, None)]


def test_a_typed_rate_lets_foreign_quotes_in(analyst_client, load):
    load(FIVE, header=HEADER.replace("usd", "eur"))
    rate = {
        "base": "EUR",
        "quote": "USD",
        "rate": "1.5",
        "dated": "2026-07-01",
        "source": "Invented",
    }
    analyst_client.post(page("rate_add"), rate)
    run_jobs()
    assert history() == [(0, None), (5, 6)]
    assert not PriceQuote.objects.exclude(excluded_because="").exists()


def test_every_page_opens_for_an_analyst_and_none_for_procurement(client, analyst, procurer, load):
    record = load(FIVE + "2026-07-10,Newcomer,H100,12,\n")
    quote = PriceQuote.objects.waiting().get()
    lists = ("pricequote", "waitingquote", "priceimport", "indexvalue", "publishedindex", "rate")
    urls = [page(f"{name}_changelist") for name in lists] + [
        page("pricequote_changelist") + "?status=waiting&provider_name=Newcomer&gpu_name=H100",
        page("pricequote_changelist") + f"?price_import__id__exact={record.pk}&q=example",
        page("pricequote_change", quote.pk),
        page("waitingquote_change", quote.pk),
        page("priceimport_change", record.pk),
        page("priceimport_download_file", record.pk),
        page("priceimport_upload"),
        page("indexvalue_change", IndexValue.objects.get().pk),
        page("publishedindex_add"),
    ]
    for user, status in ((analyst, 200), (procurer, 302)):
        client.force_login(user)
        assert {url: client.get(url).status_code for url in urls} == dict.fromkeys(urls, status)


def test_a_price_that_names_only_a_family_has_its_own_series_until_it_is_named(tmp_path):
    lines = [f"2026-07-10,Example {n},H100,12,{n}\n" for n in (2, 3, 4, 5, 6)]
    (path := tmp_path / "bare.csv").write_text("date,provider,gpu,term,usd_hr\n" + "".join(lines))
    import_quotes(path, name=path.name)

    def standing():
        values = IndexValue.objects.filter(superseded_at=None)
        return set(values.values_list("gpu_model", "providers", "index_usd"))

    assert standing() == {("h100-unstated", 5, 4)}
    quote = PriceQuote.objects.waiting().first()
    resolve_names(quote, provider=quote.provider, gpu_model="h100-pcie")
    assert standing() == {("h100-unstated", 4, None), ("h100-pcie", 1, None)}
