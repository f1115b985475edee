"""What a turn gives back."""

from dataclasses import dataclass, field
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
    REFERENCE_FAILED = "reference_failed"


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
    cited: list[str] = []
    """The ids of the sources that the text quotes or cites. The others are runners-up."""

    @property
    def cited_sources(self) -> list[Source]:
        """A reply that an earlier release stored names none, and rests on its best."""
        if not self.cited:
            return self.sources[:1]
        return [each for each in self.sources if each.id in self.cited]


@dataclass(frozen=True)
class Outcome:
    """How the user's question fared, and its sources. It is settled before any text is written."""

    status: Status
    score: float
    reason: Reason | None = None
    sources: tuple[Source, ...] = ()
    options: tuple[str, ...] = ()
    urgent: tuple[str, ...] = ()
    own_knowledge: bool = False
    cited: list[str] = field(default_factory=list)
    """Only this waits for an LLM's text, and is filled in as that ends."""


NOTHING_ASKED = Outcome(Status.SCRIPTED, 0.0)
