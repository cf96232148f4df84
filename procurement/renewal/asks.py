"""What to ask for before renewing: first what the record shows, then what the terms lacked."""

from collections.abc import Iterator
from datetime import timedelta

from clustervet.i18n.messages import msg
from clustervet.money import Money
from pricing.costing.months import add_months
from procurement.assessment.snapshot import Snapshot
from procurement.renewal.brief import Market, Record, RenewalAsk

_MOST = 6
#: The dossier's asks that the brief makes afresh, or that only a first delivery needs.
_SPENT = {
    "index_price", "term", "quantity", "billing_before_delivery", "setup", "warrant_record",
    "billing_start", "delay_damages", "acceptance", "long_stop",
}  # fmt: skip


def what_to_ask(terms: Snapshot, record: Record, market: Market) -> tuple[RenewalAsk, ...]:
    asks = {each.key: each for each in (*_on_price(terms, market), *_on_record(record))}
    for each in terms.asks:
        if each.key not in _SPENT:
            asks.setdefault(each.key, RenewalAsk(key=each.key, title=each.title, why=each.clause))
    return tuple(asks.values())[:_MOST]


def _on_price(terms: Snapshot, market: Market) -> Iterator[RenewalAsk]:
    place, asked = market.place, market.on_renewal or market.price
    if place and place.point.index and place.gap_percent and place.gap_percent > 0:
        share = place.point.index.amount / place.price.amount
        target = Money.rate(asked.amount * share, asked.currency)
        cut, start = asked.amount - target.amount, terms.cost.ends_on + timedelta(days=1)
        hours = terms.cost.gpus * 24 * (add_months(start, market.term_months) - start).days
        least = terms.inputs.bid.price.minimum_commitment_percent
        use = terms.inputs.tender.need.expected_use_percent
        hours = round(hours * max(use, 100 if least is None else least) / 100)
        in_full = f"{cut.normalize():,f} {asked.currency}"
        yield RenewalAsk(
            key="index_price",
            title=msg(
                "ask.index_price",
                "Bring the GPU price down to the index, {price}",
                price=target,
            ),
            why=msg(
                "renewal.why_index",
                "{cut} less on {hours:,} GPU-hours saves {saving} over {months} months.",
                cut=in_full,
                hours=hours,
                saving=Money.total(cut * hours, asked.currency),
                months=market.term_months,
            ),
        )
    elif terms.inputs.bid.renewal.automatic and market.on_renewal is None:
        yield RenewalAsk(
            key="renewal_price",
            title=msg("renewal.ask_price", "Fix the renewal price in writing"),
            why=msg("renewal.why_price", "The terms on record set no limit on it."),
        )


def _on_record(record: Record) -> Iterator[RenewalAsk]:
    due = [each for each in (record.credits, record.overcharges) if each]
    if (
        due
        and record.received
        and (left := sum(d.amount for d in due) - record.received.amount) > 0
    ):
        yield RenewalAsk(
            key="settle",
            title=msg(
                "renewal.ask_settle",
                "Have {amount} settled first",
                amount=Money(left, due[0].currency),
            ),
            why=msg(
                "renewal.why_settle",
                "Service credits and overcharges of that much have not come back, including any "
                "that were never claimed.",
            ),
        )
    if record.late_replacements:
        yield RenewalAsk(
            key="replacement",
            title=msg("renewal.ask_spares", "Back the replacement time with spares and a credit"),
            why=msg(
                "renewal.why_spares",
                "Nodes that came back later than promised: {count}.",
                count=record.late_replacements,
            ),
        )
    if record.late_detections:
        yield RenewalAsk(
            key="detection",
            title=msg("renewal.ask_detection", "Attach a credit to the detection time"),
            why=msg(
                "renewal.why_detection",
                "Faults that were detected late, or not by the provider: {count}.",
                count=record.late_detections,
            ),
        )
    loss, earned = record.loss, record.credits
    if record.missed and loss and loss.amount > (earned.amount if earned else 0):
        yield RenewalAsk(
            key="credits",
            title=msg("renewal.ask_credits", "Raise the credits to cover the lost hours"),
            why=msg(
                "renewal.why_credits",
                "Lost hours cost at least {loss} in fees, and the credits on record are {credits}.",
                loss=loss,
                credits=earned,
            ),
        )
    if unknown := sum(each.availability_percent is None for each in record.months):
        yield RenewalAsk(
            key="records",
            title=msg("renewal.ask_records", "Get the provider's outage records"),
            why=msg(
                "renewal.why_records",
                "Months whose availability is unknown: {count}. Credits may be due for them.",
                count=unknown,
            ),
        )
