"""What a rule may look at."""

from functools import cached_property

from rag_dialog.dialogue.policy.decision import Decision
from rag_dialog.dialogue.policy.gate import Gate
from rag_dialog.dialogue.scope import TurnOptions
from rag_dialog.dialogue.search.results import Found, SearchResults
from rag_dialog.dialogue.services import Services
from rag_dialog.dialogue.state import Answer, Background
from rag_dialog.dialogue.texts import saying
from rag_dialog.dialogue.understand.message import Message
from rag_dialog.knowledge.entries import Entry


class Facts:
    def __init__(
        self, message: Message, results: SearchResults, options: TurnOptions, services: Services
    ) -> None:
        self.message, self.known, self.query = message, message.known, message.query
        self.results, self.options = results, options
        self.outline, self.routes = services.outline, services.routes
        self.gate = Gate(services.outline, services.routes, services.settings, services.threshold())
        self.likely = services.searcher.retriever.default_threshold
        """A score that usually passes. Rules judge by it, so no score depends on the threshold."""

    @cached_property
    def found(self) -> Found:
        """The answers to the message, once the references that it asks for have been called."""
        found, references = self.results.answers, self.options.references
        if references is None:
            return found
        ctx, threshold = self.options.ctx, self.gate.threshold
        trail, answers = references.consult(found.known.trail, found.answers, ctx, threshold)
        return Found(answers, found.known.but(trail=trail), found.before)

    @cached_property
    def gated(self) -> Decision:
        """What those come to, if no other rule applies."""
        answers, known, before = self.found
        if self.score < self.gate.threshold:
            known = known.but(subject=answers[0].subject)
        return self.gate.decide(answers, known, before, fresh=True)

    @property
    def score(self) -> float:
        """The best of any section or reference."""
        return max(
            max([each.score, *each.intents.values()]) for each in self.results.answers.answers
        )

    def best(self, answer: Answer) -> Entry | None:
        if answer.evidence or not answer.candidates:
            return None
        return self.outline.find(answer.candidates[0].id, self.known.language)

    def say(self, name: str, case: str | None = None, known: Background | None = None) -> Decision:
        return Decision("say", known or self.known, text=saying(name, case))
