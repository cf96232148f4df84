"""The number field of every form. A browser's own drops what it cannot read: 2,35 becomes 235."""

from decimal import Decimal
from typing import Any

from django import forms
from django.db import models

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake import cells
from clustervet.intake.typed_numbers import check_currency, typed_number, unmistakable
from clustervet.templatetags.figures import sentence


class _Typed(forms.IntegerField):
    widget = forms.TextInput
    whole = False

    def __init__(
        self, *, percent: bool = False, hourly: bool = False, currency: str = "", **options: Any
    ) -> None:
        """A currency's sign is taken only where `currency` says which it must be."""
        self.percent, self.hourly, self.currency = percent, hourly, currency
        super().__init__(**options)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"inputmode": "numeric" if self.whole else "decimal"}

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, Decimal) and str(value).endswith(".000"):
            return unmistakable(value)
        return value

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and (value := value.strip()):
            try:
                value = f"{self._read(value):f}"
            except InputError as error:
                raise forms.ValidationError(f"{sentence(error.problems[0].cause)}.") from None
        return super().to_python(value)

    def _read(self, text: str) -> Decimal:
        if self.currency:
            check_currency(text, self.currency)
        elif cells.currency_in(text):
            raise InputError(msg("number.no_currency", "write the number alone, with no currency"))
        bare = (text.rstrip("%％") or text) if self.percent else text
        return typed_number(bare, whole=self.whole, percent=self.percent, hourly=self.hourly)


class WholeField(_Typed):
    whole = True


class RealField(_Typed, forms.FloatField):
    pass


class AmountField(_Typed, forms.DecimalField):
    pass


_FOR_COLUMNS = {
    models.IntegerField: WholeField,
    models.FloatField: RealField,
    models.DecimalField: AmountField,
}


def number_field_for(column: "models.Field[Any, Any]") -> type[forms.Field] | None:
    fitting = (field for kind, field in _FOR_COLUMNS.items() if isinstance(column, kind))
    return None if column.choices else next(fitting, None)


def field_for_column(column: "models.Field[Any, Any]", **options: Any) -> Any:
    """A model form's `formfield_callback`."""
    if field := number_field_for(column):
        options["form_class"] = field
    return column.formfield(**options)
