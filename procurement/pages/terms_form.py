"""A form drawn from a dataclass of terms, and checked by the schema that checks files.

Each field is named by its key, such as "price.tranches[1].gpus", which is also how the schema
names a fault. What is typed is laid over the stored terms, so a term with no field is kept.
"""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django import forms

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.fingerprint import fingerprint
from clustervet.templatetags.figures import render, sentence
from clustervet.terms.declaration import Unit
from clustervet.terms.stated import as_choice
from clustervet.terms.tree import Shape, TermInfo, all_terms, select
from procurement.pages.term_fields import Caption, as_typed, caption_of, field_for
from procurement.terms.workbook.values import Cell, number_of

_MOST_ROWS = 60
_CURRENCY_GROUPS: dict[str, tuple[str]] = {Unit.ACCOUNTS: ("finances",), Unit.NEED_MONEY: ("need",)}


@dataclass(frozen=True)
class Section:
    """`keys` are dotted. A group's key stands for those of its terms not yet shown.

    A section with nothing left to show is left out.
    """

    title: str
    keys: tuple[str, ...]
    intro: str = ""
    open: bool = False


#: Ends a form, so that a term which no section names still has a place.
OTHER_TERMS = Section("Other terms", ("",))


class TermsForm(forms.Form):
    """Leaves the terms in `cleaned_data["terms"]`."""

    kind: type
    sections: Sequence[Section]
    #: What an empty choice is called.
    blank = "Not stated"

    based_on = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Mapping[str, Any] | None, stored: dict[str, Any]) -> None:
        # "Add a row" draws the form again as it was typed, without judging or saving it.
        self._growing = data.get("more", "") if data else ""
        super().__init__(None if self._growing else data)
        self._stored, self._sent = stored, data or {}
        self._rows: dict[str, int] = {}
        #: Keys that a fault names besides the one that it is shown at.
        self._involved: set[str] = set()
        self._terms: dict[Section, list[TermInfo]] = {}
        self.initial["based_on"] = fingerprint(stored)
        for section in self.sections:
            terms = select(self.kind, section.keys, lambda declared: declared.in_form)
            for term in terms:
                if not any(term in shown for shown in self._terms.values()):
                    self._terms.setdefault(section, []).append(term)
                    self._add(term)
        if self._growing:
            self.initial.update({name: self._sent.get(name, "") for name in self._sent})
            self.initial.update({name: False for name in self._boxes() if name not in self._sent})

    def caption(self, key: str) -> Caption:
        return caption_of(all_terms(self.kind)[key])

    def _add(self, term: TermInfo) -> None:
        value = _at(self._stored, term.key)
        if term.shape is Shape.ROWS:
            self._add_rows(term, value or [])
        else:
            self.fields[term.key] = field_for(term, self.caption(term.key), self.blank)
            self.initial[term.key] = as_typed(value)
        if term.may_state_none:
            label = f"{self.caption(term.key).label}: the bid says that there are none"
            self.fields[f"{term.key}:none"] = forms.BooleanField(label=label, required=False)
            self.initial[f"{term.key}:none"] = value == []

    def _add_rows(self, term: TermInfo, rows: list[dict[str, Any]]) -> None:
        sent = {name.partition("]")[0] for name in self._sent if name.startswith(f"{term.key}[")}
        count = min(len(sent), max(_MOST_ROWS, len(rows) + 1)) or len(rows) or 1
        self._rows[term.key] = count = count + (self._growing == term.key)
        for number in range(1, count + 1):
            row = rows[number - 1] if number <= len(rows) else {}
            for column in term.children.values():
                name = f"{term.key}[{number}].{column.name}"
                self.fields[name] = field_for(column, self.caption(column.key), self.blank)
                self.initial[name] = as_typed(row.get(column.name))
            remove = forms.BooleanField(label="Remove this row", required=False)
            self.fields[f"{term.key}[{number}]:remove"] = remove

    def _boxes(self) -> list[str]:
        return [name for name, each in self.fields.items() if isinstance(each, forms.BooleanField)]

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("based_on") not in ("", fingerprint(self._stored)):
            raise forms.ValidationError(
                "These terms were changed after you opened this page, so nothing was saved. "
                "Open the page again to see the change, then repeat yours."
            )
        self._read_numbers()
        if self.errors:
            return self.cleaned_data
        table = copy.deepcopy(self._stored)
        #: Empty rows are left out, so a row's place in the terms may not be its place on the page.
        self._row_on_page: dict[str, str] = {}
        for terms in self._terms.values():
            for term in terms:
                self._lay_over(table, term)
        try:
            self.cleaned_data["terms"] = schema.load(self.kind, table)
        except InputError as error:
            self.refuse(error)
        return self.cleaned_data

    def _read_numbers(self) -> None:
        """Respell what was typed as a file would have it. What was left alone stays as stored."""
        for name, typed in list(self.cleaned_data.items()):
            term = all_terms(self.kind).get(_without_rows(name))
            removed = self.cleaned_data.get(f"{name.rpartition('.')[0]}:remove")
            if term and term.kind in (int, float, Decimal) and not removed:
                try:
                    lines = [self._number(term, name, line) for line in typed.splitlines()]
                    self.cleaned_data[name] = "\n".join(lines)
                except InputError as error:
                    self.add_error(name, _as_sentence(sentence(error.problems[0].cause)))

    def _number(self, term: TermInfo, name: str, typed: str) -> str:
        if not typed.strip() or typed in self.initial[name].splitlines():
            return typed
        return f"{number_of(Cell(name, typed), term, self._currency(term)):f}"

    def _currency(self, term: TermInfo) -> str:
        keys = [key for key in all_terms(self.kind) if key.endswith(".currency")]
        groups = (*_CURRENCY_GROUPS.get(term.unit, ()), "price", "need")
        for key in (key for group in groups for key in keys if key.split(".")[-2] == group):
            if stated := self.cleaned_data.get(key) or _at(self._stored, key):
                return str(stated).upper()
        return "USD"

    def _lay_over(self, table: dict[str, Any], term: TermInfo) -> None:
        *groups, name = term.key.split(".")
        for group in groups:
            table = table.setdefault(group, {})
        value: Any
        if term.shape is Shape.ROWS:
            if not any(sent.startswith(f"{term.key}[") for sent in self._sent):
                return
            value = self._typed_rows(term)
        elif term.key not in self._sent:
            return
        elif term.shape is Shape.LIST:
            lines = self.cleaned_data[term.key].splitlines()
            value = as_choice(term, [line.strip() for line in lines if line.strip()])
        else:
            value = self.cleaned_data[term.key]
        if self.cleaned_data.get(f"{term.key}:none"):
            if value:
                self.add_error(f"{term.key}:none", "Untick this, or empty the list.")
            table[name] = []
        elif value:
            table[name] = value
        else:
            table.pop(name, None)

    def _typed_rows(self, term: TermInfo) -> list[dict[str, str]]:
        rows = []
        for number in range(1, self._rows[term.key] + 1):
            place = f"{term.key}[{number}]"
            cells = {
                each.name: self.cleaned_data[f"{place}.{each.name}"]
                for each in term.children.values()
            }
            if any(cells.values()) and not self.cleaned_data[f"{place}:remove"]:
                rows.append({name: text for name, text in cells.items() if text})
                self._row_on_page[f"{term.key}[{len(rows)}]"] = place
        return rows

    def refuse(self, error: InputError) -> None:
        """Put each problem beside its field. One of a group goes beside a field that it names."""
        for problem in error.problems:
            row, bracket, rest = problem.place.partition("]")
            name = self._row_on_page.get(row + bracket, row + bracket) + rest
            key = _without_rows(name)
            cause, named = self._in_form_words(problem, name)
            self._involved.update(named)
            candidates = [field for each in named for field in self._fields_at(each)]
            filled = [field for field in candidates if self._sent.get(field)]
            own = [each for each in (name, key) if each in self.fields]
            if places := own or filled or candidates or self._fields_at(name):
                self.add_error(places[0], cause)
            elif key in all_terms(self.kind):
                self.add_error(None, f"{self.caption(key).label}: {cause}")
            else:
                self.add_error(None, cause)

    def _fields_at(self, place: str) -> list[str]:
        under = (f"{place}.", f"{place}[")
        return [
            name
            for name in self.fields
            if place in (name, _without_rows(name)) or name.startswith(under)
        ]

    def _in_form_words(self, problem: Problem, place: str) -> tuple[str, list[str]]:
        """With labels for keys, and the places of the terms that it names."""
        if problem.cause.code == "schema.missing":
            return "Fill this in.", []
        if problem.cause.code not in ("schema.inconsistent", "cost.shares"):
            return _as_sentence(sentence(problem.cause)), []
        named = []

        def labelled(word: re.Match[str]) -> str:
            at = f"{place}.{word[0]}".lstrip(".")
            if _without_rows(at) not in all_terms(self.kind):
                return word[0]
            named.append(at)
            return f"“{self.caption(_without_rows(at)).label}”"

        # Quoted words are the user's own.
        text = re.sub(r"“[^”]*”|\w+(?:\.\w+)*", labelled, render(problem.cause))
        return _as_sentence(sentence(text)), named

    def layout(self) -> Iterator[dict[str, Any]]:
        """The sections, for site/tenders/_terms_form.html."""
        for section, terms in self._terms.items():
            names = [name for term in terms for name in self._names_of(term)]
            yield {
                "section": section,
                "filled": sum(any(self[n].value() for n in self._names_of(t)) for t in terms),
                "count": len(terms),
                "open": section.open
                or any(name in self.errors for name in names)
                or any(term.key in (self._growing, *self._involved) for term in terms),
                "fields": [
                    self[n] for t in terms if t.shape is not Shape.ROWS for n in self._names_of(t)
                ],
                "lists": [self._list(term) for term in terms if term.shape is Shape.ROWS],
            }

    def _names_of(self, term: TermInfo) -> list[str]:
        under = (f"{term.key}[", f"{term.key}:")
        return [name for name in self.fields if name == term.key or name.startswith(under)]

    def _list(self, term: TermInfo) -> dict[str, Any]:
        places = [f"{term.key}[{number}]" for number in range(1, self._rows[term.key] + 1)]
        return {
            "key": term.key,
            "id": "rows-" + term.key.replace(".", "-"),
            "caption": self.caption(term.key),
            "rows": [[self[n] for n in self.fields if n.startswith(place)] for place in places],
            "none": self[f"{term.key}:none"] if term.may_state_none else None,
        }

    def faults(self) -> list[forms.BoundField]:
        return [field for field in self if field.errors]


def _without_rows(name: str) -> str:
    return re.sub(r"\[\d+]", "", name)


def _as_sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


def _at(table: Any, key: str) -> Any:
    for step in key.split("."):
        table = table.get(step) if table else None
    return table
