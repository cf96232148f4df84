"""How far a mean time can be trusted, from the number of faults that were timed."""

from dataclasses import replace
from math import exp, sqrt

from scipy.special import ndtri

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Figure
from pricing.costing.health import faults_timed
from pricing.costing.plan import Plan

Z90 = float(ndtri(0.9))


def time_ends(plan: Plan, time: Figure, unmeasured: Figure) -> tuple[float, float]:
    """The multiples of a time at P10 and P90."""
    spreads = plan.assumptions.spreads
    spread = spreads.measured_time if time.basis is Basis.MEASURED else spreads.assumed_time
    count = faults_timed(time)
    if not count:
        return 1 / spread, spread
    # The mean of n exponential times has a relative error of 1/√n.
    spread = max(spread, exp(Z90 / sqrt(count)))
    # That says nothing of a lucky or staged fault, so allow that the next takes the default time.
    with_one_more = (count * time.value + unmeasured.value) / (count + 1)
    return 1 / spread, max(spread, with_one_more / time.value)


def is_thin(time: Figure, fewest: int) -> bool:
    count = faults_timed(time)
    return count is not None and count < fewest


def without_thin_gains(plan: Plan) -> Plan:
    """The plan with the default in place of each thin mean that beats it."""
    health, fewest = plan.health, plan.assumptions.times.fewest_timed_faults

    def cautious(time: Figure, unmeasured: Figure) -> Figure:
        return unmeasured if is_thin(time, fewest) and time.value < unmeasured.value else time

    return replace(
        plan,
        health=replace(
            health,
            detect_minutes=cautious(health.detect_minutes, health.unmeasured_detect_minutes),
            repair_hours=cautious(health.repair_hours, health.unmeasured_repair_hours),
        ),
    )


def describe_thin(plan: Plan) -> list[Message]:
    """A sentence for each time that rests on too few faults."""
    health, fewest = plan.health, plan.assumptions.times.fewest_timed_faults
    detect, repair = health.detect_minutes, health.repair_hours
    sentences = []
    if is_thin(detect, fewest):
        text = msg(
            "cost.thin.detect",
            "The time to detect a fault rests on a thin record (faults timed: {count:,}).",
            count=faults_timed(detect),
        )
        sentences.append(text)
    if is_thin(repair, fewest):
        text = msg(
            "cost.thin.repair",
            "The time until a node is back rests on a thin record (faults timed: {count:,}).",
            count=faults_timed(repair),
        )
        sentences.append(text)
    return sentences
