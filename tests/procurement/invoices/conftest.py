import pytest


@pytest.fixture(autouse=True)
def _in_the_past(every_day_has_come, quick_pdfs):
    pass
