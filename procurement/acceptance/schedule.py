"""How late a tranche is, what that has earned, and the dates on which rights lapse or arise."""

from collections.abc import Iterator
from datetime import date

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from procurement.acceptance.snapshot import AcceptanceInputs, Schedule
from procurement.assessment.repricing import schedule_of
from procurement.risks.damages import delay_damages


def reckon_schedule(inputs: AcceptanceInputs, *, tested: bool, accepted: bool) -> Schedule:
    terms = inputs.baseline.inputs.bid.delivery
    delivered = inputs.delivered_on
    if delivered and delivered > inputs.as_of:
        delivered = None
    late = days = damages = None
    if delivered or not tested:
        late = max(0, ((delivered or inputs.as_of) - inputs.due_on).days)
        # In the price's own currency, which is the one that damages are paid in.
        signed = inputs.baseline.inputs
        rate = Money(schedule_of(signed).headline, signed.bid.price.currency)
        if earned := delay_damages(terms, rate, inputs.gpus, late):
            days, damages = earned.days, earned.amount
    deemed = terms.deemed_accepted_on(delivered) if delivered else None
    notes = list(_delay(inputs, delivered, late, days))
    if not accepted:
        notes += _deadlines(inputs, delivered, late, deemed)
    return Schedule(
        due_on=inputs.due_on,
        delivered_on=delivered,
        days_late=late,
        damages_days=days,
        damages=damages,
        deemed_accepted_on=deemed,
        long_stop=terms.long_stop,
        notes=tuple(notes),
    )


def _delay(
    inputs: AcceptanceInputs, delivered: date | None, late: int | None, days: int | None
) -> Iterator[Message]:
    if late is None:
        yield msg(
            "tranche.no_delivery_date",
            "Record the day of delivery. Days late, damages and deemed acceptance depend on it.",
        )
    if not late:
        return
    if delivered is None:
        yield msg("tranche.undelivered", "No delivery is recorded, so the delay is still growing.")
    if days is None:
        yield msg("tranche.no_damages", "The contract states no damages for late delivery.")
        return
    yield msg(
        "tranche.damages",
        "Each day late earns {percent:g}% of the daily fee for this tranche's GPUs, before tax.",
        percent=inputs.baseline.inputs.bid.delivery.delay_damages_percent,
    )
    if days < late:
        yield msg("tranche.capped", "Damages reached their cap on day {days:,}.", days=days)


def _deadlines(
    inputs: AcceptanceInputs, delivered: date | None, late: int | None, deemed: date | None
) -> Iterator[Message]:
    if deemed and inputs.as_of < deemed:
        yield msg(
            "tranche.deemed_ahead",
            "Give the provider notice of any rejection before {day}, when the tranche is deemed "
            "accepted.",
            day=deemed,
        )
    elif deemed:
        yield msg(
            "tranche.deemed_passed",
            "Unless you gave notice before {day}, the provider may treat the tranche as accepted.",
            day=deemed,
        )
    stop = inputs.baseline.inputs.bid.delivery.long_stop
    if stop and late is not None and (delivered or inputs.as_of) > stop:
        yield msg(
            "tranche.long_stop_missed",
            "The tranche had not come by the long-stop date of {day}, so a right to walk away "
            "has arisen.",
            day=stop,
        )
    elif stop and inputs.as_of > stop:
        yield msg(
            "tranche.long_stop_passed",
            "The long-stop date of {day} has passed, and the tests do not support acceptance. "
            "Check whether the contract lets you walk away.",
            day=stop,
        )
