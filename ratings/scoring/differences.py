"""What changed from one scorecard of a cluster to another."""

from dataclasses import dataclass
from enum import StrEnum

from clustervet.i18n.messages import Message, msg
from ratings.scoring.scorecard import Finding, Scorecard, Tier


class Move(StrEnum):
    UNCHANGED = "unchanged"
    UPGRADE = "upgrade"
    DOWNGRADE = "downgrade"
    #: Unavailable is no verdict, so a move into it or out of it goes neither up nor down.
    NOW_UNAVAILABLE = "now_unavailable"
    NOW_RATED = "now_rated"


@dataclass(frozen=True, kw_only=True)
class ScoreChange:
    #: None where the score is unknown.
    before: float | None
    after: float | None

    @property
    def points(self) -> float | None:
        if self.before is None or self.after is None:
            return None
        return round(self.after - self.before, 1)


@dataclass(frozen=True, kw_only=True)
class FindingChange:
    criterion: str
    title: Message
    #: None where that scorecard's method has no such criterion.
    before: Finding | None
    after: Finding | None


@dataclass(frozen=True, kw_only=True)
class Differences:
    tier_before: Tier
    tier_after: Tier
    move: Move
    proven: ScoreChange
    ceiling: ScoreChange
    coverage: ScoreChange
    #: Those whose status or override changed, and those that only one method has.
    findings: tuple[FindingChange, ...]
    #: Those that kept their status, on other evidence or by another rule.
    restated: tuple[FindingChange, ...]


def differences(before: Scorecard, after: Scorecard) -> Differences:
    """Findings come in the order of `after`, followed by those that it has dropped."""
    old = {finding.criterion: finding for finding in before.findings}
    new = {finding.criterion: finding for finding in after.findings}
    changes = [
        FindingChange(criterion=name, title=found.title, before=old.get(name), after=new.get(name))
        for name, found in (new | {n: f for n, f in old.items() if n not in new}).items()
        if old.get(name) != new.get(name)
    ]
    return Differences(
        tier_before=before.tier,
        tier_after=after.tier,
        move=tier_move(before.tier, after.tier),
        proven=ScoreChange(before=before.proven_if_known, after=after.proven_if_known),
        ceiling=ScoreChange(before=before.ceiling, after=after.ceiling),
        coverage=ScoreChange(before=before.coverage, after=after.coverage),
        findings=tuple(change for change in changes if _moved(change)),
        restated=tuple(change for change in changes if not _moved(change)),
    )


def tier_move(before: Tier | None, after: Tier | None) -> Move:
    """None stands for no rating at all, which is no more a verdict than unavailable is."""
    old, new = (tier.rank if tier else None for tier in (before, after))
    if old == new:
        return Move.UNCHANGED
    if new is None:
        return Move.NOW_UNAVAILABLE
    if old is None:
        return Move.NOW_RATED
    return Move.UPGRADE if new > old else Move.DOWNGRADE


def _moved(change: FindingChange) -> bool:
    old, new = change.before, change.after
    return not (old and new and (old.status, old.override) == (new.status, new.override))


_MOVES = {
    Move.UNCHANGED: msg("move.unchanged", "Same tier"),
    Move.UPGRADE: msg("move.upgrade", "Upgrade"),
    Move.DOWNGRADE: msg("move.downgrade", "Downgrade"),
    Move.NOW_UNAVAILABLE: msg("move.now_unavailable", "No verdict now, which is not a downgrade"),
    Move.NOW_RATED: msg("move.now_rated", "Newly rated"),
}


def move_label(move: Move) -> Message:
    return _MOVES[move]
