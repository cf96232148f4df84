"""One name in any case or Unicode form, whatever the database makes of capitals."""

import unicodedata

import pytest

from clustervet.errors import InputError
from procurement.services.tenders import provider_for
from ratings.models import Cluster, Provider, ProviderAlias
from ratings.services.clusters import save_cluster
from ratings.services.merging import merge_providers
from ratings.services.providers import find_provider, save_alias, save_provider
from tests.support import make_cluster

NAME = "Électra Cloud"
spellings = pytest.mark.parametrize(
    "spelling", [NAME, "électra cloud", "ÉLECTRA  CLOUD", unicodedata.normalize("NFD", NAME)]
)


def no_rows(*inlines):
    return {f"{name}-{count}_FORMS": 0 for name in inlines for count in ("TOTAL", "INITIAL")}


@spellings
def test_the_admin_refuses_a_second_spelling(analyst_client, spelling):
    provider = make_cluster(NAME, NAME).provider
    form = {"name": spelling} | no_rows("aliases", "published_tiers", "answers", "overrides")
    assert f"already names {NAME}" in analyst_client.post("/admin/ratings/provider/add/", form).text
    refused = analyst_client.post("/admin/ratings/cluster/add/", form | {"provider": provider.pk})
    assert f"already has a cluster called {NAME}" in refused.text
    assert (Provider.unscoped.count(), Cluster.unscoped.count()) == (1, 1)


@spellings
def test_an_alias_is_found_and_kept_once(db, spelling):
    provider = make_cluster().provider
    provider.aliases.create(name=NAME)
    assert find_provider(spelling) == provider
    with pytest.raises(InputError, match="this alias already"):
        save_alias(ProviderAlias(provider=provider, name=spelling), user=None)


@spellings
def test_bids_share_one_private_provider(procurer, spelling):
    first = provider_for(NAME, procurer.organisation, False)
    assert provider_for(spelling, procurer.organisation, False) == first


def test_two_spellings_stored_earlier_can_be_found_edited_and_merged(db):
    first, second = make_cluster(NAME, "Évry"), make_cluster(NAME.lower(), "South")
    twin = make_cluster(NAME, "évry")
    assert [find_provider(NAME), find_provider(NAME.lower())] == [first.provider, second.provider]
    second.provider.note, twin.nodes = "The same company.", 8
    assert save_provider(second.provider, user=None)
    assert save_cluster(twin, user=None)
    merge_providers(second.provider, into=first.provider)
    assert find_provider(NAME.lower()).clusters.count() == 3
