"""A reseller of a rival's GPUs carries that rival's risks, and is checked against its bid."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from clustervet.i18n.messages import Message, msg
from clustervet.terms.differences import as_text, label_of, values_of
from procurement.assessment.snapshot import Snapshot
from procurement.comparison.snapshot import Resale
from procurement.risks.checks.resale import ASK_OWNERS_FINANCES
from procurement.risks.results import Level, Risk, level_label, level_of
from procurement.terms.bid import BidTerms
from procurement.terms.companies import same_group

_BEST_FIRST = (Level.LOW, Level.MEDIUM, Level.UNKNOWN, Level.HIGH)
_CARRIED = "capacity", "financing"
#: The reseller can have no more of these than the owner has.
_OWNERS_TO_GIVE = (
    "capacity.gpus_installed",
    "capacity.gpus_accepted",
    "capacity.gpus_uncommitted",
    "capacity.powered_mw",
    "capacity.hardware_funded",
    "exit.lender_non_disturbance",
    "sla.guaranteed_spares",
)


def with_owners(snapshots: Mapping[str, Snapshot]) -> tuple[dict[str, Snapshot], list[Resale]]:
    """The dossiers as the comparison scores them. Alone, a dossier knows nothing of a rival."""
    scored, resales = dict(snapshots), []
    for name, reseller in snapshots.items():
        for owner in (each for each in snapshots.values() if _resells(reseller, each)):
            scored[name] = _carrying(scored[name], owner)
            resales.append(_resale(scored[name], owner))
    return scored, resales


def _resells(reseller: Snapshot, owner: Snapshot) -> bool:
    ours, theirs = reseller.inputs, owner.inputs
    names = theirs.provider, theirs.bid.parties.signing_entity
    return not same_group(ours.provider, theirs.provider) and any(
        same_group(ours.bid.parties.hardware_owner, name) for name in names
    )


def _carrying(reseller: Snapshot, owner: Snapshot) -> Snapshot:
    lines = tuple(
        replace(
            line,
            level=max(
                _own_level(reseller.risks.by_key[line.area]),
                owner.risks.by_key[line.area].level,
                key=_BEST_FIRST.index,
            ),
        )
        if line.area in _CARRIED
        else line
        for line in reseller.decision.risks
    )
    return replace(reseller, decision=replace(reseller.decision, risks=lines))


def _own_level(risk: Risk) -> Level:
    """Apart from the owner's finances, which the owner's bid answers for."""
    return level_of(risk.flags, [u for u in risk.unknowns if u.rule != ASK_OWNERS_FINANCES.id])


def _resale(reseller: Snapshot, owner: Snapshot) -> Resale:
    names = {"reseller": reseller.inputs.provider, "owner": owner.inputs.provider}
    text = msg(
        "resale.carries",
        "{reseller} resells the GPUs of {owner}, so it is scored no better than the owner's own "
        "bid on capacity risk ({capacity}) and financing risk ({financing}).",
        capacity=level_label(owner.risks.capacity.level),
        financing=level_label(owner.risks.financing.level),
        **names,
    )
    return Resale(
        bid=reseller.inputs.name,
        owner=owner.inputs.name,
        text=text,
        questions=tuple(_contradictions(reseller.inputs.bid, owner.inputs.bid, names)),
    )


def _contradictions(ours: BidTerms, theirs: BidTerms, names: dict[str, str]) -> Iterator[Message]:
    said, known = values_of(ours), values_of(theirs)
    more = [k for k in _OWNERS_TO_GIVE if None not in (said[k], known[k]) and said[k] > known[k]]
    pledged = said["finances.gpu_backed_loans"] is False and known["finances.gpu_backed_loans"]
    for key in (*more, *["finances.gpu_backed_loans"] * bool(pledged)):
        yield msg(
            "resale.contradiction",
            "“{term}”: {reseller} says {said}, but {owner} says {known}. Ask the reseller for the "
            "owner's written confirmation, without quoting the owner's bid.",
            term=label_of(BidTerms, key),
            said=as_text(BidTerms, key, said[key]),
            known=as_text(BidTerms, key, known[key]),
            **names,
        )
