"""Two users press at the same moment, on PostgreSQL, where writers do not take turns."""

import pytest

from tests.servers import PostgreSQL
from tests.support import clustervet
from tests.system.installation import run_script

pytestmark = pytest.mark.full

TOGETHER = """
import json, time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from django.db import connection, transaction
from clustervet.errors import InputError
from clustervet.models import Organisation, User

def together(*deeds):
    # The first commits only once the second waits for it or has finished, so they always overlap.
    held, finished = Barrier(2), []

    def attempt(deed):
        try:
            deed()
        except InputError as error:
            return error.problems[0].cause.code
        return "done"

    def ahead():
        with transaction.atomic(), connection.cursor() as cursor:
            outcome = attempt(deeds[0])
            held.wait(60)
            while not finished:
                cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
                if cursor.fetchone():
                    break
                time.sleep(0.02)
        return outcome

    def behind():
        held.wait(60)
        try:
            return attempt(deeds[1])
        finally:
            finished.append(True)

    with ThreadPoolExecutor(2) as pool:
        return [future.result() for future in [pool.submit(ahead), pool.submit(behind)]]

def two_owners(name):
    owner = Organisation.objects.create(name=name)
    return [owner.members.create(username=name + n, role="procurement") for n in "12"]

def fresh(record):
    return type(record)._base_manager.get(pk=record.pk)
"""

MEMBERS = """
from functools import partial
from clustervet.accounts.members import change_role, remove_member, save_user

def demote(member, by):
    change_role(member, role="buyer", reason="Moved on.", user=by)

def as_operator(member, by):
    member.role = "buyer"
    save_user(member, by=None)

seen = []
for deed in (remove_member, demote, as_operator):
    a, b = two_owners(deed.__name__)
    said = together(partial(deed, fresh(b), by=fresh(a)), partial(deed, fresh(a), by=fresh(b)))
    seen.append([*said, a.organisation.members.filter(role="procurement", is_active=True).count()])
print(json.dumps(seen))
"""

RATINGS = """
from functools import partial
from ratings.services.ratings import approve, publish, rescore
from tests.support import make_cluster

a, b, c = (User.objects.create_user(name, role="analyst") for name in "abc")
seen = []
for approved, *deeds in [
    (False, (approve, a), (publish, b)),
    (False, (approve, a), (publish, a)),
    (False, (approve, a), (approve, b)),
    (True, (publish, b), (approve, c)),
    (True, (publish, b), (publish, c)),
]:
    draft = rescore(make_cluster(name=str(len(seen))))
    if approved:
        approve(draft, by=a, reviewed=draft.fingerprint)
    said = together(*(partial(deed, fresh(draft), by=by, reviewed=draft.fingerprint) for deed, by in deeds))
    rating = draft.cluster.ratings.get()
    seen.append([*said, rating.status, str(rating.approved_by), str(rating.published_by)])
print(json.dumps(seen))
"""  # noqa: E501

AWARDS = """
from functools import partial
import pytest
from procurement.models import Award
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_dossier
from tests.support import make_bid, stub_pdfs

stub_pdfs(pytest.MonkeyPatch())
seen = []
for chosen in ([0, 1], [0, 0]):
    users = two_owners(f"awarding{len(seen)}")
    bids = [make_bid(users[0], name) for name in ("first", "second")]
    for bid in bids:
        issue_dossier(bid)
    said = together(*(partial(record_award, fresh(bids[n]), reason="Best.", by=by) for n, by in zip(chosen, users)))
    seen.append([*said, [award.bid.name for award in Award.unscoped.filter(tender=bids[0].tender)]])
print(json.dumps(seen))
"""  # noqa: E501

NAMES = """
from functools import partial
from ratings.models import Provider
from ratings.services.providers import save_provider

spellings = ("Électra Cloud", "électra cloud")
print(json.dumps(together(*(partial(save_provider, Provider(name=n), user=None) for n in spellings))))
"""  # noqa: E501


@pytest.fixture(scope="module")
def race(tmp_path_factory):
    with PostgreSQL() as server:
        site = {"home": tmp_path_factory.mktemp("home"), "DATABASE_URL": server.new_database()}
        migrated = clustervet("migrate", **site)
        assert migrated.returncode == 0, migrated.stderr
        yield lambda script: run_script(TOGETHER + script, CLUSTERVET_SECOND_ANALYST="1", **site)


def test_two_owners_cannot_remove_or_demote_each_other(race):
    assert race(MEMBERS) == [
        ["done", "member.not_yours", 1],
        ["done", "member.not_yours", 1],
        ["done", "member.last_owner", 1],
    ]


def test_a_draft_is_approved_once_and_published_once_by_another(race):
    assert race(RATINGS) == [
        ["done", "done", "published", "a", "b"],
        ["done", "rating.needs_approval", "draft", "a", "None"],
        ["done", "done", "draft", "a", "None"],
        ["done", "rating.not_a_draft", "published", "a", "b"],
        ["done", "rating.not_a_draft", "published", "a", "b"],
    ]


def test_two_spellings_make_one_provider(race):
    assert race(NAMES) == ["done", "import.alias_taken"]


def test_a_tender_is_awarded_once(race):
    assert race(AWARDS) == [["done", "award.made", ["first"]], ["done", "done", ["first"]]]
