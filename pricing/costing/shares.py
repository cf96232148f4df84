"""One need, shared among several offers."""

from dataclasses import dataclass

from clustervet.money import Money


@dataclass(frozen=True, kw_only=True)
class Share:
    offer: str
    gpus: int
    #: Of the need's GPU-hours.
    percent: float
    committed_cash: Money


@dataclass(frozen=True, kw_only=True)
class Split:
    """Its figures mean what those of a `NeedCost` do."""

    #: Largest first.
    shares: tuple[Share, ...]
    committed_cash: Money
    cover: Money
    present_value: Money
    #: With the extra time that any slow cluster takes.
    present_cost: Money
    #: Of the reference GPU.
    per_useful_gpu_hour: Money
