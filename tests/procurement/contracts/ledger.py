"""What a contract should show, worked out day by day with none of the product's code.

It runs from 1 February 2027. A month below 99.5% earns 10% of its fee, and each day late earns
25% of a day's. One node is down from the 10th to the 20th of each month.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

START = date(2027, 2, 1)
MONTHS = (date(2027, 3, 1), date(2027, 4, 1))
LOG = (
    b"node,cause,occurred_at,recovered_at\n"
    b"n1,Xid 79,2027-03-10T00:00Z,2027-03-20T00:00Z\n"
    b"n1,Xid 79,2027-04-10T00:00Z,2027-04-20T00:00Z\n"
)


@dataclass
class Version:
    pk: int
    #: `date.min` for a correction.
    since: date
    term: str
    value: Decimal | int
    stands: bool = True


@dataclass
class Ledger:
    pk: int
    entered: dict
    versions: list[Version] = field(default_factory=list)
    delivered_on: date | None = None
    ended_on: date | None = None
    withdrawn: bool = False
    drawn: set[date] = field(default_factory=set)
    #: By the claim's id: the amount that was sent, and the month and amount of a payment.
    sent: dict[int, Decimal] = field(default_factory=dict)
    paid: dict[int, tuple[date, Decimal]] = field(default_factory=dict)

    def on(self, day, term):
        made = [v for v in self.versions if v.stands and v.term == term and v.since <= day]
        return max(made, key=lambda v: (v.since, v.pk)).value if made else self.entered[term]

    def days(self, month):
        first, last = self.delivered_on or START, self.ended_on or date.max
        days = (month + timedelta(days=number) for number in range(31))
        served = [day for day in days if day.month == month.month and first <= day <= last]
        return [] if self.withdrawn else served

    def fee(self, day):
        return 24 * self.on(day, "gpus") * self.on(day, "price")

    def availability(self, month):
        days = self.days(month)
        down = sum(10 <= day.day < 20 for day in days)
        return 100 - 100 * down / sum(self.on(day, "gpus") / 8 for day in days)

    def credit(self, month):
        earned = self.days(month) and self.availability(month) < 99.5
        return round(sum(map(self.fee, self.days(month))) / 10, 2) if earned else 0

    def received(self, month):
        return sum(amount for each, amount in self.paid.values() if each == month)

    def damages(self, as_of):
        late = ((self.delivered_on or as_of) - START).days
        return round(late * self.fee(self.delivered_on or START) / 4, 2)
