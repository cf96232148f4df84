"""The best combinations of bids, set beside the best single one."""

from collections.abc import Iterator, Mapping, Sequence

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.results import Offer
from pricing.costing.shares import Split
from pricing.costing.splits import best_splits
from pricing.terms import ExchangeRate
from procurement.assessment.snapshot import Snapshot
from procurement.comparison.snapshot import ComparedBid, SharedSite, SplitAward
from procurement.terms.companies import same_group

_SHOWN = 3


def split_awards(
    bids: Sequence[ComparedBid],
    snapshots: Mapping[str, Snapshot],
    offers: Mapping[str, Offer],
    shared: Sequence[SharedSite],
    rates: tuple[ExchangeRate, ...],
) -> tuple[SplitAward, ...]:
    """Among the ranked bids, which come first in `bids`."""
    ranked, inputs = [bid for bid in bids if bid.rank], snapshots[bids[0].name].inputs
    need = inputs.tender.need
    if not need.reference_gpu:
        # The need is then for so many GPUs of any one model, and not for so much work.
        speeds = [speed.of_model if (speed := offers[b.name].speed) else 1 for b in ranked]
        ranked = [bid for bid, speed in zip(ranked, speeds, strict=True) if speed == speeds[0]]
    if len(ranked) < 2 or inputs.tender.must_haves.one_supplier:
        return ()
    found = best_splits(
        need,
        [offers[bid.name] for bid in ranked],
        rates=rates,
        as_of=inputs.as_of,
        assumptions=inputs.assumptions,
    )
    names, single = {bid.provider: bid.name for bid in ranked}, ranked[0]
    alone = single.cost.totals.need.present_cost
    assert alone is not None
    if speed := offers[single.name].speed:
        alone = Money.total(float(alone.amount) / speed.slowdown, alone.currency)
    awards = []
    for split in found[:_SHOWN]:
        parts = tuple(names[share.offer] for share in split.shares)
        extra = Money(split.present_cost.amount - alone.amount, alone.currency)
        linked = _is_linked(parts, snapshots, shared)
        said = _against(extra, single), *_protection(split, linked=linked)
        awards.append(SplitAward(bids=parts, cost=split, extra=extra, remarks=said))
    return tuple(awards)


def _is_linked(
    parts: Sequence[str], snapshots: Mapping[str, Snapshot], shared: Sequence[SharedSite]
) -> bool:
    providers = [snapshots[name].inputs.provider for name in parts]
    return any(set(site.bids) <= set(parts) for site in shared) or any(
        same_group(name, other) for at, name in enumerate(providers) for other in providers[:at]
    )


def _against(extra: Money, single: ComparedBid) -> Message:
    figures = {"amount": Money(abs(extra.amount), extra.currency), "name": single.provider}
    if extra.amount < 0:
        return msg("split.saves", "It costs {amount} less than {name} alone.", **figures)
    return msg("split.costs", "It costs {amount} more than {name} alone.", **figures)


def _protection(split: Split, *, linked: bool) -> Iterator[Message]:
    if linked:
        yield msg("split.linked", "These suppliers are not independent, and may fail together.")
        return
    largest = split.shares[0]
    yield msg(
        "split.protects",
        "If {name} is late or fails, the rest still supply {percent:.0f}% of the need.",
        name=largest.offer,
        percent=sum(share.percent for share in split.shares[1:]),
    )


def advice_on_splits(splits: Sequence[SplitAward]) -> Iterator[Message]:
    if splits and (best := splits[0]).extra.amount < 0:
        yield msg(
            "advice.split",
            "Consider a split award between {names}. {saving}",
            names=[share.offer for share in best.cost.shares],
            saving=best.remarks[0],
        )
