"""The days of each row of a table: from its columns, or else its words, or else its invoice."""

import re
from collections.abc import Sequence
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.tables import Table
from procurement.invoices import cautions
from procurement.invoices import worded_days as worded
from procurement.invoices.files import Given
from procurement.invoices.lines import Kind
from procurement.invoices.periods import Days, orders_for, periods_of, up_to_last_day

_PUTS_RIGHT = re.compile(r"(?i)correct|overbill|overcharge|adjust|refund|credit|정정|환불")


class RowDays:
    def __init__(
        self,
        table: Table,
        document: Document,
        given: Given,
        labels: Sequence[str],
        kinds: Sequence[Kind],
        amounts: Sequence[Decimal],
    ) -> None:
        self._table, self._given = table, given
        self._labels, self._kinds, self._amounts = labels, kinds, amounts
        self._dated = table.texts("invoice date")
        self._stated = periods_of(table, document)
        orders = orders_for([word for label in labels for word in label.split()], document)
        self._ranges = [worded.range_named(label, orders) for label in labels]

    def of(self, rows: Sequence[int]) -> tuple[dict[int, Days], list[Message]]:
        """For one invoice, with any reasons to doubt them. A month alone moves no charge."""
        usual = self._usual(rows)
        found = {row: self._stated[row] or self._ranges[row] or usual for row in rows}
        undated = [row for row in rows if not (self._stated[row] or self._ranges[row])]
        months = {r: m for r in undated if (m := worded.month_named(self._labels[r], usual[0]))}
        fees = {row: month for row, month in months.items() if self._is_fee(row)}
        together = worded.are_billed_together(fees, usual)
        doubtful = [row for row in undated if worded.names_a_range(self._labels[row])]
        for row, month in months.items():
            puts_right = self._amounts[row] < 0 and _PUTS_RIGHT.search(self._labels[row])
            if (together and month in fees.values()) or (puts_right and month[1] < usual[0]):
                found[row] = month
            elif row in fees and worded.are_apart(month, usual):
                doubtful.append(row)
        doubts = [
            msg(
                "invoice.other_days",
                "Row {row} names other days than the invoice does.",
                row=self._table.lines[row],
            )
            for row in doubtful
        ]
        unread = [
            row
            for row in rows
            if self._is_fee(row) and row not in doubtful
            if worded.may_name_others(self._labels[row], self._ranges[row], found[row])
        ]
        # An invoice has one date, so several are those of its rows' use.
        unread += [row for row in undated if self._dated[row] not in ("", self._dated[rows[0]])]
        return found, doubts + [cautions.on_days(f"Row {self._table.lines[r]}") for r in unread]

    def _is_fee(self, row: int) -> bool:
        return self._kinds[row] == "gpu" and self._amounts[row] > 0

    def _usual(self, rows: Sequence[int]) -> Days:
        """A line with no days of its own, such as tax or a discount, goes with the GPUs."""
        if days := self._span({row: self._stated[row] for row in rows}):
            return days
        first, last = self._given.first, self._given.last
        if first and last:
            return up_to_last_day(first, last)
        named = {r: self._ranges[r] or worded.month_named(self._labels[r], None) for r in rows}
        if all(named[row] for row in rows if self._is_fee(row)) and (days := self._span(named)):
            return days
        cause = msg(
            "invoice.no_period",
            "The file does not say which days it charges for. Give the first and last.",
        )
        raise InputError(cause, place="last" if first else "first")

    def _span(self, by_row: dict[int, Days | None]) -> Days | None:
        dated = [(self._kinds[row], days) for row, days in by_row.items() if days]
        spans = [days for kind, days in dated if kind == "gpu"] or [days for _, days in dated]
        return (min(each[0] for each in spans), max(each[1] for each in spans)) if spans else None
