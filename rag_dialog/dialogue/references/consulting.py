"""Matches a turn against a bot's references, and gathers what their functions say."""

from collections.abc import Sequence
from itertools import islice

from rag_dialog.dialogue.context import Context
from rag_dialog.dialogue.references.calls import Caller
from rag_dialog.dialogue.references.intents import Intents
from rag_dialog.dialogue.references.matching import Chances, choose, follow, score, shipped_formula
from rag_dialog.dialogue.references.reference import Reference
from rag_dialog.dialogue.state import Answer, State
from rag_dialog.knowledge.sections import Source
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.scales import Scale

REFERENCES = "references"
"""The document that their sources count as."""

_EXPLAINED_INTENTS = 5


class References:
    """It keeps nothing of any conversation, so one user's result cannot reach another."""

    def __init__(self, references: Sequence[Reference], encoder: Encoder, scale: Scale) -> None:
        self._callers: dict[str, list[Caller]] = {}
        for reference in references:
            self._callers.setdefault(reference.intent, []).append(Caller(reference))
        self._intents = Intents(list(self._callers), encoder, scale) if references else None
        self.formula = shipped_formula()

    def match(self, state: State, answers: Sequence[Answer]) -> list[Answer]:
        """The answers, each with its likeliest intents. No function is called."""
        if self._intents is None:
            return list(answers)
        matched = []
        for answer in answers:
            own = answer.but(message=_own_words(answer, answers))
            chances = score(*self._intents.measure(own, state.trail), self.formula)
            matched.append(answer.but(intents=chances))
        return matched

    def consult(
        self, state: State, answers: Sequence[Answer], message: str, threshold: float
    ) -> tuple[State, list[Answer]]:
        """Calls each function that matches, once, and gives its text to the answer as evidence."""
        texts: dict[str, list[str]] = {}
        consulted = []
        for answer in answers:
            chosen = choose(answer.intents, answer, threshold)
            new = [intent for intent in chosen if intent not in texts]
            for intent in new:
                state, texts[intent] = self._call(intent, state, message)
            evidence = [s for each in new for s in _sources(each, texts[each], answer.intents)]
            if answer.intents:
                state = state.but(trail=follow(state.trail, answer.intents, answer))
            if evidence or not any(texts[intent] for intent in chosen):  # else it was just given
                consulted.append(_with_evidence(answer, evidence, threshold))
        return state, consulted

    def _call(self, intent: str, state: State, message: str) -> tuple[State, list[str]]:
        """What a function writes to `ctx` is kept only if it returns in time."""
        texts = []
        for caller in self._callers[intent]:
            ctx = Context(state.items, message, state.language)
            if (text := caller.call(ctx)) is not None:
                state = state.but(items=dict(ctx._items))
                texts += [text] if text.strip() else []
        return state, texts


def _own_words(answer: Answer, answers: Sequence[Answer]) -> str:
    """The answer to a whole message stands for what its other parts leave."""
    words = answer.message
    for other in answers:
        words = words.replace(other.message, " ").strip() or words
    return words


def _sources(intent: str, texts: Sequence[str], chances: Chances) -> list[Source]:
    return [
        Source(
            id=f"reference:{intent}" + (f" ({number})" if number > 1 else ""),
            document=REFERENCES,
            headings=[intent],
            text=text,
            score=chances[intent],
        )
        for number, text in enumerate(texts, start=1)
    ]


def _with_evidence(answer: Answer, evidence: Sequence[Source], threshold: float) -> Answer:
    answer = answer.but(intents=dict(islice(answer.intents.items(), _EXPLAINED_INTENTS)))
    if evidence:
        return answer.but(evidence=tuple(evidence), score=evidence[0].score, rivals=())
    # A refusal reports the score that came closest to the threshold.
    refused = [chance for chance in answer.intents.values() if chance < threshold]
    return answer.but(score=max([answer.score, *refused]))
