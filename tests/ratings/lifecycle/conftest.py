import json
import re

import pytest
from django.test import Client
from django.utils import timezone

from clustervet.accounts.models import Role, User
from clustervet.jobs.embedded import run_until_idle
from ratings.services.evidence import add_evidence
from ratings.services.ratings import publish, rescore
from tests.support import SOUND_EVIDENCE, bearer, make_cluster


@pytest.fixture
def colleague(db):
    return User.objects.create_user("colleague", role=Role.ANALYST)


@pytest.fixture
def api(buyer):
    return Client(headers=bearer(buyer))


@pytest.fixture
def cluster(db):
    return make_cluster()


@pytest.fixture
def audit(cluster):
    """An audit dated today, so that it has not expired whenever the tests run."""
    data = json.loads((SOUND_EVIDENCE / "audit.values.json").read_text())
    content = re.sub(r"2026-\d\d-\d\d", str(timezone.localdate()), json.dumps(data))
    evidence = add_evidence(cluster, content.encode(), name="audit.json").evidence
    run_until_idle()
    evidence.refresh_from_db()
    return evidence


@pytest.fixture
def published(cluster, audit, analyst):
    draft = rescore(cluster)
    return publish(draft, by=analyst, reviewed=draft.fingerprint)
