from django.db import connection

from clustervet.api.caching import cache_version, mend_triggers
from ratings.models import Provider
from tests.support import bearer


def test_a_missing_trigger_turns_the_cache_off_until_it_is_back(client, buyer):
    def names():
        found = client.get("/api/v1/providers/", headers=headers).json()["results"]
        return [provider["name"] for provider in found]

    headers = bearer(buyer)
    Provider.objects.create(name="Invented Old", invented=True)
    assert names() == ["Invented Old"]
    assert cache_version()
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DROP TRIGGER mark_ratings_provider_update")
        else:
            cursor.execute("DROP TRIGGER mark_catalogue ON ratings_provider")
    Provider.unscoped.update(name="Invented New")
    assert (names(), cache_version()) == (["Invented New"], ())
    mend_triggers()
    assert cache_version()
    assert names() == ["Invented New"]
