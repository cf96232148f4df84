from datetime import date

import pytest

from procurement.services.contracts import enter_contract
from tests.procurement.builders import bid_inputs


@pytest.fixture(autouse=True)
def _in_the_past(every_day_has_come):
    pass


@pytest.fixture
def signed(procurer, quick_pdfs):
    """512 GPUs in 64 nodes at $2 a GPU-hour through 2027, with 30% off a month below 99.5%."""
    inputs = bid_inputs()
    return enter_contract(
        procurer.organisation, inputs.tender, inputs.bid, signed_on=date(2026, 12, 10)
    )
