"""The conditions that a cluster must meet to be ranked, in the order in which they are tried."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from pricing.shortlist.records import Candidate, ShortlistInputs
from ratings.hardware.geometry import gpus_per_node
from ratings.hardware.gpus import gpu_family, gpu_variant
from ratings.hardware.regions import lies_in
from ratings.scoring.scorecard import Tier, tier_label

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Rule:
    reason: Message
    applies: Mask
    #: Too little is known. That keeps a cluster out of the ranking, but not out of the untested.
    unknown: bool = False


class _Column:
    """Tests each distinct value once."""

    def __init__(self, values: Sequence[Hashable]) -> None:
        self._values = {value: code for code, value in enumerate(dict.fromkeys(values))}
        self._codes = np.array([self._values[value] for value in values], dtype=np.intp)

    def where(self, test: Callable[[Any], object]) -> Mask:
        return np.array([bool(test(value)) for value in self._values], dtype=bool)[self._codes]


class Screen:
    def __init__(self, candidates: Sequence[Candidate]) -> None:
        specs = [candidate.spec for candidate in candidates]
        ratings = [candidate.rating for candidate in candidates]
        self._gpu = _Column([_gpu(spec.gpu_model or "") for spec in specs])
        self._region = _Column([spec.region for spec in specs])
        self._scheduler = _Column([spec.scheduler for spec in specs])
        self._gpus = np.array([(spec.nodes or np.nan) * gpus_per_node(spec) for spec in specs])
        self._tier = _Column([rating.tier.rank if rating else None for rating in ratings])
        self._attested = np.array([bool(r and r.summary.attested) for r in ratings], dtype=bool)
        self._gaps = np.array([r.summary.open_security_checks if r else 0 for r in ratings])
        self._days = np.array([r.summary.reliability.watched_days if r else 0 for r in ratings])
        self.tested = self._tier.where(lambda rank: rank is not None)

    def rules(self, inputs: ShortlistInputs) -> Iterator[Rule]:
        yield from self._on_hardware(inputs)
        yield from self._on_evidence(inputs)

    def _on_hardware(self, inputs: ShortlistInputs) -> Iterator[Rule]:
        if inputs.gpu_models:
            wanted = _wanted_gpus(inputs.gpu_models)
            families = {family for family, _ in wanted}
            fits = self._gpu.where(lambda gpu: gpu in wanted or (gpu[0], None) in wanted)
            vague = self._gpu.where(lambda gpu: not gpu[0] or (gpu[0] in families and not gpu[1]))
            yield Rule(msg("shortlist.out.gpu", "It has another GPU model."), ~fits & ~vague)
            reason = msg("shortlist.out.gpu_unknown", "Its exact GPU model is not known.")
            yield Rule(reason, ~fits & vague, unknown=True)
        if inputs.regions:
            inside = cache(lambda name: lies_in(name, inputs.regions) if name else None)
            reason = msg("shortlist.out.region", "It is in another region.")
            yield Rule(reason, self._region.where(lambda name: inside(name) is False))
            reason = msg("shortlist.out.region_unknown", "Its region is not known.")
            yield Rule(reason, self._region.where(lambda name: inside(name) is None), unknown=True)
        reason = msg("shortlist.out.size", "It has fewer GPUs than you need.")
        yield Rule(reason, self._gpus < inputs.gpus)
        reason = msg("shortlist.out.size_unknown", "Its size is not known.")
        yield Rule(reason, np.isnan(self._gpus), unknown=True)
        if scheduler := inputs.scheduler:
            reason = msg(
                "shortlist.out.scheduler", "It does not run {name}.", name=scheduler.title()
            )
            yield Rule(reason, self._scheduler.where(lambda name: name not in (None, scheduler)))
            reason = msg("shortlist.out.scheduler_unknown", "Its scheduler is not known.")
            yield Rule(reason, self._scheduler.where(lambda name: not name), unknown=True)

    def _on_evidence(self, inputs: ShortlistInputs) -> Iterator[Rule]:
        reason = msg("shortlist.out.underperforming", "It is rated Underperforming.")
        yield Rule(reason, self._tier.where(lambda rank: rank == Tier.UNDERPERFORMING.rank))
        if inputs.minimum_tier:
            least = Tier(inputs.minimum_tier)
            reason = msg("shortlist.out.tier", "It is rated below {tier}.", tier=tier_label(least))
            yield Rule(reason, self._tier.where(lambda rank: rank and rank < least.rank))
            reason = msg("shortlist.out.tier_unknown", "It has no tier to meet your minimum.")
            yield Rule(reason, ~self.tested, unknown=True)
        if inputs.data_sensitivity != "public":
            reason = msg(
                "shortlist.out.attestation",
                "No security attestation has been verified, and your data needs one.",
            )
            yield Rule(reason, ~self._attested, unknown=True)
        if inputs.data_sensitivity == "regulated":
            reason = msg(
                "shortlist.out.security",
                "Some security checks are not met or not known, and regulated data needs them all.",
            )
            yield Rule(reason, self._gaps > 0, unknown=True)
        if days := inputs.incident_history_days:
            reason = msg(
                "shortlist.out.history", "Its incident records cover fewer days than you ask for."
            )
            yield Rule(reason, self._days < days, unknown=True)


def _gpu(name: str) -> tuple[str | None, str | None]:
    variant = gpu_variant(name)
    return gpu_family(name), variant.id if variant else None


def _wanted_gpus(names: Sequence[str]) -> set[tuple[str | None, str | None]]:
    for name in names:
        if gpu_family(name) is None:
            cause = msg("shortlist.no_such_gpu", "{gpu} is not a known GPU.", gpu=name)
            raise InputError(cause, place="gpu_models")
    return set(map(_gpu, names))
