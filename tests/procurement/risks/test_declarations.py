"""What must hold of every declared rule, so that a new one cannot be half added."""

from collections import Counter

import pytest

from procurement.risks.declaration import Question, Rule, TermRule
from procurement.risks.reference import declared, rule_tables
from tests.procurement.risks.samples import assess, raised

RULES = [each for each in declared() if isinstance(each, Rule)]
TERM_RULES = [rule for rule in RULES if isinstance(rule, TermRule)]
#: The lenders' rights matter only where there are such loans.
PLEDGED = {"finances.gpu_backed_loans": True, "exit.lender_non_disturbance": True}


def test_no_id_is_used_twice():
    questions = {each for each in declared() if isinstance(each, Question)}
    ids = Counter(each.id for each in {*RULES, *questions, *(r.question for r in TERM_RULES)})
    assert [name for name, count in ids.items() if count > 1] == []


def test_the_manual_has_every_rule_with_its_thresholds_filled_in():
    tables = rule_tables()
    assert [rule.id for rule in RULES if f"| `{rule.id}` |" not in tables] == []
    assert "| Credits lapse quickly | Concern | There are under 30 days to claim |" in tables


@pytest.mark.parametrize("rule", TERM_RULES, ids=lambda rule: rule.id)
def test_a_term_rule_is_in_its_risks_list_and_silence_is_asked_about(rule):
    risk = rule.id.split(".")[0]
    for value in rule.bad:
        flags = assess(PLEDGED | {rule.term: value}).by_key[risk].flags
        assert (rule.id, rule.worst) in [(flag.rule, flag.severity) for flag in flags]
    silent = assess(PLEDGED | {rule.term: None})
    assert rule.id not in raised(silent)
    [asked] = [each for each in silent.unknowns if each.rule == rule.question.id]
    assert asked.decisive == (rule.worst == "red_flag")
