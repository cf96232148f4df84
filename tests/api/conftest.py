import pytest
from django.test import Client

from tests.support import bearer


@pytest.fixture
def as_user(db):
    return lambda user: Client(headers=bearer(user))


@pytest.fixture
def api(as_user, procurer):
    return as_user(procurer)
