import random
from datetime import date
from decimal import Decimal
from io import StringIO
from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from clustervet.accounts.models import Activity
from clustervet.errors import ClashError, InputError
from clustervet.files.exports import csv_bytes, xlsx_bytes
from clustervet.intake.hints import Hints
from pricing.indices.calculator import index_files
from pricing.models import IndexValue, PriceImport, PriceQuote, PublishedIndex, Rate
from pricing.services.indices import refresh_indices
from pricing.services.price_files import remove_price_file, restore_price_file
from pricing.services.quote_corrections import correct_quote, reinstate_quotes, withdraw_quotes
from pricing.services.quote_exports import quote_rows
from pricing.services.quote_names import resolve_names
from pricing.services.quotes import correct_price_file, import_quotes
from ratings.models import Provider

HEADER = "date,provider,gpu,term_months,usd_per_gpu_hour\n"
WHY = {"reason": "A slip"}


def table(*prices, day="2026-07-10"):
    rows = (f"{day},Example {n},H100 SXM,12,{price}\n" for n, price in enumerate(prices))
    return HEADER + "".join(rows)


@pytest.fixture(autouse=True)
def _providers(db):
    for number in range(6):
        Provider.objects.create(name=f"Example {number}")


@pytest.fixture
def load(tmp_path):
    """Each call saves the file anew, with other bytes unless told otherwise."""
    saves = count(1)

    def load(content, *, resaved=True, **options):
        if isinstance(content, str):
            content = (content + "\n" * (next(saves) if resaved else 0)).encode()
        (tmp_path / "quotes").write_bytes(content)
        return import_quotes(tmp_path / "quotes", name="quotes.csv", **options)

    return load


def used():
    quotes = PriceQuote.objects.ready().filter(excluded_because="")
    return sorted(quotes.values_list("price", flat=True))


def priced(price):
    return PriceQuote.objects.current().filter(price=price)


def level(month="2026-07"):
    return IndexValue.objects.get(month=month, superseded_at=None).index_usd


def everything():
    models = (PriceImport, PriceQuote, IndexValue, Rate, Activity)
    return [list(model._base_manager.order_by("pk").values()) for model in models]


def page(name, *args):
    return reverse(f"admin:pricing_{name}", args=args)


@pytest.mark.parametrize(
    "again",
    [
        table(2, 3, 9),
        table(2, 3, "9.00").replace("H100 SXM", "NVIDIA H100 SXM5").replace("Example", "EXAMPLE"),
        table(2, 3, 9, 4),
        table(2, 3, 9) + "2026-07-10,Example 2,H100 SXM,12,9\n" * 2,
        table("2,mail", "3,mail", "9,mail").replace("hour\n", "hour,source\n"),
    ],
)
@pytest.mark.parametrize("withdrawn_first", [True, False])
def test_a_withdrawn_price_never_returns(load, again, withdrawn_first):
    load(table(2, 3, 9))
    if not withdrawn_first:
        load(again)
    withdraw_quotes(priced(9), **WHY)
    assert "Withdrawn, and left so" in load(again).summary
    assert [price for price in used() if price != 4] == [2, 3]
    reinstate_quotes(priced(9), **WHY)
    assert 9 in used()


def test_nor_under_a_spelling_that_is_matched_later(load):
    load(table(9))
    withdraw_quotes(priced(9), **WHY)
    load(table(9).replace("Example 0", "Nought"))
    provider = Provider.unscoped.get(name="Example 0")
    resolve_names(PriceQuote.objects.waiting().get(), provider=provider, gpu_model="h100-sxm")
    assert used() == []


def test_a_corrected_file_replaces_the_price_until_it_is_removed(load):
    load(table(2, "3.5", 4, 5, 6))
    second = load(table(2, 3, 4, 5, 6))
    assert "Earlier quotes corrected: 1." in second.summary
    assert (used(), level()) == ([2, 3, 4, 5, 6], 4)
    assert "Corrected since, and left so: 1." in load(table(2, "3.5", 4, 5, 6)).summary
    remove_price_file(second.record, **WHY)
    assert level() == Decimal("4.25")
    restore_price_file(second.record, **WHY)
    assert level() == 4


def test_the_index_command_reads_a_corrected_file_alike(tmp_path):
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    paths[0].write_text(table(2, "3.5", 4, 5, 6))
    paths[1].write_text(table(2, 3, 4, 5, 6))
    found = index_files(paths, Hints(), ())
    assert found.series[0].index.amount == 4
    assert [(row.file, row.line) for row in found.excluded if row.reason == "corrected"] == [
        (str(paths[0]), 3)
    ]


