"""A question, with what the bot is to do about it."""

import json
import re
from datetime import UTC, datetime
from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    JsonValue,
    StringConstraints,
    computed_field,
    model_validator,
)

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import Filter, as_where
from rag_dialog.knowledge.lessons.places import LESSONS, Place
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.view import View
from rag_dialog.messages import LONGEST_MESSAGE
from rag_dialog.text.language import plain_words
from rag_dialog.text.links import without_addresses

LONGEST_ANSWER = 20_000
MOST_EARLIER = 8

_OPENING = 40  # characters

Kind = Literal["section", "answer", "uncovered", "confirmed"]
Question = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_MESSAGE)
]


class Lesson(BaseModel, frozen=True, extra="forbid"):
    """See docs/teaching.md. One that is `confirmed` teaches nothing, and is only replayed."""

    kind: Kind
    question: Question
    earlier: tuple[Question, ...] = Field(default=(), max_length=MOST_EARLIER)
    """The user's messages before it."""
    after: Place | None = None
    """If it is a follow-up, the section that the conversation must be on."""
    anywhere: bool = False
    """Whether its owner says that it is none, even where it looks like one."""
    topic_assumed: bool = False
    """Whether it left its section's topic unnamed, as the conversation was about that already."""
    section: Place | None = None
    answer: str | None = Field(default=None, max_length=LONGEST_ANSWER)
    title: str | None = Field(default=None, max_length=200)
    """What the answer is cited as, in place of its first words."""
    where: Filter = ()
    """The sections that its conversation could see. It holds in those that can see no more."""
    reply: str | None = None
    """What the bot said to it once it was taught, if that was right."""
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))

    @model_validator(mode="before")
    @classmethod
    def _drop_the_id(cls, given: object) -> object:
        """It is written out for readers, and follows from the rest."""
        return {k: v for k, v in given.items() if k != "id"} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.kind == "answer") != bool(self.answer and self.answer.strip()):
            raise ValueError("a lesson of the kind 'answer' needs an answer, and no other has one")
        if self.title and not self.answer:
            raise ValueError("only an answer has a title")
        if self.kind == "section" and not self.section:
            raise ValueError("a lesson of the kind 'section' needs a section")
        if self.kind == "uncovered" and self.section:
            raise ValueError("a lesson of the kind 'uncovered' has no section")
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def id(self) -> str:
        """The same for each lesson on one question, so that the later replaces the earlier."""
        about = wording_of(self.question), self.after and self.after.id, self.where
        return sha256(json.dumps(about).encode()).hexdigest()[:16]

    @property
    def answer_id(self) -> str:
        return f"{LESSONS}#{self.id}"

    @property
    def answer_section(self) -> Section | None:
        """Its answer is found and cited as any section is, by the conversations that it is for."""
        if not (text := (self.answer or "").strip()):
            return None
        # The question is a visitor's, and may hold a name or an order's number. So it is not shown.
        title = " ".join((self.title or "").split())
        labels: dict[str, JsonValue] = {k: [*v] for k, v in (as_where(self.where) or {}).items()}
        headings, questions = (title or _opening(text),), (title,) * bool(title)
        return Section(self.answer_id, LESSONS, headings, text, (), questions, labels)

    def find(self, view: View) -> Entry | None:
        """Its section as that stands now."""
        return self.section.find(view) if self.section else None

    def with_its_answer(self) -> Self:
        own = self.answer_section
        return self.model_copy(update={"section": Place.of(own)}) if own else self


def wording_of(question: str) -> str:
    """Without case, spacing and the marks that end a clause. "C++" and "C#" stay two things."""
    signs = "".join(each for each in question if each in "+#%$<>")
    return plain_words(question) + signs or question.strip()


def _opening(text: str) -> str:
    plain = " ".join(re.sub(r"[*_#>`|\[\]]", "", without_addresses(text[:2000])).split())
    if len(plain) <= _OPENING:
        return plain or LESSONS
    cut = plain[: _OPENING if plain.isascii() else _OPENING // 2]
    return (cut.rpartition(" ")[0] or cut) + "…"
