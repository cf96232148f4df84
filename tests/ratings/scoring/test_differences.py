from dataclasses import replace
from datetime import date

import pytest

from clustervet import schema
from clustervet.i18n.messages import verbatim
from ratings.records import Override
from ratings.scoring.differences import Differences, Move, differences, tier_move
from ratings.scoring.scorecard import Finding, Scorecard, Stage, Status, Tier

DAY = date(2026, 12, 1)


def finding(name, status=Status.MET, **fields):
    text = verbatim(name)
    return Finding(
        criterion=name, title=text, category="storage", stage=Stage.AUDIT, weight=1.0,
        status=status, reason=text, **fields,
    )  # fmt: skip


def card(*findings, proven=70.1):
    return Scorecard(
        tier=Tier.SILVER, proven=proven, ceiling=90.0, coverage=80.0, method_version="1",
        as_of=DAY, findings=findings,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("before", "after", "move"),
    [
        (Tier.GOLD, Tier.GOLD, Move.UNCHANGED),
        (Tier.RIBBON, Tier.BRONZE, Move.UPGRADE),
        (Tier.RIBBON, Tier.UNDERPERFORMING, Move.DOWNGRADE),
        (Tier.PLATINUM, Tier.UNAVAILABLE, Move.NOW_UNAVAILABLE),
        (Tier.UNDERPERFORMING, Tier.UNAVAILABLE, Move.NOW_UNAVAILABLE),
        (Tier.UNAVAILABLE, Tier.UNDERPERFORMING, Move.NOW_RATED),
        (Tier.GOLD, None, Move.NOW_UNAVAILABLE),
    ],
)
def test_only_a_move_between_verdicts_goes_up_or_down(before, after, move):
    assert tier_move(before, after) is move


def test_findings_that_moved_are_told_from_those_with_newer_evidence():
    ruling = Override(
        criterion="ruled", status="met", reason="Seen.", analyst="a", made_on=DAY, expires_on=DAY
    )
    before = card(*map(finding, ["same", "dropped", "fell", "retested", "ruled"]))
    after = card(
        finding("same"),
        finding("fell", Status.NOT_MET),
        finding("retested", dated=DAY),
        finding("ruled", override=ruling),
        finding("added"),
        proven=65.3,
    )
    changed = differences(before, replace(after, tier=Tier.BRONZE))
    assert [each.criterion for each in changed.findings] == ["fell", "ruled", "added", "dropped"]
    assert [each.criterion for each in changed.restated] == ["retested"]
    assert (changed.move, changed.proven.points, changed.ceiling.points) == ("downgrade", -4.8, 0)
    assert schema.load(Differences, schema.dump(changed)) == changed
