"""Replays a bot's lessons and confirmed answers, to show what a change has broken."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel

from rag_dialog.dialogue.bot import Bot
from rag_dialog.dialogue.compose.quote import Composed
from rag_dialog.dialogue.reply import Status
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.lessons.places import Place

State = Literal["broken", "fails", "changed", "passes"]
Cause = Literal["section_gone", "threshold", "other_section", "answered", "not_answered"]

_THRESHOLDS = [step / 20 for step in range(1, 20)]


class Case(BaseModel, frozen=True):
    lesson: Lesson
    state: State
    """One that is `broken` held when it was taught, and one that `fails` did not."""
    cause: Cause | None
    status: Status
    score: float
    source: Place | None
    """The section that was given, or that came closest."""
    text: str
    was: str | None


class Point(BaseModel, frozen=True):
    """The numbers of cases that would get a wrong answer, and that would be refused in error."""

    threshold: float
    wrong: int
    refused: int


class Regression(BaseModel, frozen=True):
    time: datetime
    threshold: float
    cases: list[Case]
    """The worst first."""
    curve: list[Point]
    unseen_curve: list[Point]
    """With each case's own lesson set aside, which is how a new wording of it would fare."""

    @property
    def broken(self) -> list[Case]:
        return [case for case in self.cases if case.state == "broken"]


class _Scored(NamedTuple):
    score: float
    answerable: bool
    wrong_if_passed: bool


def replay_lessons(bot: Bot, progress: Callable[[int, int], None] | None = None) -> Regression:
    """It only searches: no flow or function runs, and no LLM is asked."""
    lessons, gone = list(bot.lessons), {each.id for each in bot.lessons.orphans()}
    cases, seen, unseen = [], [], []
    for done, lesson in enumerate(lessons):
        if progress:
            progress(done, len(lessons))
        composed = bot.lessons._rehearse(lesson)
        cases.append(_case(bot, lesson, composed, lesson.id in gone))
        if lesson.id in gone:
            continue
        seen += _scored(bot, lesson, composed)
        if lesson.kind in ("section", "uncovered"):
            with bot._services.taught.setting_aside(lesson):
                composed = bot.lessons._rehearse(lesson)
        unseen += [] if lesson.answer else _scored(bot, lesson, composed)
    order: list[State] = ["broken", "fails", "changed", "passes"]
    cases.sort(key=lambda case: order.index(case.state))
    curves = {"curve": _curve(seen, bot.threshold), "unseen_curve": _curve(unseen, bot.threshold)}
    return Regression(time=bot._clock(), threshold=bot.threshold, cases=cases, **curves)


def _case(bot: Bot, lesson: Lesson, composed: Composed, gone: bool) -> Case:
    cause = "section_gone" if gone else _cause(bot, lesson, composed)
    state: State = "broken" if lesson.reply is not None else "fails"
    if cause is None:
        reworded = lesson.section and lesson.reply not in (None, composed.text)
        state = "changed" if reworded else "passes"
    best = [entry for quote in composed.decision.leading[:1] for entry in quote.entries[:1]]
    return Case(
        lesson=lesson,
        state=state,
        cause=cause,
        status=composed.outcome.status,
        score=composed.outcome.score,
        source=Place.of(best[0].section) if best else None,
        text=composed.text,
        was=lesson.reply,
    )


def _cause(bot: Bot, lesson: Lesson, composed: Composed) -> Cause | None:
    status = composed.outcome.status
    if bot.lessons._holds(lesson, composed):
        return None
    if status == Status.ANSWERED:
        return "other_section" if lesson.section else "answered"
    under = status == Status.NOT_FOUND and bot.lessons._leads(lesson, composed)
    return "threshold" if under else "not_answered"


def _scored(bot: Bot, lesson: Lesson, composed: Composed) -> list[_Scored]:
    """Nothing for a reply that no threshold changes. Asking back is no wrong answer."""
    if not (quotes := composed.decision.leading):
        return []
    given = bool(quotes[0].entries) and not quotes[0].answer.rivals
    wrong = given and not bot.lessons._leads(lesson, composed)
    return [_Scored(composed.outcome.score, lesson.section is not None, wrong)]


def _curve(scored: Sequence[_Scored], own: float) -> list[Point]:
    return [
        Point(
            threshold=threshold,
            wrong=sum(each.wrong_if_passed and each.score >= threshold for each in scored),
            refused=sum(each.answerable and each.score < threshold for each in scored),
        )
        for threshold in sorted({*_THRESHOLDS, own})
    ]
