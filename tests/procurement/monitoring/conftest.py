from datetime import UTC, datetime

import pytest

from procurement.services.monitors import issue_collector_token, monitor_of
from tests.procurement.monitoring.fleet import Fleet, at, contract_for


@pytest.fixture
def clock(monkeypatch):
    """Sets the server's time, as `clock("11-03 10:00")`."""

    class AnyDatetime(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    class Shifted(metaclass=AnyDatetime):
        ahead = at("11-01 00:00") - datetime.now(UTC)

        @classmethod
        def now(cls, tz=None):
            # It runs on, since a job that waits for another is put off by a second.
            return datetime.now(UTC) + cls.ahead

    monkeypatch.setattr("django.utils.timezone.datetime", Shifted)
    return lambda when: setattr(Shifted, "ahead", at(when) - datetime.now(UTC))


@pytest.fixture
def contract(procurer, quick_pdfs, clock):
    procurer.email = "procurer@example.invalid"
    procurer.save()
    return contract_for(procurer.organisation)


@pytest.fixture
def token(contract):
    return issue_collector_token(contract, user=None)


@pytest.fixture
def monitor(contract, token):
    return monitor_of(contract)


@pytest.fixture
def fleet():
    return Fleet()
