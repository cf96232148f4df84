"""The entry point of the shortlist."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from clustervet.provenance import Basis
from pricing.costing.assumptions import shipped_assumptions
from pricing.costing.health import Health, derive_health
from pricing.costing.results import Offer
from pricing.costing.speeds import speed_of
from pricing.quotes import INDEX_CURRENCY
from pricing.shortlist.overheads import Fleets
from pricing.shortlist.prices import labelled, price_cautions, price_for
from pricing.shortlist.records import (
    Candidate,
    KnownPrice,
    LeftOut,
    PublishedRating,
    RankedCluster,
    Shortlist,
    ShortlistInputs,
    jobs_of,
)
from pricing.shortlist.screening import Mask, Rule, Screen
from pricing.shortlist.untested import spread, standing, untested_offer
from pricing.terms import Price
from pricing.work import REFERENCE, WORK_NOTE
from ratings.scoring.scorecard import Tier

_NOTES = (
    msg(
        "shortlist.note.fees",
        "The cost is the GPU price plus the time lost to failures and any spare nodes. It leaves"
        " out tax, storage, network, control plane, support, scheduling premiums, setup and exit"
        " fees, engineering time, the cost of prepaying and SLA credits.",
    ),
    msg(
        "shortlist.note.capacity",
        "A cluster's size is its whole size. Ask the provider how many GPUs are free.",
    ),
    WORK_NOTE,
)
_NO_PRICE = msg("shortlist.out.price", "Neither a quote nor an index gives it a price.")
_NOTHING = msg("shortlist.out.nothing", "It has neither a published verdict nor a quote.")
_ENDLESS = msg("shortlist.out.endless", "A job of this size would in practice never finish on it.")


class Market:
    """What was published on one day, arranged once so that each shortlist is quick."""

    def __init__(self, candidates: Sequence[Candidate], as_of: date) -> None:
        self._candidates, self._as_of = tuple(candidates), as_of
        self.gpu_models = {each.spec.gpu_model for each in candidates if each.spec.gpu_model}
        #: Of clusters. Price lists name hundreds of zones.
        self.regions = {c.spec.region for c in candidates if c.spec.region and c.listed.cluster_id}
        self._screen = Screen(candidates)
        #: The orders at which some price changes. Between two of them, the prices are the same.
        self._sizes = {0} | {p.least_gpus or 0 for each in candidates for p in each.quotes}
        self._quoted = np.array([bool(each.quotes) for each in candidates], dtype=bool)
        self._is_cluster = np.array([c.listed.cluster_id is not None for c in candidates], bool)
        self._health = {
            n: _health(each.rating, as_of) for n, each in enumerate(candidates) if each.rating
        }
        by_model = defaultdict(list)
        for n in self._health:
            by_model[candidates[n].spec.gpu_model].append(n)
        self._by_model = {model: np.array(positions) for model, positions in by_model.items()}
        self._fleets = Fleets(
            len(candidates), [(n, candidates[n].spec, health) for n, health in self._health.items()]
        )
        self._priced = lru_cache(maxsize=256)(self._nearest_prices)
        self._ordered = lru_cache(maxsize=256)(self._untested_in_order)

    def shortlist(self, inputs: ShortlistInputs) -> Shortlist:
        jobs = jobs_of(inputs.gpus, inputs.workload, inputs.job_gpus)
        rules, tested = list(self._screen.rules(inputs)), self._screen.tested
        size = max(size for size in self._sizes if size <= inputs.gpus)
        prices, dollars = self._priced(inputs.term_months, size)
        overheads = self._fleets.overheads(inputs.gpus, jobs)
        rules += [
            Rule(_NOTHING, ~tested & ~self._quoted),
            Rule(_NO_PRICE, np.isnan(dollars)),
            Rule(_ENDLESS, tested & np.isinf(overheads[0])),
        ]
        remaining, left_out = np.ones(len(tested), dtype=bool), []
        for rule in rules:
            out = remaining & rule.applies & (tested if rule.unknown else True)
            remaining &= ~out
            if len(clusters := np.flatnonzero(out & self._is_cluster)):
                named = tuple(self._candidates[n].listed for n in clusters[: inputs.limit])
                left_out.append(LeftOut(reason=rule.reason, count=len(clusters), clusters=named))
        paces = self._paces(inputs, remaining & tested)
        costs = dollars * (1 + overheads[0])
        known = remaining & tested & ~np.isnan(paces)
        ranked = _cheapest_first(known, costs / paces)
        ranked += _cheapest_first(remaining & tested & ~known, costs)
        offers = self._ordered(inputs.term_months, size, inputs.workload)
        untested = self._one_per_offer(offers[remaining[offers]].tolist())
        sellers = (self._candidates[n].listed.provider_id for n in untested)
        return Shortlist(
            as_of=self._as_of,
            jobs=jobs,
            ranked_count=len(ranked),
            ranked=tuple(
                self._ranked(n, rank, prices[n], overheads[:, n].tolist(), inputs, paces[n])
                for rank, n in enumerate(ranked[: inputs.limit], 1)
            ),
            untested_count=len(untested),
            untested=tuple(
                untested_offer(
                    self._candidates[n],
                    prices[n],
                    (rule.reason for rule in rules if rule.applies[n]),
                    inputs,
                    self._as_of,
                )
                for n in spread(untested, sellers, inputs.limit)
            ),
            left_out=tuple(left_out),
            notes=_NOTES,
        )

    def _paces(self, inputs: ShortlistInputs, among: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Against an H100 SXM, so that a figure does not depend on what else is listed."""
        paces = np.full(len(among), np.nan)
        for model, positions in self._by_model.items():
            if among[positions].any():
                paces[positions] = speed_of((), inputs.workload, REFERENCE, model).value or np.nan
        return paces

    def _nearest_prices(
        self, months: int, gpus: int
    ) -> tuple[dict[int, KnownPrice], NDArray[np.float64]]:
        found = (price_for(candidate, months, gpus) for candidate in self._candidates)
        prices = {n: price for n, price in enumerate(found) if price}
        dollars = np.full(len(self._candidates), np.nan)
        dollars[list(prices)] = [float(price.usd.amount) for price in prices.values()]
        return prices, dollars

    def _untested_in_order(self, months: int, gpus: int, workload: str) -> NDArray[np.intp]:
        standings = {
            n: standing(self._candidates[n], price, months, gpus, workload)
            for n, price in self._priced(months, gpus)[0].items()
            if not self._screen.tested[n]
        }
        return np.array(sorted(standings, key=standings.__getitem__), dtype=np.intp)

    def _one_per_offer(self, positions: list[int]) -> list[int]:
        """A price list may name dozens of regions for one GPU. The first one stands for them."""
        first: dict[object, int] = {}
        for n in positions:
            listed, spec = self._candidates[n].listed, self._candidates[n].spec
            first.setdefault((listed.provider_id, listed.cluster_id, spec.gpu_model), n)
        return list(first.values())

    def _ranked(
        self,
        n: int,
        rank: int,
        price: KnownPrice,
        overheads: list[float],
        inputs: ShortlistInputs,
        pace: float,
    ) -> RankedCluster:
        candidate, health = self._candidates[n], self._health[n]
        rating, spec = candidate.rating, candidate.spec
        assert rating is not None
        planned, low, high = (float(price.usd.amount) * (1 + each) for each in overheads)
        expired = rating.valid_until is not None and rating.valid_until < self._as_of
        return RankedCluster(
            **vars(candidate.listed),
            rank=rank,
            gpu_model=spec.gpu_model,
            region=spec.region,
            rating_id=rating.id,
            tier=rating.tier,
            expired=expired,
            evidence_age_days=self._age(rating.summary.newest_evidence),
            oldest_evidence_age_days=self._age(rating.summary.oldest_evidence),
            price=labelled(price, self._as_of),
            per_useful_gpu_hour=Money.rate(planned, INDEX_CURRENCY),
            per_useful_gpu_hour_low=Money.rate(low, INDEX_CURRENCY),
            per_useful_gpu_hour_high=Money.rate(high, INDEX_CURRENCY) if high < np.inf else None,
            per_reference_hour=None
            if np.isnan(pace)
            else Money.rate(planned / pace, INDEX_CURRENCY),
            overhead_percent=100 * overheads[0],
            mtbf_hours=health.mtbf_hours,
            detect_minutes=health.detect_minutes,
            repair_hours=health.repair_hours,
            reasons=(
                _overhead_reason(health, overheads[0]),
                *_rating_cautions(rating, inputs, expired=expired),
                *price_cautions(price, spec.region, inputs, self._as_of),
            ),
        )

    def _age(self, day: date | None) -> int | None:
        return None if day is None else (self._as_of - day).days


