"""Everything that a conversation remembers, as one value."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, JsonValue

from rag_dialog.classify.context import SEARCHED_MESSAGES, Context
from rag_dialog.dialogue.facets import Subject
from rag_dialog.dialogue.items.context import Change
from rag_dialog.dialogue.reply import EndReason, Reply, Status
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import Filter
from rag_dialog.knowledge.sections import Source
from rag_dialog.retrieval.findings import Candidate, Hit
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.thresholds import Basis
from rag_dialog.text.language import Language

KEPT_TURNS = 1000


class Exchange(BaseModel, frozen=True):
    time: datetime
    message: str
    status: Status
    text: str
    rebuilt: bool = False
    """Whether it was worked out from a transcript, so that nobody has seen this text."""


class Explanation(BaseModel, frozen=True):
    """The rule and the numbers behind a reply. A refusal has candidates too."""

    rule: str = ""
    score: float
    threshold: float
    threshold_basis: Basis
    ambiguous: bool
    """Whether topics were so close that passing the gate means asking which is meant."""
    candidates: list[Candidate]
    intents: dict[str, float] = {}
    """The scores of the likeliest references."""
    lesson: str | None = None
    """The id of the lesson that settled the reply, or did most to change its score."""


class Option(BaseModel, frozen=True):
    label: str
    candidate: Candidate


class Doubt(BaseModel, frozen=True):
    """Help is needed, and no procedure is sure."""

    suspects: dict[str, float] = {}
    """The routes that are worth a question, with their chances."""
    asked: tuple[str, ...] = ()
    """The routes whose questions have been put."""
    waiting: str | None = None
    """The one that is being put now."""
    own: bool = False
    """The user is the one who needs help."""


class Answer(BaseModel, frozen=True):
    """What was found for one part of a message. It holds no section's text, which may change."""

    message: str
    terms: tuple[str, ...] = ()
    asks: bool = False
    subject: Subject
    score: float
    candidates: tuple[Candidate, ...] = ()
    """Best first."""
    rivals: tuple[Option, ...] = ()
    intents: dict[str, float] = {}
    """Of references, with the chance that the message asks for each. The likeliest comes first."""
    evidence: tuple[Source, ...] = ()
    """What references gave. It is the answer, whatever the candidates are."""
    failed: bool = False
    """A reference should have answered and could not. The documents may be out of date."""
    lesson: str | None = None
    route: str | None = None
    presumed: bool = False
    """The subject was carried over from another topic, so the user is told whom it is for."""
    step: int | None = None
    """Only this numbered step of the section is wanted."""
    steps_given: int = 0
    """Only the rest is."""
    doubt: Doubt | None = None
    further: bool = False
    """It goes on from the route's first reply, whose text is not said again."""
    carry_on: bool = False
    """Nothing in the topic is new, so the user is told to keep to its steps."""

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def pointing_at(self, entry: Entry, **changes: object) -> Self:
        candidate = Hit.of(entry, self.score, similarity=0.0).candidate
        whole = self.but(step=None, steps_given=0, further=False, carry_on=False)
        return whole.but(candidates=(candidate,), rivals=()).but(**changes)


class Question(BaseModel, frozen=True):
    """A clarifying question that waits for its answer."""

    answer: Answer
    options: tuple[Option, ...]
    facet: str | None = None
    """What is asked for, if not the topic."""


class Thread(BaseModel, frozen=True):
    """The latest answers, to which "again", "what next?" and "not that" refer."""

    answers: tuple[Answer, ...]
    topic: str | None = None
    route: str | None = None
    """The urgent route that opened this topic."""
    latest_route: str | None = None
    """The last one of the conversation. It outlasts the topic, which a vague remark can lose."""
    given: tuple[str, ...] = ()
    """The sections that were quoted since the topic began."""
    history: History
    """As it was before the message that these answer."""
    interrupted: bool = False
    """Whether a refusal has come since."""
    pending: tuple[Answer, ...] = ()
    """The rest of the procedures whose first steps were given."""


