import pytest

from ratings.hardware.regions import lies_in


@pytest.mark.parametrize(
    ("region", "accepted", "inside"),
    [
        ("South Korea", ["KR"], True),
        ("대한민국", ["Japan", "Korea"], True),
        ("Seoul, South Korea", ["KR"], True),
        ("United States", ["US"], True),
        ("us-east-1", ["USA"], True),
        ("US East", ["us-east"], True),
        ("Germany", ["EU"], True),
        ("Norway", ["EEA"], True),
        ("Norway", ["EU"], False),
        ("London (UK)", ["EU", "US"], False),
        ("EU", ["US"], False),
        ("us-west", ["Canada"], False),
        ("EU", ["Germany"], None),
        ("US", ["us-east"], None),
        ("Seoul", ["KR"], None),
        ("Santa Clara, CA", ["Canada"], None),
        ("Lebanon, Ohio", ["US"], None),
        ("Georgia", ["US"], None),
        ("Finland", ["Nordics", "US"], None),
        ("US and Canada", ["US"], None),
    ],
)
def test_a_region_is_judged_by_where_it_lies(region, accepted, inside):
    assert lies_in(region, accepted) is inside