def test_two_deals_in_one_file_or_from_two_sources_both_count(load):
    row = "2026-07-10,Example 0,H100 SXM,12,{},{}\n"
    header = HEADER.replace("hour\n", "hour,source\n")
    load(header + row.format(2, "mail") + row.format(3, "mail"))
    load(header + row.format(4, "call"))
    assert used() == [2, 3, 4]


def test_a_row_that_left_its_file_is_pointed_out(load):
    load(table(2, 3))
    assert "still count: 1." in load(table(2)).summary


def test_an_emptied_cell_is_a_change(load):
    header = HEADER.replace("hour\n", "hour,source\n")
    load(table("2,mail", "3,mail").replace(HEADER, header))
    assert load(table(2, 3)).record is None
    assert "corrected: 2." in load(table("2,", ",mail").replace(HEADER, header)).summary
    assert list(PriceQuote.objects.current().values_list("price", "source")) == [
        (2, ""),
        (None, "mail"),
    ]


def test_a_typed_correction_outlasts_its_file(load, analyst):
    load(table("23.5"))
    wrong = PriceQuote.objects.get()
    for _ in range(2):
        right = correct_quote(wrong, {"price": Decimal("2.35")}, user=analyst, **WHY)
    load(table("23.5", 3))
    assert (used(), right.version, right.corrected_by) == ([Decimal("2.35"), 3], 2, analyst)
    with pytest.raises(ClashError):
        correct_quote(wrong, {"price": Decimal(5)}, **WHY)
    with pytest.raises(InputError, match="currency"):
        correct_quote(right, {"currency": "XYZ"}, **WHY)


@pytest.mark.parametrize("way", ["same bytes", "rewritten", "corrected", "removed first"])
def test_the_wrong_date_order_is_put_right_and_decisions_follow(load, way):
    content = table(2, 3, 9, 40, day="10/07/2026")
    wrong = load(content, resaved=False, hints=Hints(date_order="month-first")).record
    withdraw_quotes(priced(9), **WHY)
    correct_quote(priced(40).get(), {"price": Decimal(4)}, **WHY)
    if way == "removed first":
        remove_price_file(wrong, **WHY)
    if way == "rewritten":
        load(table(2, 3, 9, 40))
    elif way == "corrected":
        correct_price_file(wrong, date_order="day-first", user=None, **WHY)
    else:
        load(content, resaved=False, hints=Hints(date_order="day-first"))
    load(table(2, 3, 9, 40))
    assert used() == [2, 3, 4]
    assert {quote.dated for quote in PriceQuote.objects.current()} == {date(2026, 7, 10)}
    assert IndexValue.objects.get(month="2026-10", superseded_at=None).providers == 0


@pytest.mark.parametrize("write", [csv_bytes, lambda rows: xlsx_bytes({"Quotes": rows})])
def test_an_export_imports_back_unchanged_and_carries_edits(load, write):
    first = load(
        "date,provider,gpu,term,price,currency,region,source,checked_on,kind,basis\n"
        '2026-07-10,Example 0,H100 SXM,12,1.234,USD,-east,"=A1,\n- two",2026-07-09,spot,list\n'
        "2026-07-10,@Unknown,H100,0,3000,KRW,,,,,\n"
        "2026-07-10,Example 1,H100 SXM,12,,,,,,,\n"
        "2026-07-10,Example 2,H100 SXM,12,9,USD,,,,,\n"
        + "2026-07-10,Example 3,H100 SXM,12,5,USD,,,,,\n"
        * 2
    )
    assert priced("1.234").get().source == "=A1,\n- two"
    withdraw_quotes(priced(9), reason="Two\nlines")
    rows, before = [list(row) for row in quote_rows(PriceQuote.objects.all())], everything()
    assert "Nothing was added." in load(write(rows)).summary
    assert everything() == before

    rows[1][rows[0].index("term_months")] = 6
    rows[1][rows[0].index("region")] = ""
    edited = load(write(rows))
    assert (edited.record.warnings, edited.record.quotes.count()) == ([], 1)
    assert list(priced("1.234").values_list("term_months", "region")) == [(6, "")]
    rows[1][rows[0].index("price")] = 7
    with pytest.raises(ClashError, match="line 2"):
        load(write(rows))
    remove_price_file(first.record, **WHY)
    assert used() == [Decimal("1.234")]


