"""Matches a turn against a bot's references, and gathers what their functions say."""

import inspect
from collections.abc import Sequence
from itertools import islice

from rag_dialog.dialogue.items.context import Context
from rag_dialog.dialogue.references.matching import (
    Chances,
    Intents,
    choose,
    follow,
    score,
    shipped_formulas,
)
from rag_dialog.dialogue.references.reference import Caller, Reference
from rag_dialog.dialogue.state import Answer, Trail
from rag_dialog.knowledge.sections import Source
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale

REFERENCES = "references"
"""The document that their sources count as."""

_EXPLAINED_INTENTS = 5


class References:
    """It keeps nothing of any conversation, so one user's result cannot reach another."""

    def __init__(self, references: Sequence[Reference], encoder: Encoder, scale: Scale) -> None:
        self._callers: dict[str, list[Caller]] = {}
        shared: dict[object, Caller] = {}  # one function may serve several intents
        for reference in references:
            function = reference.function
            key = function if inspect.ismethod(function) else id(function)
            caller = shared.setdefault(key, Caller(reference))
            if caller not in (callers := self._callers.setdefault(reference.intent, [])):
                callers.append(caller)
        self._intents = None
        if references:
            self._intents = Intents(list(self._callers), encoder, scale, shipped_formulas().live)

    @property
    def names(self) -> list[str]:
        return list(self._callers)

    def match(
        self, trail: Trail, answers: Sequence[Answer], judged: Sequence[str] | None
    ) -> list[Answer]:
        """The answers, each with its likeliest intents. No function is called.

        `judged` are the intents that an LLM found, if one was asked.
        """
        if self._intents is None or (judged is not None and not judged):
            return list(answers)
        matched = []
        for answer in answers:
            own = answer.but(message=_own_words(answer, answers))
            chances = score(*self._intents.measure(own, trail), shipped_formulas())
            matched.append(answer.but(intents=chances))
        if judged is None:
            return matched
        asker = {name: max(matched, key=lambda each: each.intents.get(name, 0)) for name in judged}
        return [each.but(intents={n: 1.0 for n in judged if asker[n] is each}) for each in matched]

    def consult(
        self, trail: Trail, answers: Sequence[Answer], ctx: Context, threshold: float
    ) -> tuple[Trail, list[Answer]]:
        """Calls each function that matches, once, and gives its text to the answer as evidence."""
        texts: dict[Caller, str | None] = {}
        consulted = []
        for answer in answers:
            chosen, evidence = choose(answer.intents, answer, threshold), []
            for intent in chosen:
                new = [caller for caller in self._callers[intent] if caller not in texts]
                for caller in new:
                    texts[caller] = _call(caller, ctx)
                evidence += _sources(intent, [*filter(None, map(texts.get, new))], answer.intents)
            if answer.intents:
                trail = follow(trail, answer.intents, answer)
            given = [texts[each] for intent in chosen for each in self._callers[intent]]
            if None in given and not any(given):
                consulted.append(_without_documents(answer, answer.intents[chosen[0]]))
            elif evidence or not any(given):
                consulted.append(_with_evidence(answer, evidence, threshold))
        return trail, consulted


def _call(caller: Caller, ctx: Context) -> str | None:
    """None if it fails. What it writes to `ctx` is kept only if it returns in time."""
    branch = ctx._branch()
    if (text := caller.call(branch)) is None:
        return None
    ctx._merge(branch)
    return text if text.strip() else ""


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


def _without_documents(answer: Answer, score: float) -> Answer:
    explained = _with_evidence(answer, (), 0)
    return explained.but(failed=True, score=score, candidates=(), rivals=())