class Trail(BaseModel, frozen=True):
    """The intents of references that the conversation has been about."""

    intents: dict[str, float] = {}
    """Each with a weight from 0 to 1, which fades as other things are asked."""
    message: str = ""
    """The last one that was about anything."""


class PluginState(BaseModel, frozen=True):
    format_version: int
    data: JsonValue


class Asked(BaseModel, frozen=True):
    """The flow's own words in the last reply, which the next message may answer."""

    text: str = ""
    item: str | None = None
    payload: str = ""


class Visit(BaseModel, frozen=True):
    """A node that a turn passed through, and what became of items there."""

    node: str
    changes: list[Change] = []


@dataclass(frozen=True)
class Background:
    """What a turn takes as known from those before it."""

    language: Language = "en"
    opening: str = ""
    history: History = field(default_factory=History)
    subject: Subject = field(default_factory=Subject)
    trail: Trail = field(default_factory=Trail)
    thread: Thread | None = None
    question: Question | None = None
    earlier: tuple[str, ...] = ()
    """The messages that were searched for."""
    unsearched: tuple[str, ...] = ()
    restarted: bool = False
    context: Context = field(default_factory=Context)
    """For a tuned classifier."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    @property
    def emergency(self) -> str | None:
        """The urgent route that opened the current topic, if one did."""
        return self.thread.route if self.thread else None

    @property
    def consulted(self) -> bool:
        """Whether a reference gave the latest answer."""
        return bool(self.thread and self.thread.answers[0].evidence)

    def after_restart(self) -> "Background":
        return Background(self.language, self.opening, restarted=True)

    def taken_back(self) -> Self:
        """As if the latest answers had not been given, so that their topic draws no later turn."""
        if self.thread is None or self.thread.interrupted:
            return self
        context = self.context._replace(label=None)
        history = self.thread.history
        return self.but(history=history, trail=Trail(), thread=None, question=None, context=context)


@dataclass(frozen=True)
class FlowState:
    """The fields of `State` that a flow's turn sets."""

    items: dict[str, JsonValue]
    confirmations: dict[str, tuple[str, ...]]
    spent: tuple[str, ...]
    acted: bool
    plugins: dict[str, PluginState]
    trace: tuple[Visit, ...]
    ended: EndReason | None


class State(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    opening: Reply | None = None
    turns: tuple[Exchange, ...] = ()
    turn_count: int = 0
    """Of all that there have been."""
    language: Language = "en"
    history: History = History()
    subject: Subject = Subject()
    trail: Trail = Trail()
    thread: Thread | None = None
    question: Question | None = None
    explanation: Explanation | None = None
    where: Filter = ()
    """What this conversation may see, within what its bot may."""
    items: dict[str, JsonValue] = {}
    confirmations: dict[str, tuple[str, ...]] = {}
    """The items that hold one, each with those that it was given for."""
    plugins: dict[str, PluginState] = {}
    asked: Asked = Asked()
    unsearched: tuple[str, ...] = ()
    """The latest messages that asked nothing. A later question may refer to them."""
    trace: tuple[Visit, ...] = ()
    spent: tuple[str, ...] = ()
    """The confirmations that the flow has acted on."""
    acted: bool = False
    """Whether the flow has acted at once on a value in the user's own words."""
    ended: EndReason | None = None

    @property
    def topic(self) -> str | None:
        """The name of the one that the conversation is on."""
        if self.thread is None or (self.question and not self.question.facet):
            return None
        evidence = self.thread.answers[0].evidence
        topic = evidence[0].headings[0] if evidence else self.thread.topic or self.thread.route
        return topic and topic.rpartition("\n")[2]

    def background(self) -> Background:
        earlier = tuple(turn.message for turn in self.turns if turn.status != Status.SCRIPTED)
        opening = self.opening.text if self.opening else ""
        remembered = self.history, self.subject, self.trail, self.thread, self.question
        said = tuple(turn.message for turn in self.turns[-SEARCHED_MESSAGES:])
        return Background(
            self.language,
            opening,
            *remembered,
            earlier,
            self.unsearched,
            context=Context(None, said),
        )