def _cheapest_first(among: Mask, costs: NDArray[np.float64]) -> list[int]:
    positions = np.flatnonzero(among)
    ordered: list[int] = positions[np.argsort(costs[positions], kind="stable")].tolist()
    return ordered


def _health(rating: PublishedRating, as_of: date) -> Health:
    # Health does not depend on the price, and with no bid there is no promise to weigh.
    price = Price(currency=INDEX_CURRENCY, per_gpu_hour=Decimal(1))
    offer = Offer(name="", price=price, reliability=rating.summary.reliability)
    return derive_health(offer, as_of, shipped_assumptions())


def _overhead_reason(health: Health, overhead: float) -> Message:
    if health.mtbf_hours.basis is Basis.MEASURED:
        return msg(
            "shortlist.reason.measured",
            "Failures add {percent:,.1f}% to the price. Going by its incident records, a GPU is"
            " taken to fail every {hours:,.0f} hours.",
            percent=100 * overhead,
            hours=health.mtbf_hours.value,
        )
    return msg(
        "shortlist.reason.assumed",
        "Failures add {percent:,.1f}% to the price. No incident record sets its failure rate, so a"
        " GPU is assumed to fail every {hours:,.0f} hours.",
        percent=100 * overhead,
        hours=health.mtbf_hours.value,
    )


def _rating_cautions(
    rating: PublishedRating, inputs: ShortlistInputs, *, expired: bool
) -> Iterator[Message]:
    summary = rating.summary
    if expired:
        yield msg("shortlist.reason.expired", "Some of the evidence behind its tier has expired.")
    if rating.tier is Tier.RIBBON:
        yield msg("shortlist.reason.ribbon", "It has not earned a medal. Read its rating first.")
    if not (summary.reliability.detection_minutes and summary.reliability.repair_hours):
        yield msg("shortlist.reason.times", "Its time to detect or to repair a fault is assumed.")
    if not summary.attested:
        yield msg("shortlist.reason.attestation", "No security attestation has been verified.")
    if summary.open_security_checks and inputs.data_sensitivity == "confidential":
        yield msg(
            "shortlist.reason.security",
            "Security checks that are not met or not known: {count:,}.",
            count=summary.open_security_checks,
        )
