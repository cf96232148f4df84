"""The expected causes are model-labelled."""

import pytest

from clustervet import schema
from clustervet.errors import InputError
from pricing.costing.causes import causes_of_exclusion, causes_of_incident, xids_named
from pricing.terms import Sla

HARDWARE = "gpu nvlink fabric host"


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("GPU failures", "gpu"),
        ("GPU hardware faults", "gpu"),
        ("Hardware faults", HARDWARE),
        ("GPU or other hardware failures", HARDWARE),
        ("Failure of a server, GPU or other equipment", HARDWARE),
        ("Hardware failures not caused by the customer", HARDWARE),
        ("Hardware failures other than GPU failures", "fabric host"),
        ("NVLink errors", "nvlink"),
        ("InfiniBand faults", "fabric"),
        ("Network outages", "fabric network"),
        ("Outages of upstream transit networks", "network"),
        ("GPU driver bugs", "software"),
        ("Power or cooling failures", "facility"),
        ("Scheduled hardware maintenance", "maintenance"),
        ("Planned or unplanned maintenance", "maintenance"),
        ("Maintenance announced to the customer a week ahead", "maintenance"),
        ("Maintenance, including GPU replacement", "maintenance"),
        ("Scheduled maintenance and hardware failures", f"maintenance {HARDWARE}"),
        ("Maintenance, GPU faults, force majeure", "maintenance gpu"),
        ("Hardware failures announced to the customer", HARDWARE),
        ("The customer's software or hardware", "customer"),
        ("Customer misuse of a GPU", "customer"),
        ("(a) your equipment; (b) planned work; (c) fabric faults", "customer maintenance fabric"),
        ("Events of any kind, such as power failures and maintenance", "facility maintenance"),
        ("Data lost through the user's improper maintenance", "customer"),
        ("Failure of equipment that is not the provider's", "named"),
        ("Xid 79", "named"),
        ("Third-party hardware", "named"),
        ("Unscheduled work", "named"),
        ("Force majeure", "named"),
        ("GPU장애 및 정기 점검", "gpu maintenance"),
        ("하드웨어 고장", HARDWARE),
        ("고객의 하드웨어", "customer"),
    ],
)
def test_an_exclusions_words_are_classed(text, causes):
    assert causes_of_exclusion(text) == set(causes.split())


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("Xid 79: GPU has fallen off the bus", "gpu"),
        ("GPU memory error, reported by the customer", "gpu"),
        ("GPU failed, needs maintenance", "gpu"),
        ("NVLink down", "gpu nvlink"),
        ("IB link flap", "fabric"),
        ("Power supply failed", "host"),
        ("Site cooling lost", "facility"),
        ("Scheduled GPU maintenance", "maintenance"),
        ("Reboot requested by the customer", "customer"),
        ("Not responding", ""),
    ],
)
def test_an_incidents_words_are_classed(text, causes):
    assert causes_of_incident(text).keys() == set(causes.split())


def test_every_xid_of_a_list_is_named():
    assert xids_named("Xid errors 13, 31 and 43") == {13, 31, 43}
    assert xids_named("NVRM: Xid (PCI:0000:3b:00): 79, pid=12") == {79}


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([("GPU faults", "gpu")], "is not among the exclusions"),
        ([("Wear", "gpu"), ("Wear", "none")], "beside other causes"),
    ],
)
def test_a_correction_that_fits_no_exclusion_is_refused(rows, complaint):
    stated = [{"exclusion": text, "cause": cause} for text, cause in rows]
    with pytest.raises(InputError, match=complaint):
        schema.load(Sla, {"exclusions": ["Wear"], "exclusion_causes": stated})
