"""What a risk rule or a question says, declared beside the check that raises it.

The dossier, the translations and the manual's list of rules all take their words from here.
"""

from dataclasses import KW_ONLY, dataclass

from clustervet.i18n.messages import Message, msg
from procurement.risks.results import Severity


@dataclass(frozen=True)
class _Worded:
    #: The risk, then a name, as in "sla.no_credits". Programs rely on it, so it never changes.
    id: str
    #: A few words, for a heading.
    title: str

    def message(self, part: str, **params: object) -> Message:
        """The field of that name, under a code that follows from the id."""
        code = f"risk.{self.id}" if part == "title" else f"risk.{self.id}.{part}"
        return msg(code, getattr(self, part), **params)


@dataclass(frozen=True)
class Question(_Worded):
    """Asked of the bidder where the bid is silent."""

    question: str

    @property
    def english(self) -> tuple[str, ...]:
        return self.title, self.question


@dataclass(frozen=True)
class Rule(_Worded):
    _: KW_ONLY
    #: For the manual: when it is raised, at each severity that it has. A name in braces stands
    #: for a threshold of its risk.
    red_flag: str = ""
    concern: str = ""
    caution: str = ""
    #: What was found, unless the check words that itself.
    fact: str = ""
    why: str
    ask: str

    @property
    def conditions(self) -> dict[Severity, str]:
        """Worst first."""
        return {severity: text for severity in Severity if (text := getattr(self, severity))}

    @property
    def worst(self) -> Severity:
        return next(iter(self.conditions))

    @property
    def english(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.title, self.fact, self.why, self.ask)))


@dataclass(frozen=True, kw_only=True)
class TermRule(Rule):
    """A rule that needs no check: it is raised when one term holds one of the `bad` values."""

    term: str
    bad: tuple[object, ...]
    question: Question

    @property
    def english(self) -> tuple[str, ...]:
        return *super().english, *self.question.english
