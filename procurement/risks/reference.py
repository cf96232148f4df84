"""Lists every rule that is declared, for the manual and the translations. It runs none."""

from importlib import import_module
from pkgutil import walk_packages

from procurement import risks
from procurement.risks.declaration import Question, Rule
from procurement.risks.results import Severity
from procurement.risks.rules import shipped_rules

_RISKS = {"sla": "SLA", "capacity": "Capacity", "financing": "Financing", "security": "Security"}
_HEADER = "| Rule | Title | Severity | Raised when |\n|---|---|---|---|"


def declared() -> list[Rule | Question]:
    modules = [import_module(m.name) for m in walk_packages(risks.__path__, f"{risks.__name__}.")]
    values = (value for module in modules for value in vars(module).values())
    return list(dict.fromkeys(value for value in values if isinstance(value, Rule | Question)))


def rule_tables() -> str:
    """Markdown: a table for each risk, with its worst rules first."""
    rules = [each for each in declared() if isinstance(each, Rule)]
    rules.sort(key=lambda rule: (list(Severity).index(rule.worst), rule.id))
    blocks = []
    for risk, title in _RISKS.items():
        rows = [row for rule in rules if rule.id.startswith(f"{risk}.") for row in _rows(rule)]
        blocks += [f"### {title}", "\n".join((_HEADER, *rows))]
    return "\n\n".join(blocks)


def _rows(rule: Rule) -> list[str]:
    # The security risk has severities by sensitivity, and no thresholds.
    thresholds = getattr(getattr(shipped_rules(), rule.id.partition(".")[0]), "__dict__", {})
    named = f"`{rule.id}` | {rule.title}"
    rows: list[str] = []
    for severity, when in rule.conditions.items():
        grade = severity.replace("_", " ").capitalize()
        rows.append(f"| {'|' if rows else named} | {grade} | {when.format(**thresholds)} |")
    return rows
