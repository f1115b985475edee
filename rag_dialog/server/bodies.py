"""What the native API takes and gives."""

import math
from datetime import datetime
from typing import Annotated, Self

from fastapi import Header
from fastapi import Query as Parameter
from pydantic import BaseModel, Field, JsonValue, model_validator

from rag_dialog.dialogue.reply import EndReason, Reply, Status
from rag_dialog.dialogue.sessions.session import LONGEST_KEY, Taken
from rag_dialog.dialogue.sessions.transcripts import Feedback
from rag_dialog.dialogue.settings import MOST_SOURCES
from rag_dialog.dialogue.state import State
from rag_dialog.server.options import DEEPEST_JSON
from rag_dialog.server.rendering import render

_Value = str | bool | int | float
WhereBody = Annotated[
    dict[str, _Value | Annotated[list[_Value], Field(max_length=1000)]],
    Field(max_length=32, description="Only the sections whose metadata has these values."),
]
BotName = Annotated[str | None, Parameter(description="Needed if the server has several bots.")]
Offset = Annotated[int, Parameter(ge=0, lt=2**31)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern=f"^[ -~]{{1,{LONGEST_KEY}}}$",
        description="The turn runs at most once, and a retry gets the stored reply.",
    ),
]


class Body(BaseModel, extra="forbid"):
    @model_validator(mode="before")
    @classmethod
    def _refuse_what_cannot_be_stored(cls, values: object) -> object:
        _check(values, DEEPEST_JSON)
        return values


class NewConversation(Body):
    items: dict[str, JsonValue] = Field({}, description="Values for the bot's start-up items.")
    where: WhereBody | None = None


class Message(Body):
    message: str = Field(examples=["I scalded my hand"])
    stream: bool = Field(False, description="Answer with the events `text`, `turn` and `error`.")


class Verdict(Feedback, Body, frozen=True):  # type: ignore[misc]
    pass


class Query(Body):
    query: str
    k: int = Field(5, ge=1, le=MOST_SOURCES)
    where: WhereBody | None = None


class Record(Body):
    text: str
    title: str | None = None
    ttl: float | None = Field(None, gt=0, description="The seconds until it expires.")
    metadata: dict[str, JsonValue] | None = None


class Turn(BaseModel):
    number: int
    time: datetime
    message: str
    reply: Reply
    html: str | None = Field(
        description="An answer's Markdown, with no images or markup, and only its sources' links."
    )
    threshold: float | None = Field(description="Null if nothing was searched.")
    topic: str | None
    feedback: Feedback | None

    @classmethod
    def of(cls, taken: Taken, feedback: Feedback | None = None) -> Self:
        reply = taken.reply
        html = render(reply) if reply.status == Status.ANSWERED else None
        return cls(**dict(taken), html=html, feedback=feedback)


class Conversation(BaseModel):
    id: str
    bot: str
    opening: Reply | None
    turns: list[Turn]
    items: dict[str, JsonValue] = Field(description="Without those whose names begin with _.")
    end_reason: EndReason | None

    @classmethod
    def of(cls, bot: str, id: str, state: State, turns: list[Turn]) -> Self:
        items = {name: value for name, value in state.items.items() if not name.startswith("_")}
        return cls(
            id=id, bot=bot, opening=state.opening, turns=turns, items=items, end_reason=state.ended
        )


class Document(BaseModel):
    name: str
    sections: int
    passages: int
    partial: list[str] = Field([], description="What was left out when it was read, if anything.")


def _check(value: object, depth: int) -> None:
    if not depth:
        raise ValueError(f"it is nested more than {DEEPEST_JSON} deep")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number is not finite")
    if isinstance(value, str) and value.encode(errors="ignore").decode() != value:
        raise ValueError("a string has half of a surrogate pair, so it is not Unicode")
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(part, depth - 1)
