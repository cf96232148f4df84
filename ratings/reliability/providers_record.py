"""The provider's own incident history and drills may worsen the planning figures, and no more."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from clustervet.i18n.messages import msg
from clustervet.provenance import Basis, Figure, FileKey
from ratings.records import ClusterEvidence
from ratings.reliability.figures import ProvidersRecord, Reliability, measure

_CLAIMED = msg("reliability.claimed", "From the provider's own records, which nobody has checked.")
_UNUSED = msg(
    "reliability.providers_unused",
    "The default applies. The provider supplied the records, so they can lower this figure but "
    "cannot raise it.",
)


def with_providers_record(
    verified: Reliability, everything: ClusterEvidence, theirs: set[FileKey], as_of: date
) -> Reliability:
    """`verified` was measured without the provider's files, and `everything` is admissible."""
    own = replace(
        everything,
        incidents=tuple(
            i for i in everything.incidents if any(s.file_key in theirs for s in i.sources)
        ),
        windows=tuple(
            replace(window, chosen_by="buyer")
            for window in everything.windows
            if any(source.file_key in theirs for source in window.sources)
        ),
    )
    if not (own.incidents or own.windows):
        return verified
    # Real faults and drills are taken apart, so that neither can drown the other.
    real, drills = (
        measure(
            replace(own, incidents=tuple(i for i in own.incidents if i.injected is kind)), as_of
        )
        for kind in (False, True)
    )
    whole = measure(everything, as_of)
    rates = (verified, whole, real) if own.windows else (verified, whole)
    worst = min(rates, key=lambda each: each.planning_mtbf_hours.value)
    mtbf = worst.planning_mtbf_hours
    if worst is verified and own.windows and not verified.watched_gpu_hours:
        mtbf = replace(mtbf, reason=_UNUSED)
    return replace(
        verified,
        **{name: getattr(whole, name) for name in _OF_EVERY_WINDOW},
        **{name: getattr(worst, name) for name in _OF_THE_RATE},
        planning_mtbf_hours=mtbf,
        provider_windows_ignored=worst.provider_windows_ignored
        or (worst is verified and bool(own.windows)),
        providers=ProvidersRecord(
            mtbf_hours=_claimed([real.planning_mtbf_hours] if own.windows else []),
            detection_minutes=_claimed(each.detection_minutes for each in (real, drills)),
            repair_hours=_claimed(each.repair_hours for each in (real, drills)),
            stands_alone=verified.planning_mtbf_hours.basis is not Basis.MEASURED,
        ),
    )


def _claimed(figures: Iterable[Figure | None]) -> Figure | None:
    largest = max(filter(None, figures), key=lambda each: each.value, default=None)
    return largest and replace(largest, basis=Basis.CLAIMED, reason=_CLAIMED)


_OF_EVERY_WINDOW = (
    "counted_faults", "watched_gpu_hours", "watched_days", "observed_mtbf_hours",
    "repeat_offenders",
)  # fmt: skip
_OF_THE_RATE = "dispersion", "shape", "rate_gpu_hours", "mtbf_low_hours", "mtbf_high_hours"
