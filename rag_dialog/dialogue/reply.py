"""What a turn gives back: events as they happen, and the reply that they add up to."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel, JsonValue

from rag_dialog.knowledge.sections import Source


class Status(StrEnum):
    ANSWERED = "answered"
    NOT_FOUND = "not_found"
    CLARIFY = "clarify"
    SCRIPTED = "scripted"


class Reason(StrEnum):
    BELOW_THRESHOLD = "below_threshold"
    OTHER_LANGUAGE = "other_language"
    DECLINED = "declined"


class EndReason(StrEnum):
    FINISHED = "finished"
    HANDED_OVER = "handed_over"


class Reply(BaseModel, frozen=True):
    status: Status = Status.SCRIPTED
    text: str = ""
    score: float = 0.0
    """The number that was compared with the threshold, from 0 to 1."""
    reason: Reason | None = None
    sources: list[Source] = []
    options: list[str] = []
    structured_output: JsonValue = None
    end_reason: EndReason | None = None
    urgent: list[str] = []
    """The names of the urgent routes that the reply is for, the most urgent first."""
    own_knowledge: bool = False
    """Whether an LLM answered with no source."""


@dataclass(frozen=True)
class Outcome:
    """How the user's question fared, and its sources. It comes before any text."""

    status: Status
    score: float
    reason: Reason | None = None
    sources: tuple[Source, ...] = ()
    options: tuple[str, ...] = ()
    urgent: tuple[str, ...] = ()
    own_knowledge: bool = False


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Draft:
    """What an LLM may write from, in place of the text."""

    sources: tuple[Source, ...]
    before: tuple[str, ...] = ()
    """Paragraphs that stay as they are."""
    after: tuple[str, ...] = ()
    quoted: tuple[Source, ...] = ()
    """The sources that `after` quotes."""


class Handover:
    """The user wants a person."""


Event = Outcome | Text | Draft | Handover
