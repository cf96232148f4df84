"""Which of a tranche's files were first given as proof of something else."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q

from clustervet.provenance import FileKey
from procurement.models import Tranche
from ratings.hardware.identity import name_parts
from ratings.models import Evidence
from ratings.occasions import Occasion
from ratings.services.gathering import counting_keys
from ratings.services.repeats import occasion_of

_Copy = tuple[int, Occasion]


class _Copies:
    """The submissions of equal bytes, of which a tranche may have one for each node."""

    def __init__(self) -> None:
        self.all: list[_Copy] = []
        self._by_node: defaultdict[tuple[str, ...] | None, list[_Copy]] = defaultdict(list)

    def add(self, pk: int, occasion: Occasion) -> None:
        self.all.append((pk, occasion))
        self._by_node[_node(occasion)].append((pk, occasion))

    def near(self, occasion: Occasion | None) -> list[_Copy]:
        """All but those that are plainly of another node."""
        node = _node(occasion) if occasion else None
        return self.all if node is None else self._by_node[node] + self._by_node[None]


def _node(occasion: Occasion) -> tuple[str, ...] | None:
    return name_parts(occasion.node)[:1] if occasion.node and not occasion.names_machine else None


_Given = dict[str, _Copies]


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
    in_bid: _Given = defaultdict(_Copies)
    in_others: _Given = defaultdict(_Copies)
    own = []
    rows = alike.filter(bid | tests).values_list(
        "pk", "cluster_id", "file__sha256", "hints", "occasion", named=True
    )
    for each in rows.exclude(cluster=tranche.tests):
        given = in_bid if each.cluster_id == contract.cluster_id else in_others
        given[each.file__sha256].add(each.pk, occasion_of(each))
    keys = {}
    if in_bid or in_others:
        keys = counting_keys(tranche.tests, contract.owner)
        own = [each for each in rows.filter(cluster=tranche.tests) if each.pk in keys]

    new_runs, elsewhere = [], []
    for each in own:
        key, sha256 = keys[each.pk], each.file__sha256
        # Until it is read, nothing shows that the file does not name its own machine.
        occasion = None if each.occasion is None else occasion_of(each)
        others = in_others[sha256].near(occasion) if sha256 in in_others else ()
        if any(
            pk < each.pk and not (occasion and occasion.is_other_hardware(other))
            for pk, other in others
        ):
            elsewhere.append(key)
        if (
            sha256 in in_bid
            and occasion
            and all(occasion.is_another_run(other) for _, other in in_bid[sha256].near(occasion))
        ):
            new_runs.append(key)
    return Reused(
        from_bid=tuple(sorted(sha256 for sha256, copies in in_bid.items() for _ in copies.all)),
        new_runs=tuple(sorted(new_runs)),
        from_other_tranches=tuple(sorted(elsewhere)),
    )
