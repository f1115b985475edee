"""What a rule is given, and what it decides."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from rag_dialog.dialogue.reply import Reason
from rag_dialog.dialogue.state import Answer, Background, Explanation, Option, Question
from rag_dialog.dialogue.texts import Localized
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.sections import Source
from rag_dialog.retrieval.findings import Candidate
from rag_dialog.retrieval.history import History
from rag_dialog.retrieval.thresholds import Basis

Kind = Literal["answer", "ask back", "refuse", "urgent", "say", "hand over", "leave to the flow"]


@dataclass(frozen=True)
class Quote:
    """An answer with its sections as they stand now."""

    answer: Answer
    entries: Sequence[Entry] = ()
    """One for each of the answer's candidates. The first is quoted."""
    warnings: Sequence[Entry] = ()
    label: str = ""
    """Whom the section is for."""
    variants: Sequence[Option] = ()
    """Those that the user might need, the quoted one included."""
    unknown: str | None = None
    """The facet on which the choice depends, if it had to be assumed."""
    foreign: bool = False
    """Whether the best section was passed over for its language."""
    overruled: Sequence[Source] = ()
    """The section that would have answered but for a reference."""
    question: Question | None = None
    """What must be asked before it can be given."""
    first_steps: int = 0
    """In an emergency only so many are given, and the rest and the warnings on "next"."""

    @property
    def quoted(self) -> list[Entry]:
        return [*self.entries[:1], *(each for each, _ in self.sequel), *self.older, *self.warnings]

    @property
    def sequel(self) -> list[tuple[Entry, list[str]]]:
        """The sections that follow the first, each with its pieces if not all of it is given."""
        pairs = zip(self.entries[1:], self.answer.candidates[1:], strict=False)
        return [(e, c.part.within(e.section.text) if c.part else []) for e, c in pairs if c.follows]

    @property
    def part(self) -> list[str]:
        """The pieces of its section that are given, if not all of it."""
        by_steps = self.answer.route and not self.answer.further
        part = self.entries and not by_steps and self.answer.candidates[0].part
        return part.within(self.entries[0].section.text) if part else []

    @property
    def older(self) -> list[Entry]:
        """The section that the quoted record changes a part of, if there is one."""
        pairs = zip(self.entries[1:2], self.answer.candidates[1:], strict=False)
        return [entry for entry, candidate in pairs if candidate.updated]


@dataclass(frozen=True)
class Decision:
    kind: Kind
    known: Background
    """What the conversation goes on from, beside the quotes."""
    rule: str = ""
    threshold: tuple[float, Basis] = (0.0, "default")
    quotes: Sequence[Quote] = ()
    """Those that passed the threshold. A refusal has the one that came closest."""
    missed: Sequence[Answer] = ()
    """The message's other questions, which have no answer."""
    before: History = field(default_factory=History)
    """As it was before the message that the quotes answer."""
    text: Localized = ""
    """The bot's own words, or the call for help that goes before the quotes."""
    reason: Reason | None = None
    fresh: bool = False
    """Whether it answers a question, which an LLM may do, and is not a move such as "again"."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    @property
    def told(self) -> list[Quote]:
        return [quote for quote in self.quotes if not quote.question]

    @property
    def leading(self) -> Sequence[Quote]:
        return self.told or self.quotes

    @property
    def question(self) -> Question | None:
        return next((quote.question for quote in self.quotes if quote.question), None)

    @property
    def score(self) -> float:
        return max((quote.answer.score for quote in self.leading), default=0.0)

    def explanation(self) -> Explanation:
        answers = [quote.answer for quote in self.leading]
        ranked: dict[str, Candidate] = {}
        for places in (slice(1), slice(1, None)):
            for candidate in (each for answer in answers for each in answer.candidates[places]):
                ranked.setdefault(candidate.id, candidate)
        return Explanation(
            rule=self.rule,
            score=self.score,
            threshold=self.threshold[0],
            threshold_basis=self.threshold[1],
            ambiguous=self.kind == "ask back" or any(each.rivals for each in answers[:1]),
            candidates=list(ranked.values()),
            intents=answers[0].intents if answers else {},
            lesson=answers[0].lesson if answers else None,
        )
