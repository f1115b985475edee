"""How much the nearest lessons speak for a section, for another, and for a refusal.

Each signal is 0 where no lesson is like the message, so that lessons change no other reply.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rag_dialog.classify.examples import everyday_phrases
from rag_dialog.classify.ridge import SHARES
from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.lessons.lesson import Lesson
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import Floats
from rag_dialog.retrieval.names import name_terms, names_of
from rag_dialog.retrieval.signals.examples import by_words, codes_of
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.text.language import detect_language

LEAST_COSINE = 0.3

_COSINES = LEAST_COSINE, 0.5, 0.7
_SPELLINGS = 0.1, 0.3
_LEAST_LIKENESS = 0.2

_everyday = lru_cache(everyday_phrases)


class Near(NamedTuple):
    lesson: Lesson
    entry: Entry | None
    """None if the question is not covered."""
    cosine: float
    lead: float
    """How much nearer the message is to it than to the best section."""


def likeness(message: str, near: Sequence[Near]) -> tuple[Floats, Floats]:
    """By spelling, and by that and meaning. Small talk shows which words are common."""
    texts = [message, *(e.lesson.question for e in near), *_everyday(detect_language(message))]
    spelling = by_words([*map(codes_of, texts)])[0, 1 : len(near) + 1] / SHARES.sum()
    return spelling, (spelling + np.array([each.cosine for each in near], np.float32)) / 2


def lesson_signals(
    message: str,
    near: Sequence[Near],
    alike: tuple[Floats, Floats],
    options: Sequence[Entry],
    view: View,
) -> Signals:
    spelling, both = alike
    cosines, leads = np.array([[each.cosine, each.lead] for each in near], np.float32).T
    strengths = {
        **{f"cosine {least}": cosines - least for least in _COSINES},
        **{f"spelling {least}": spelling - least for least in _SPELLINGS},
        "lead": leads + 0.1,
    }
    keys = np.array([each.entry.key if each.entry else -1 for each in near])
    own = np.array([option.key for option in options])[:, np.newaxis] == keys
    none = np.broadcast_to(keys < 0, own.shape)
    weights = 10 * (both - _LEAST_LIKENESS).clip(0) ** 2
    signals: Signals = {}
    for side, mask in {"for": own, "uncovered": none, "other": ~own & ~none}.items():
        signals |= {f"{side} {n}": (mask * v.clip(0)).max(axis=1) for n, v in strengths.items()}
        signals[f"{side} together"] = np.log1p(mask @ weights)
    closest = [near[at].lesson.question for at in (own * (1 + both)).argmax(axis=1)]
    return signals | _differences(message, closest, options, view)


def _differences(
    message: str, questions: Sequence[str], options: Sequence[Entry], view: View
) -> Signals:
    """A like question may be about another thing: "the silver plan" in place of "the gold plan"."""
    keywords = KeywordQuery(view, dict.fromkeys(sorted(name_terms(message)), 1.0))
    said, shares = set(keywords.terms), keywords.weights / max(keywords.weights.sum(), 1e-9)
    shared = np.array([[t in name_terms(q) for t in keywords.terms] for q in questions], bool)
    new = ~shared.reshape(len(options), -1) & (keywords.strengths(options) == 0)
    names = [name_terms(q) & names_of(e) for q, e in zip(questions, options, strict=True)]
    found = np.array([term in names_of(options[0]) for term in keywords.terms], bool)
    return {
        "new": new @ shares,
        "new elsewhere": (new & keywords.known) @ shares,
        "names the best": (new & found).any(axis=1).astype(np.float32),
        "name dropped": np.array([len(e - said) / max(len(e), 1) for e in names], np.float32),
    }
