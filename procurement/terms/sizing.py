"""The term and size that a bid has where it states none, and those of a contract made from it."""

from dataclasses import replace

from pricing.costing.commitment import within_cluster
from pricing.costing.speeds import in_own_gpus
from pricing.terms import Need
from procurement.terms.bid import BidTerms


def same_price(first: BidTerms, second: BidTerms) -> bool:
    """A revision that keeps its price is still for the term and size of that price."""
    return all(
        getattr(first.price, name) == getattr(second.price, name)
        for name in ("per_gpu_hour", "per_node_month", "total")
    )


def as_entered(terms: BidTerms, need: Need, *, gpus: int, term_months: int) -> BidTerms:
    """States the size and term that were asked for at the time, where the need has moved since."""
    price = terms.price
    if not price.term_months and term_months != need.term_months:
        price = replace(price, term_months=term_months)
    then, now = (
        in_own_gpus(replace(need, gpus=n, ramp=()), terms.cluster) for n in (gpus, need.gpus)
    )
    offered = within_cluster(then.gpus, terms.cluster)
    if not (price.gpus or price.tranches) and offered != within_cluster(now.gpus, terms.cluster):
        price = replace(price, gpus=offered)
    return replace(terms, price=price)


def as_rented(terms: BidTerms, need: Need) -> tuple[BidTerms, Need]:
    """A contract's need is what was rented, so its size and term each stand in one place."""
    need = in_own_gpus(need, terms.cluster)
    rented = terms.commitment(need)
    need = replace(need, gpus=rented.gpus, term_months=rented.term_months, ramp=())
    price = replace(terms.price, gpus=None, fewest_gpus=None, term_months=None)
    return resized(replace(terms, price=price), need), need


def resized(terms: BidTerms, need: Need) -> BidTerms:
    """So that a contract is for the need's GPUs, whatever its terms say of the cluster's size."""
    beyond = not terms.price.tranches and within_cluster(need.gpus, terms.cluster) != need.gpus
    return replace(terms, price=replace(terms.price, gpus=need.gpus if beyond else None))
