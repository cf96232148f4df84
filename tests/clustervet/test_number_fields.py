"""A number on a form is read as it was meant, or asked about."""

from decimal import Decimal

import pytest
from django import forms
from django.contrib import admin
from django.urls import get_resolver

from clustervet.web.numbers import AmountField, RealField, WholeField

PRICE = AmountField(currency="USD", hourly=True)


@pytest.mark.parametrize(
    ("field", "typed", "meant"),
    [
        (PRICE, "2,35", Decimal("2.35")),
        (PRICE, " $2.350 ", Decimal("2.35")),
        (PRICE, "2.000", 2),
        (AmountField(), "18,500,000", 18_500_000),
        (AmountField(), "18.500.000,50", Decimal("18500000.5")),
        (RealField(), "45,000", 45_000),
        (RealField(), "45\u202f000", 45_000),
        (RealField(percent=True), "99,950 %", 99.95),
        (WholeField(), "2,048", 2048),
        (WholeField(), "2.048", 2048),
        (WholeField(required=False), " ", None),
    ],
)
def test_what_is_clear_is_read(field, typed, meant):
    assert field.clean(typed) == meant


@pytest.mark.parametrize(
    ("field", "typed", "said"),
    [
        *((RealField(required=False), t, "is not a number") for t in ("1:30", "45k", "2-4", "nan")),
        (RealField(), "5%", "is not a number"),
        (RealField(), "1" + " " * 80 + "5", "is not a number"),
        (RealField(), "45.000", "write 45000 or 45"),
        (PRICE, "2,350", "write 2350 or 2.35"),
        (PRICE, "2,125", "write 2125 or 2.1250"),
        (PRICE, "€2.35", "marked as EUR"),
        (WholeField(), "$512", "no currency"),
        (WholeField(), "2,5", "whole number"),
    ],
)
def test_the_rest_is_asked_about(field, typed, said):
    with pytest.raises(forms.ValidationError, match=said):
        field.clean(typed)


@pytest.mark.parametrize("stored", ["12.000", "12.125", "0.000", "1250.0000"])
def test_a_stored_amount_is_shown_so_that_it_reads_back(stored):
    field = AmountField()
    assert field.clean(str(field.prepare_value(Decimal(stored)))) == Decimal(stored)


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def test_no_form_leaves_a_number_to_the_browser(rf, admin_user):
    assert get_resolver().url_patterns
    ours = ("clustervet.", "ratings.", "pricing.", "procurement.")
    kinds = [kind for kind in descendants(forms.BaseForm) if kind.__module__.startswith(ours)]
    fields = [field for kind in kinds for field in kind.base_fields.values()]
    request = rf.get("/")
    request.user = admin_user
    for desk in admin.site._registry.values():
        for page in (desk, *(inline(desk.model, admin.site) for inline in desk.inlines)):
            columns = [each for each in page.opts.fields if not each.is_relation]
            fields += [page.formfield_for_dbfield(each, request) for each in columns]
    numbers = [field for field in fields if isinstance(field, forms.IntegerField)]
    assert len(numbers) > 30
    assert [each.label for each in numbers if each.widget.input_type == "number"] == []


@pytest.mark.parametrize("field", [forms.DateField(), forms.DateTimeField()])
def test_a_date_field_takes_only_what_reads_one_way(field):
    assert str(field.clean("3 Apr 2026")).startswith("2026-04-03")
    with pytest.raises(forms.ValidationError):
        field.clean("03/04/2026")
