import pytest

from clustervet import schema
from clustervet.errors import InputError
from ratings.readers.metrics import all_metrics
from ratings.scoring.method import SHIPPED_METHOD, Method, parse_method, shipped_method, wording

TOPICS = {
    "security": 20,
    "lifecycle": 15,
    "orchestration": 18,
    "storage": 16,
    "networking": 10,
    "reliability": 25,
    "monitoring": 16,
    "pricing": 7,
    "partnerships": 6,
    "availability": 10,
}


def test_every_category_and_topic_is_accounted_for():
    criteria = shipped_method().criteria
    assert {criterion.category for criterion in criteria} == set(TOPICS)
    assert {topic for criterion in criteria for topic in criterion.topics} == {
        f"{category}-{number + 1}" for category, count in TOPICS.items() for number in range(count)
    }


def test_rules_name_metrics_that_readers_report():
    named = set()
    for rule in (rule for criterion in shipped_method().criteria for rule in criterion.rules):
        named |= set(getattr(rule, "stand_ins", ()))
        named |= {*getattr(rule, "metrics", ()), *getattr(rule, "if_applicable", ())}
        named |= {
            getattr(rule, key) for key in ("metric", "run_metric") if getattr(rule, key, None)
        }
    assert named
    assert named <= set(all_metrics())


def test_the_method_survives_a_snapshot():
    assert schema.load(Method, schema.dump(shipped_method())) == shipped_method()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("round_days = 7", "round_days = ", "not valid TOML"),
        ("round_days = 7", "round_days = 7\nround_day = 7", "did you mean round_days"),
        ("gold = 78", "gold = 95", "should fall"),
        ('category = "security"', 'category = "safety"', "criteria[1].category: safety is not"),
        ('id = "regulated-work"', 'id = "support"', "support is used more than once"),
        ("met_minutes = 3\n", "met_minutes = 300\n", "stricter"),
    ],
)
def test_a_faulty_method_names_its_file_and_fault(old, new, complaint):
    text = SHIPPED_METHOD.read_text(encoding="utf-8").replace(old, new, 1)
    with pytest.raises(InputError) as raised:
        parse_method(text, file="draft.toml")
    assert str(raised.value).startswith("draft.toml: ")
    assert complaint in str(raised.value)


def test_braces_in_a_method_stay_text():
    assert str(wording("x", "Run ${test} {")) == "Run ${test} {"
