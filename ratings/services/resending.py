"""Tells a file that is sent again from a new one, and what its new hints may change."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from clustervet import schema
from clustervet.accounts.models import Organisation
from clustervet.files.models import StoredFile
from clustervet.intake.hints import Hints
from clustervet.key_batches import batches
from ratings import models
from ratings.models.evidence import supplier_of
from ratings.occasions import Occasion, OccasionIndex
from ratings.services.readings import read_stored
from ratings.services.repeats import occasion_of

#: How a file that may be on record comes. "sent": one that was removed by itself stays so, unless
#: its hints are new. "moved": it is to count here. "reloaded": its folder is the authority on its
#: hints, and restores nothing.
Again = Literal["sent", "moved", "reloaded"]


def hints_again(evidence: models.Evidence, name: str, hints: Hints, again: Again) -> Hints:
    """The provider's copy of a file never redescribes the buyer's. The buyer's vouches for it."""
    before = schema.load(Hints, evidence.hints)
    by_provider = supplier_of(vars(hints), evidence.owner_id) == "provider"
    if again == "reloaded" and evidence.name == name:
        return replace(before, supplied_by=None) if hints == Hints() else hints
    if by_provider and evidence.supplied_by != "provider":
        return before
    vouched = evidence.supplied_by == "provider" and not by_provider and hints.supplied_by
    supplier = vouched or before.supplied_by
    if replace(hints, supplied_by=None) == Hints() or evidence.name != name:
        return replace(before, supplied_by=supplier)
    return replace(occasion_of(evidence).kept_in(hints, before), supplied_by=supplier)


class Submissions:
    """One owner's submissions of some files to a cluster. Like nodes give thousands of copies."""

    def __init__(
        self, cluster: models.Cluster, owner: Organisation | None, file_ids: Collection[int]
    ) -> None:
        self._all: list[models.Evidence] = []
        self._named: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        self._stated: defaultdict[int, OccasionIndex] = defaultdict(OccasionIndex)
        known = models.Evidence.objects.owned_by(owner).filter(cluster=cluster)
        for ids in batches(file_ids):
            copies = known.filter(file__in=ids).select_related("file").prefetch_related("job")
            for evidence in copies.order_by("id"):
                self.add(evidence, schema.load(Hints, evidence.hints))

    def add(self, evidence: models.Evidence, hints: Hints) -> None:
        """Call it again when its hints have changed."""
        named = self._named[evidence.file_id, evidence.name]
        at = next((at for at in named if self._all[at] is evidence), len(self._all))
        if at == len(self._all):
            self._all.append(evidence)
            named.append(at)
        self._stated[evidence.file_id].add(at, Occasion.stated(hints))

    def sent_before(
        self, file: StoredFile, name: str, hints: Hints, again: Again
    ) -> models.Evidence | None:
        """The submission of the same bytes that this one repeats or corrects."""
        stated = Occasion.stated(hints)
        for evidence in self._counting_first(self._named[file.pk, name]):
            if again == "reloaded" or not _is_other_occasion(stated, evidence):
                return evidence
        unsigned = replace(hints, supplied_by=None)
        for evidence in self._counting_first(self._stated[file.pk].repeated_by(stated)):
            # A removed file's hints may be what was wrong with it.
            if evidence.name != name and (
                not evidence.set_aside_at
                or unsigned
                in (Hints(), replace(schema.load(Hints, evidence.hints), supplied_by=None))
            ):
                return evidence
        return None

    def _counting_first(self, places: list[int]) -> list[models.Evidence]:
        return sorted((self._all[at] for at in places), key=lambda each: bool(each.set_aside_at))


def _is_other_occasion(stated: Occasion, evidence: models.Evidence) -> bool:
    if not stated.differs_from(occasion_of(evidence)):
        return False
    # With none stored, only the file can say whether this corrects it.
    return evidence.occasion is not None or stated.differs_from(read_stored(evidence).occasion)
