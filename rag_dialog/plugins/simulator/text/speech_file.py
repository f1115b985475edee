"""speech.json: how a domain's user talks, and how it reads a bot. See docs/simulator-domains.md."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from rag_dialog.plugins.simulator.acts.domain import Domain
from rag_dialog.plugins.simulator.acts.templates import MARK
from rag_dialog.plugins.simulator.files import malformed, read_json

Texts = Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=1)]


class _Part(BaseModel, extra="forbid"):
    pass


class Calendar(_Part):
    """It makes a slot's values days of the week, and its item the next such date."""

    weekdays: Annotated[list[str], Field(min_length=7, max_length=7)]
    months: Annotated[list[str], Field(min_length=12, max_length=12)]
    dates: Texts
    near: dict[int, Texts] = {}
    """By the number of days ahead."""


class Slot(_Part):
    item: str
    cues: Texts
    answers: Texts = ["$value$"]
    statements: Texts
    corrections: Texts
    wordings: dict[str, Texts] = {}
    calendar: Calendar | None = None


class SpeechFile(_Part):
    done: str
    """The item that is set once the booking is made."""
    slots: dict[str, Slot]
    questions: dict[str, Texts] = {}
    confirm_cues: list[str] = []
    greetings: Texts
    yes: Texts
    no: Texts
    book: Texts
    dont_care: Texts
    joint: str = ". "


def read_speech(domain: Domain, file: str | Path | None) -> SpeechFile:
    path = Path(file or domain.folder / "speech.json")
    speech = read_json(path, SpeechFile)
    for goal in domain.goals:
        for name, value in goal.constraints.items():
            if name not in speech.slots:
                raise malformed(path, "slots", f"goal {goal.number} needs '{name}'")
            if (calendar := speech.slots[name].calendar) and value not in calendar.weekdays:
                raise malformed(path, f"slots.{name}", f"goal {goal.number} has no weekday")
        for name in goal.requests[:-1]:
            if name not in speech.questions:
                raise malformed(path, "questions", f"goal {goal.number} needs '{name}'")
            for mark in set(MARK.findall(" ".join(speech.questions[name]))) - {*goal.constraints}:
                raise malformed(path, f"questions.{name}", f"goal {goal.number} has no ${mark}$")
    for name, slot in speech.slots.items():
        for text in (*slot.answers, *slot.statements, *slot.corrections):
            if set(MARK.findall(text)) != {"value"}:
                raise malformed(path, f"slots.{name}", f"'{text}' must have $value$ and no other")
    return speech
