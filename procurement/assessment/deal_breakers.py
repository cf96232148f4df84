"""Combinations of findings that no sensible buyer signs as they stand."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from clustervet.i18n.messages import Message, msg
from procurement.assessment.conditions import answers_to
from procurement.assessment.snapshot import DealBreaker
from procurement.risks.results import Risks, Severity
from procurement.terms.tender import MustHaves

#: Each red flag, with the terms whose absence could hide it.
_WEAK_COUNTERPARTY = {
    "financing.shell_signer": ("parties.signer_is_special_purpose", "parties.guarantor"),
    "capacity.unfunded_hardware": ("capacity.hardware_funded",),
    "capacity.undisclosed_reseller": (
        "parties.reseller",
        "parties.hardware_owner",
        "parties.signing_entity",
    ),
}
_MAY_NEVER_COME = {
    "capacity.unfunded_hardware": ("capacity.hardware_funded",),
    "capacity.not_enough_power": ("capacity.powered_mw", "capacity.gpus_installed"),
}
_NO_WAY_OUT = {"capacity.no_long_stop": ("delivery.long_stop",)}


@dataclass(frozen=True)
class _Part:
    #: None where the bid leaves it open.
    holds: bool | None
    facts: tuple[Message, ...] = ()
    #: Together, these would clear it.
    changes: tuple[Message, ...] = ()


def find_deal_breakers(risks: Risks, wanted: MustHaves) -> tuple[DealBreaker, ...]:
    """One that is half shown and half unstated is unconfirmed, so that silence gains nothing."""
    waivers: dict[str, str] = {waiver.deal_breaker: waiver.reason for waiver in wanted.waivers}
    found = []
    for key, title, why, parts in _rules(risks, wanted):
        holding = [part for part in parts if part.holds]
        if holding and all(part.holds is not False for part in parts):
            found.append(
                DealBreaker(
                    key=key,
                    title=title,
                    why=why,
                    confirmed=len(holding) == len(parts),
                    facts=tuple(fact for part in holding for fact in part.facts),
                    remedies=tuple(
                        msg("deal_breaker.remedy", "{changes: }", changes=part.changes)
                        for part in parts
                    ),
                    waived_because=waivers.get(key),
                )
            )
    return tuple(found)


def _rules(risks: Risks, wanted: MustHaves) -> Iterator[tuple[str, Message, Message, list[_Part]]]:
    yield (
        "prepayment-at-risk",
        msg("deal_breaker.prepayment", "A large unsecured prepayment to a weak counterparty"),
        msg(
            "deal_breaker.prepayment.why",
            "If the bidder fails, nobody stands behind the money, and no GPUs may be "
            "there to claim.",
        ),
        [
            _prepaid(risks, wanted.deal_breaker_prepayment_percent),
            _flagged(risks, _WEAK_COUNTERPARTY),
        ],
    )
    yield (
        "no-way-out",
        msg("deal_breaker.no_way_out", "GPUs that may never come, with no right to leave"),
        msg(
            "deal_breaker.no_way_out.why",
            "The buyer could be bound for the whole term while it pays for cover elsewhere.",
        ),
        [_flagged(risks, _MAY_NEVER_COME), _flagged(risks, _NO_WAY_OUT)],
    )


def _prepaid(risks: Risks, limit: float) -> _Part:
    financing = risks.financing
    change = msg(
        "deal_breaker.prepayment.change",
        "Secure or cut the prepayment until at most {limit:g}% of the committed cash is unsecured.",
        limit=limit,
    )
    if financing.unsecured_percent is None:
        return _Part(None, changes=(change,))
    fact = msg(
        "deal_breaker.prepayment.fact",
        "{amount} would be unsecured, {percent:.0f}% of the committed cash",
        amount=financing.peak_unsecured,
        percent=financing.unsecured_percent,
    )
    over = round(financing.unsecured_percent, 4) > limit
    return _Part(over or (None if financing.unsecured_may_be_more else False), (fact,), (change,))


def _flagged(risks: Risks, rules: Mapping[str, tuple[str, ...]]) -> _Part:
    if flags := [f for f in risks.flags if f.rule in rules and f.severity is Severity.RED_FLAG]:
        return _Part(True, tuple(flag.title for flag in flags), tuple(flag.ask for flag in flags))
    hiding = {term for terms in rules.values() for term in terms}
    asked = [
        unknown.question
        for unknown in risks.unknowns
        if unknown.decisive and hiding.intersection(unknown.terms)
    ]
    return _Part(None, changes=(answers_to(asked),)) if asked else _Part(False)
