"""Forms that edit a stored record, and write only what the person changed."""

from functools import cached_property
from typing import Any

from django import forms

from clustervet.web.numbers import field_for_column


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class EditForm(forms.ModelForm[Any]):
    """A page cannot carry every value whole. Browsers rewrite line ends, a one-line box drops
    them, and a time loses its fractions, so a field that was left alone keeps what is stored.
    """

    class Meta:
        formfield_callback = field_for_column

    def __getitem__(self, name: str) -> forms.BoundField:
        """The page carries what it showed, so an old tab does not undo a colleague's edit."""
        field = self.fields.get(name)
        if field and name in self.initial and not self.instance._state.adding:
            carried = not self.is_bound or self._carries_initial(name, field)
            # A password's hash is a disabled field, and must not reach the page.
            field.show_hidden_initial = carried and not (field.disabled or field.widget.is_hidden)
        return super().__getitem__(name)

    def _carries_initial(self, name: str, field: forms.Field) -> bool:
        hidden = field.hidden_widget()
        key = self.add_initial_prefix(name)
        return not hidden.value_omitted_from_data(self.data, self.files, key)

    @cached_property
    def changed_data(self) -> list[str]:
        return [name for name in super().changed_data if not self._is_echo(self[name])]

    def _is_echo(self, field: forms.BoundField) -> bool:
        shown, sent = self.data.get(field.html_initial_name, field.initial), field.data
        if not (isinstance(shown, str) and isinstance(sent, str)):
            return False
        shown = _lines(shown)
        if not isinstance(field.field.widget, forms.Textarea):
            shown = shown.replace("\n", "")
        return shown.strip() == _lines(sent).strip()

    def _clean_fields(self) -> None:
        super()._clean_fields()  # type: ignore[misc]
        stored = not self.instance._state.adding
        for column in self.instance._meta.concrete_fields:
            name = column.name
            if name not in self.cleaned_data:
                continue
            if stored and name not in self.changed_data:
                self.cleaned_data[name] = getattr(self.instance, name)
            elif isinstance(self.cleaned_data[name], str):
                self.cleaned_data[name] = _lines(self.cleaned_data[name])


def as_edit_form(form: type[forms.ModelForm[Any]]) -> type[EditForm]:
    return type(form.__name__, (form, EditForm), {}) if not issubclass(form, EditForm) else form
