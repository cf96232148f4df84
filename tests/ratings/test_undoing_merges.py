"""Two providers merged by mistake are parted again."""

import pytest

from clustervet.errors import InputError
from ratings.models import Cluster, Merge, Provider, ProviderAlias, Watch
from ratings.services.merging import merge_providers, undo_merge
from ratings.services.providers import find_provider
from tests.support import make_cluster


def _catalogue():
    models = (Provider, ProviderAlias, Cluster, Watch)
    return [list(model._base_manager.order_by("pk").values()) for model in models]


def _providers(*names):
    return [make_cluster(f"Invented {name}", f"{name} hall").provider for name in names]


def test_undoing_a_merge_leaves_the_catalogue_as_it_was(analyst_client, procurer):
    kept, other = _providers("Ash", "Birch")
    Provider.unscoped.filter(pk=other.pk).update(hq_country="KR", note="Met in May.\nLiked.")
    for alias in ("Birchy", "invented ash"):
        other.aliases.create(name=alias)
    for provider in (kept, other):
        Watch.objects.create(user=procurer, provider=provider)
    Cluster.objects.create(provider=other, owner=procurer.organisation, name="Secret")
    before, page = _catalogue(), f"/admin/ratings/provider/{kept.pk}"
    assert "Undo a merge" not in analyst_client.get(f"{page}/change/").text

    merge_providers(other, into=kept)
    assert "Undo a merge" in analyst_client.get(f"{page}/change/").text
    sent = {"merge": Merge.objects.get().pk, "reason": "Two companies."}
    done = analyst_client.post(f"{page}/undo-merge/", sent, follow=True)

    assert "Invented Birch is a provider of its own again" in done.text
    assert "Secret" not in done.text
    assert _catalogue() == before


def test_what_was_filed_or_edited_since_stays(db):
    kept, other = _providers("Ash", "Birch")
    Provider.unscoped.filter(pk=other.pk).update(hq_country="KR", kind="neocloud")
    merge_providers(other, into=kept)
    Provider.unscoped.filter(pk=kept.pk).update(hq_country="US")
    Cluster.objects.create(provider=kept, name="New hall")

    merge = Merge.objects.get()
    parted = undo_merge(merge, reason="Two companies.", user=None)

    kept.refresh_from_db()
    assert (kept.hq_country, kept.kind) == ("US", "")
    assert {each.name for each in kept.clusters.all()} == {"Ash hall", "New hall"}
    assert [each.name for each in parted.clusters.all()] == ["Birch hall"]
    with pytest.raises(InputError, match="already"):
        undo_merge(merge, reason="Again.", user=None)


@pytest.mark.parametrize("order", [("Ash", "Birch"), ("Birch", "Ash")])
def test_a_chain_of_merges_is_undone_in_either_order(db, order):
    ash, birch, cedar = _providers("Ash", "Birch", "Cedar")
    before = _catalogue()
    merge_providers(ash, into=birch)
    merge_providers(birch, into=cedar)
    assert find_provider("Invented Ash") == cedar
    for name in order:
        undo_merge(Merge.objects.get(name=f"Invented {name}"), reason="Wrong.", user=None)
    assert _catalogue() == before
