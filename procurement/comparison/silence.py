"""A bid with too little fault history is costed at the worst rate that a rival disclosed."""

from collections.abc import Mapping
from dataclasses import replace

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis
from procurement.assessment.snapshot import Snapshot


def at_worst_disclosed(
    snapshots: Mapping[str, Snapshot],
) -> tuple[dict[str, Snapshot], dict[str, Message]]:
    """The dossiers as the comparison costs them, and a note for each that differs."""
    costed = dict(snapshots)
    notes: dict[str, Message] = {}
    disclosed = [each.reliability for each in snapshots.values() if _discloses(each)]
    if not disclosed:
        return costed, notes
    worst = min(disclosed, key=lambda each: each.planning_mtbf_hours.value)
    hours = worst.planning_mtbf_hours.value
    for name, each in snapshots.items():
        own = each.reliability
        if not _is_verified(each) and hours < own.planning_mtbf_hours.value:
            reliability = replace(
                own,
                planning_mtbf_hours=replace(own.planning_mtbf_hours, value=hours),
                rate_gpu_hours=own.rate_gpu_hours * hours / own.planning_mtbf_hours.value,
            )
            costed[name] = replace(each, reliability=reliability)
            notes[name] = msg(
                "difference.silent",
                "It shows too little fault history, so unlike in its dossier it is costed at the "
                "worst rate disclosed in this tender: a failure every {hours:,.0f} GPU-hours.",
                hours=hours,
            )
    return costed, notes


def _is_verified(snapshot: Snapshot) -> bool:
    """A history of the provider's own can be typed, so it spares a bid nothing."""
    record = snapshot.reliability.providers
    return _discloses(snapshot) and not (record and record.stands_alone)


def _discloses(snapshot: Snapshot) -> bool:
    return snapshot.reliability.planning_mtbf_hours.basis is Basis.MEASURED