def test_rates_import_once_and_leave_with_their_file(load):
    load(table(2, 3, 4, 5, 6).replace("usd", "eur"))
    rates = "Date,USD,JPY,CZK,DKK,GBP,\n2026-07-01,{},170,25,7.5,0.8,\n"
    wrong = load(rates.format(15)).record
    before = everything()
    assert "Nothing was added." in load(rates.format(15)).summary
    assert "differ from the file" in load(rates.format("1.5")).summary
    assert everything() == before
    remove_price_file(wrong, **WHY)
    assert (Rate.objects.count(), level()) == (0, None)
    load(rates.format("1.5"))
    assert level() == 6


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_deeds_leaves_one_price_a_provider_and_none_withdrawn(load, seed):
    chance, withdrawn = random.Random(seed), set()
    for _ in range(20):
        deed, files = chance.randrange(5), list(PriceImport.objects.all())
        quotes = list(PriceQuote.objects.ready())
        if deed == 0 and quotes:
            quote = chance.choice(quotes)
            withdraw_quotes(PriceQuote.objects.filter(pk=quote.pk), **WHY)
            withdrawn.add((quote.provider_name, quote.price))
        elif deed == 1 and files:
            chance.choice([remove_price_file, restore_price_file])(chance.choice(files), **WHY)
        else:
            content = table(*(chance.randint(2, 5) for _ in range(3)))
            load(content)
            before = everything()
            load(content)
            assert everything() == before
        counted = list(PriceQuote.objects.ready().values_list("provider_name", "price"))
        assert len(counted) == len(dict(counted))
        assert not withdrawn & set(counted)
    assert refresh_indices(reason="Afresh") == 0


def test_an_analyst_mends_by_page(analyst_client, load):
    record = load(table(2, 30, 4, 5, 6)).record
    quote = priced(30).get()
    url = page("pricequote_correct", quote.pk)
    assert url in analyst_client.get(page("pricequote_change", quote.pk)).text
    form = analyst_client.get(url).context["form"]
    sent, before = {f.name: f.value() for f in form if f.value() not in (None, "")}, everything()
    assert "Nothing changed." in analyst_client.post(url, sent, follow=True).text
    assert "Give a reason." in analyst_client.post(url, sent | {"price": 3}).text
    assert everything() == before
    assert "30 → 3" in analyst_client.post(url, sent | {"price": 3} | WHY, follow=True).text
    assert level() == 4

    for verb, expected in (("withdraw_one", None), ("reinstate_one", 4)):
        analyst_client.post(page(f"pricequote_{verb}", priced(3).get().pk), WHY)
        assert level() == expected
    for verb, expected in (("remove", None), ("restore", 4)):
        url = page(f"priceimport_{verb}", record.pk)
        assert url in analyst_client.get(page("priceimport_change", record.pk)).text
        analyst_client.post(url, WHY)
        assert level() == expected

    url, before = page("priceimport_correct", record.pk), everything()
    analyst_client.post(url, {"replacement": SimpleUploadedFile("bad.csv", b"a,b\n1,2\n")} | WHY)
    assert everything() == before
    other = SimpleUploadedFile("right.csv", table(7, 8).replace(",12,", ",6,").encode())
    analyst_client.post(url, {"replacement": other} | WHY)
    assert used() == [7, 8]
    chosen = {"action": "export_csv", "_selected_action": [priced(7).get().pk]}
    assert (
        ",Example 0,H100 SXM,6,7" in analyst_client.post(page("pricequote_changelist"), chosen).text
    )
    chosen = {"action": "remove_selected", "_selected_action": [PriceImport.objects.first().pk]}
    analyst_client.post(page("priceimport_changelist"), chosen | WHY)
    assert used() == []


def test_typed_rates_and_published_figures_are_changed_and_deleted(analyst_client):
    figure = {"publisher": "Invented Research", "gpu_model": "h100-sxm", "term_months": 12}
    figure |= {"month": "2026-07-01", "published_on": "2026-08-01", "credit": "Invented"}
    rate = {"base": "EUR", "quote": "USD", "dated": "2026-07-01", "source": "Invented"}
    for model, given, key in ((PublishedIndex, figure, "index_usd"), (Rate, rate, "rate")):
        name = model._meta.model_name
        analyst_client.post(page(f"{name}_add"), given | {key: 15})
        pk = model.objects.get().pk
        analyst_client.post(page(f"{name}_change", pk), given | {key: "1.5"})
        assert getattr(model.objects.get(), key) == Decimal("1.5")
        analyst_client.post(page(f"{name}_delete", pk), {"post": "yes"})
        assert not model.objects.exists()


def test_the_command_imports_once_exports_and_removes(tmp_path):
    def prices(*arguments):
        call_command("prices", *map(str, arguments), stdout=(out := StringIO()))
        return out.getvalue()

    (path := tmp_path / "quotes.csv").write_text(table(2, 3))
    prices("import", path)
    assert "Nothing was added." in prices("import", path)
    assert "Quotes written: 2." in prices("export", tmp_path / "out.xlsx")
    assert "Nothing was added." in prices("import", tmp_path / "out.xlsx")
    assert "Removed." in prices("remove", path, "--reason", "Wrong file")
    assert used() == []
    prices("import", path)
    assert used() == [2, 3]
