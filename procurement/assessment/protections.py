"""Clauses worth asking for although no model can put a price on them."""

from collections.abc import Iterator

from clustervet.i18n.messages import Message, msg
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import Ask, Gain


def protections(inputs: BidInputs) -> Iterator[Ask]:
    """A protection that the bid does not state is asked for, like one that it refuses."""
    bid = inputs.bid
    if bid.sla.down_means != "gpu-or-fabric-fault":
        yield _ask(
            "downtime",
            msg("ask.downtime", "Count GPU and fabric faults as downtime"),
            msg("ask.downtime.reason", "A node can answer on the network and still run no job."),
            msg(
                "clause.downtime",
                "A node is down from the moment that any of its GPUs or fabric links fails until "
                "a working node is back in the scheduler.",
            ),
        )
    if not bid.delivery.acceptance_tests or not bid.exit.on_failed_acceptance:
        yield _ask(
            "acceptance",
            msg("ask.acceptance", "Make the contract depend on the acceptance tests"),
            msg("ask.acceptance.reason", "The tests so far were not of what will be delivered."),
            msg(
                "clause.acceptance",
                "A tranche is accepted only when it passes the attached acceptance plan. If it "
                "fails twice, the buyer may cancel it and recover all that was paid for it.",
            ),
        )
    if bid.delivery.long_stop is None:
        yield _ask(
            "long_stop",
            msg("ask.long_stop", "Set a long-stop date"),
            msg("ask.long_stop.reason", "Without one, the buyer is bound however late it gets."),
            msg(
                "clause.long_stop",
                "If a tranche has not been accepted 90 days after its delivery date, the buyer "
                "may end the contract and recover all prepayments.",
            ),
        )
    if bid.sla.sole_remedy is not False or not bid.exit.on_chronic_breach:
        yield _ask(
            "chronic_breach",
            msg("ask.chronic_breach", "Keep the right to leave after repeated breaches"),
            msg("ask.chronic_breach.reason", "Credits repay only a small part of an outage."),
            msg(
                "clause.chronic_breach",
                "Credits are not the buyer's only remedy. If availability misses the commitment "
                "in any three months out of twelve, the buyer may end the contract at no charge.",
            ),
        )
    if (
        bid.parties.signer_is_special_purpose
        and (bid.parties.guarantor or "none").lower() == "none"
    ):
        yield _ask(
            "guarantor",
            msg("ask.guarantor", "Get a guarantee from the parent company"),
            msg("ask.guarantor.reason", "A special-purpose company may have nothing to pay with."),
            msg(
                "clause.guarantor",
                "The provider's parent guarantees every obligation under this contract, refunds "
                "and damages included.",
            ),
        )
    pledged = bid.finances.gpu_backed_loans is not False and not bid.exit.lender_non_disturbance
    if pledged or not bid.exit.on_insolvency:
        yield _ask(
            "insolvency",
            msg("ask.insolvency", "Provide for the provider's insolvency"),
            msg("ask.insolvency.reason", "A lender could otherwise take the GPUs in mid-term."),
            msg(
                "clause.insolvency",
                "Every lender with security over the hardware agrees in writing to leave the "
                "service running. On insolvency the buyer may end the contract and take its data.",
            ),
        )
    if not bid.sla.log_access:
        yield _ask(
            "log_access",
            msg("ask.log_access", "Get access to the fault logs"),
            msg("ask.log_access.reason", "A credit cannot be claimed without proof of the outage."),
            msg(
                "clause.log_access",
                "The buyer may at any time read the kernel, Xid, health-check and scheduler logs "
                "of its nodes.",
            ),
        )


def _ask(key: str, title: Message, reason: Message, clause: Message) -> Ask:
    return Ask(key=key, title=title, gain=Gain.NOT_PRICED, value=None, reason=reason, clause=clause)
