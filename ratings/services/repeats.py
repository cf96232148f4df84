"""Which of the stored submissions of equal bytes count."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from clustervet import schema
from clustervet.intake.hints import Hints
from ratings.models.evidence import supplier_of
from ratings.occasions import Occasion, find_repeats


def occasion_of(evidence: Any) -> Occasion:
    if evidence.occasion is None:
        return Occasion.stated(schema.load(Hints, evidence.hints))
    return schema.load(Occasion, evidence.occasion)


def _is_providers(evidence: Any) -> bool:
    return supplier_of(evidence.hints, evidence.owner_id) == "provider"


def repeats_among(submissions: Iterable[Any]) -> dict[int, Any]:
    """By its id, each `Evidence` or row of its columns that adds nothing, with what it repeats."""
    alike = defaultdict(list)
    for each in sorted(submissions, key=lambda each: (_is_providers(each), each.pk)):
        alike[each.cluster_id, each.file_id].append(each)
    repeats = {}
    for copies in (copies for copies in alike.values() if len(copies) > 1):
        occasions = {each.pk: occasion_of(each) for each in copies}
        shared = [each for each in copies if each.owner_id is None]
        private = []
        for own in (each for each in copies if each.owner_id):
            # A buyer may hold a copy of a shared file. It counts as the analyst described it.
            for theirs in shared:
                both_old = own.occasion is None and theirs.occasion is None
                if _is_providers(theirs) and not _is_providers(own):
                    continue
                if both_old or not occasions[own.pk].beyond(occasions[theirs.pk]):
                    repeats[own.pk] = theirs
                    break
            else:
                private.append(own)
        for rows in (shared, private):
            found = find_repeats([occasions[each.pk] for each in rows])
            repeats |= {rows[at].pk: rows[first] for at, first in found.items()}
    return repeats
