"""What a provider's answer is worth, and whether a test bears it out."""

from collections.abc import Sequence

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis
from ratings.records import Answer
from ratings.scoring.method import Criterion
from ratings.scoring.scorecard import Stage, Status

_STATED = {
    "no": Status.NOT_MET,
    "partly": Status.PARTLY_MET,
    "yes": Status.MET,
    "not-applicable": Status.NOT_APPLICABLE,
}
_WORST_FIRST = tuple(_STATED)
_WORDS = {
    "yes": msg("answer.yes", "yes"),
    "partly": msg("answer.partly", "partly"),
    "no": msg("answer.no", "no"),
    "not-applicable": msg("answer.not_applicable", "not applicable"),
}


def is_independent(answer: Answer) -> bool:
    """Calling a report independent counts only when it is on record, and not from the provider."""
    return (
        answer.independent and answer.basis is Basis.DOCUMENTED and answer.supplied_by != "provider"
    )


def share_on_word(answer: Answer) -> float | None:
    """Of the criterion's weight, where the answer's document came from the provider."""
    theirs = answer.basis is Basis.DOCUMENTED and answer.supplied_by == "provider"
    return 0.5 if theirs and answer.answer == "yes" else None


def deciding_answer(answers: Sequence[Answer]) -> Answer | None:
    """The best supported, unless the provider has since admitted to less."""
    if len(answers) < 2:
        return answers[0] if answers else None

    def goodness(answer: Answer) -> int:
        return _WORST_FIRST.index(answer.answer)

    best = max(
        answers,
        key=lambda a: (is_independent(a), a.basis is Basis.DOCUMENTED, a.dated, -goodness(a)),
    )
    newest = max(answers, key=lambda answer: (answer.dated, -goodness(answer)))
    return newest if goodness(newest) < goodness(best) else best


def weigh(criterion: Criterion, answer: Answer) -> tuple[Status, Message]:
    stated = _STATED[answer.answer]
    shown = {"answer": _WORDS[answer.answer], "document": answer.source.name}
    if is_independent(answer):
        reason = msg(
            "answer.independent", "An independent report, {document}, supports “{answer}”.", **shown
        )
        return stated, reason
    if answer.basis is Basis.DOCUMENTED:
        return _documented(criterion, stated, shown, theirs=answer.supplied_by == "provider")
    said = shown["answer"]
    if stated is Status.NOT_MET:
        return stated, msg("answer.admitted", "The provider answers “no”.")
    if stated is Status.NOT_APPLICABLE or criterion.stage is not Stage.DESK:
        return Status.UNKNOWN, msg(
            "answer.untested", "The provider answers “{answer}”, but nothing shows it.", answer=said
        )
    return Status.PARTLY_MET, msg(
        "answer.claimed",
        "The provider answers “{answer}” with no document on record, which earns half.",
        answer=said,
    )


def _documented(
    criterion: Criterion, stated: Status, shown: dict[str, object], *, theirs: bool
) -> tuple[Status, Message]:
    testable = criterion.stage is not Stage.DESK
    if stated is Status.NOT_APPLICABLE and (testable or theirs or criterion.veto):
        return Status.UNKNOWN, msg(
            "answer.own_exemption",
            "The provider cites {document} to say that this does not apply, "
            "which only an independent report can establish.",
            document=shown["document"],
        )
    if stated is Status.MET and testable:
        return Status.PARTLY_MET, msg(
            "answer.own_document",
            "The provider cites {document}. Its own document earns half of what a test would.",
            document=shown["document"],
        )
    if theirs and stated is Status.MET:
        return Status.PARTLY_MET, msg(
            "answer.providers_document",
            "The provider answers “{answer}” and cites {document}. It supplied that itself, so "
            "this earns half.",
            **shown,
        )
    return stated, msg(
        "answer.documented", "The provider answers “{answer}” and cites {document}.", **shown
    )


def contradiction(answer: Answer, measured: Status) -> Message | None:
    if _STATED[answer.answer] is measured or measured is Status.NOT_APPLICABLE:
        return None
    return msg(
        "answer.contradicted",
        "The answer in {document} is “{answer}”, but the test shows otherwise. The test counts.",
        answer=_WORDS[answer.answer],
        document=answer.source.name,
    )
