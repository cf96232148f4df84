"""What owning the GPUs would cost, beside a rental."""

from dataclasses import dataclass

from clustervet.i18n.messages import Message
from clustervet.money import Money


@dataclass(frozen=True, kw_only=True)
class OwnedLine:
    """Cash over the need's term, undiscounted, with tax."""

    key: str
    label: Message
    amount: Money


@dataclass(frozen=True, kw_only=True)
class Owning:
    """Its costs mean what those of a `NeedCost` do. They are None where they cannot be known."""

    #: The first gives the answer; the rest say when owning wins, and what was assumed.
    remarks: tuple[Message, ...]
    gpus: int | None = None
    lines: tuple[OwnedLine, ...] = ()
    present_cost: Money | None = None
    per_reference_hour: Money | None = None
    #: The shortest need, and the least use over this one, at which owning costs no more than the
    #: rental does as it stands. None if there is none.
    wins_from_months: int | None = None
    wins_from_use_percent: float | None = None
