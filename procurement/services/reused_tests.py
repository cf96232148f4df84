"""Which of a tranche's files were first given as proof of something else."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q

from clustervet.provenance import FileKey
from procurement.models import Tranche
from ratings.models import Evidence
from ratings.occasions import Occasion
from ratings.services.gathering import counting_keys
from ratings.services.repeats import occasion_of

_Occasions = dict[str, list[tuple[int, Occasion]]]


@dataclass(frozen=True)
class Reused:
    #: Hashes of its files that were evidence for the bid.
    from_bid: tuple[str, ...]
    #: Its files that only happen to have such bytes, as a passed diagnostic does on any node.
    new_runs: tuple[FileKey, ...]
    from_other_tranches: tuple[FileKey, ...]

    @property
    def hashes(self) -> tuple[tuple[str, ...], list[str]]:
        return self.from_bid, sorted({sha256 for sha256, _ in self.from_other_tranches})


def find_reused(tranche: Tranche) -> Reused:
    contract = tranche.contract
    known = Evidence.objects.known_to(contract.owner)
    alike = known.filter(file__in=known.filter(cluster=tranche.tests).values("file"))
    bid = Q(cluster=contract.cluster, uploaded_at__lte=contract.created_at)
    tests = Q(cluster__tests_of__contract=contract, set_aside_at=None)
    own = []
    in_bid: _Occasions = defaultdict(list)
    in_others: _Occasions = defaultdict(list)
    for each in alike.filter(bid | tests).select_related("file").defer("parts", "notes"):
        if each.cluster_id == tranche.tests_id:
            own.append(each)
        else:
            given = in_bid if each.cluster_id == contract.cluster_id else in_others
            given[each.file.sha256].append((each.pk, occasion_of(each)))

    keys = counting_keys(tranche.tests, contract.owner)
    new_runs, elsewhere = [], []
    for each in (each for each in own if each.pk in keys):
        key, sha256 = keys[each.pk], each.file.sha256
        # Until it is read, nothing shows that the file does not name its own machine.
        occasion = None if each.occasion is None else occasion_of(each)
        earlier = [other for pk, other in in_others.get(sha256, ()) if pk < each.pk]
        if earlier and not (occasion and all(map(occasion.is_other_hardware, earlier))):
            elsewhere.append(key)
        offered = [other for _, other in in_bid.get(sha256, ())]
        if offered and occasion and all(map(occasion.is_another_run, offered)):
            new_runs.append(key)
    return Reused(
        from_bid=tuple(sorted(sha256 for sha256, copies in in_bid.items() for _ in copies)),
        new_runs=tuple(sorted(new_runs)),
        from_other_tranches=tuple(sorted(elsewhere)),
    )
