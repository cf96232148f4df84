"""The day by which the buyer must decide, and which reminder of it is due."""

from dataclasses import dataclass
from datetime import date

from clustervet.i18n.messages import Message, msg
from procurement.terms.clauses import Renewal

#: A tender takes months, so the first comes long before a claim's does.
REMINDER_DAYS = (1, 7, 14, 30, 60, 90, 150)
PASSED = -1


@dataclass(frozen=True, kw_only=True)
class Deadline:
    #: The last day of the term.
    ends_on: date
    automatic: bool | None
    #: None unless it renews itself and states its notice.
    notice_by: date | None

    @classmethod
    def of(cls, renewal: Renewal, ends_on: date) -> "Deadline":
        return cls(
            ends_on=ends_on, automatic=renewal.automatic, notice_by=renewal.notice_by(ends_on)
        )

    def days_left(self, today: date) -> int:
        return ((self.notice_by or self.ends_on) - today).days

    def reminder_due(self, today: date) -> int | None:
        """The nearest alone, so that a break in sending is not followed by a flood."""
        left = self.days_left(today)
        if left < 0:
            return PASSED if self.notice_by and today <= self.ends_on else None
        return next((days for days in REMINDER_DAYS if left <= days), None)

    def in_words(self, today: date) -> Message:
        days = {"day": self.notice_by, "end": self.ends_on}
        if self.notice_by and today > self.notice_by:
            return msg(
                "renewal.passed",
                "The last day for notice was {day}. Without it, the term renews after {end}.",
                **days,
            )
        if self.notice_by:
            return msg(
                "renewal.notice_by",
                "The contract renews itself after {end} unless you give notice by {day}.",
                **days,
            )
        if self.automatic:
            return msg(
                "renewal.notice_unknown",
                "The contract renews itself after {end}. Its notice period is not on record, so "
                "look it up now.",
                end=self.ends_on,
            )
        if self.automatic is None:
            return msg(
                "renewal.unstated",
                "The term ends on {end}. Whether it renews itself is not on record, so look that "
                "up now.",
                end=self.ends_on,
            )
        return msg(
            "renewal.ends", "The term ends on {end}, and does not renew itself.", end=self.ends_on
        )
