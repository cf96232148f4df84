"""What to ask the bidder: one question for each unknown that matters."""

from collections.abc import Iterator

from clustervet.messages import msg
from pricing.costing.results import CostAnalysis, LineKind
from procurement.assessment.snapshot import MustHave, MustHaveStatus, Question
from procurement.risks.results import Risks
from ratings.scoring.scorecard import Scorecard


def questions_for(
    rating: Scorecard, must_haves: tuple[MustHave, ...], cost: CostAnalysis, risks: Risks
) -> tuple[Question, ...]:
    asked = (*_requirements(must_haves), *_evidence(rating), *_fees(cost), *_risks(risks))
    return tuple({str(question.text): question for question in asked}.values())


def _requirements(must_haves: tuple[MustHave, ...]) -> Iterator[Question]:
    for must_have in must_haves:
        if must_have.status is MustHaveStatus.UNKNOWN:
            yield Question(
                key=f"must_have.{must_have.key}",
                topic=msg("question.topic.requirements", "Requirements"),
                text=msg(
                    "question.must_have",
                    "Can you show that you meet this requirement? {title}.",
                    title=must_have.title,
                ),
            )


def _evidence(rating: Scorecard) -> Iterator[Question]:
    for test in rating.test_plan:
        yield Question(
            key=f"evidence.{test.id}",
            topic=msg("question.topic.evidence", "Tests and documents"),
            text=msg(
                "question.evidence", "Can you supply this evidence? {title}.", title=test.title
            ),
        )


def _fees(cost: CostAnalysis) -> Iterator[Question]:
    assumed: list[LineKind | None] = [
        each.line for each in cost.assumptions if each.key.startswith("price.")
    ]
    if titles := [line.label for line in cost.lines if line.invoiced and line.kind in assumed]:
        yield Question(
            key="price.fees",
            topic=msg("question.topic.price", "Price"),
            text=msg(
                "question.fees",
                "What fees and taxes apply beyond the quoted price, under these headings: "
                "{lines}? State zero for any that the price includes.",
                lines=titles,
            ),
        )


def _risks(risks: Risks) -> Iterator[Question]:
    for area, risk in risks.by_key.items():
        for unknown in risk.unknowns:
            yield Question(key=f"{area}.{unknown.rule}", topic=risk.title, text=unknown.question)
