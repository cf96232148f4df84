"""The error that bad input raises, wherever it came in."""

from dataclasses import dataclass

from clustervet.i18n.messages import Message

__all__ = ["InputError"]


@dataclass(frozen=True)
class Problem:
    """One fault in an input. `place` is a key, a line or a cell."""

    cause: Message
    file: str = ""
    place: str = ""

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.place, str(self.cause)) if part)


class InputError(Exception):
    """Input that its sender can correct. Commands exit with 2; the API answers 400."""

    def __init__(self, cause: Message, *, file: str = "", place: str = "") -> None:
        super().__init__(cause)
        self.problems: tuple[Problem, ...] = (Problem(cause, file, place),)

    @classmethod
    def of(cls, problems: list[Problem] | tuple[Problem, ...]) -> "InputError":
        error = cls(problems[0].cause)
        error.problems = tuple(problems)
        return error

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class ClashError(InputError):
    """Sound input that what is on record rules out, as a name that is taken. The API says 409."""
