"""A message and its history, in the forms that are searched with."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.encoder import Encoder
from rag_dialog.retrieval.history import History
from rag_dialog.text.language import Language
from rag_dialog.text.terms import terms

_CONTEXT_MESSAGES = 4
_CONTEXT_TERMS = 32


@dataclass(frozen=True)
class Recollection:
    """A remembered turn, with those of its sections that still exist."""

    message: str
    terms: tuple[str, ...]
    weight: float
    focus: list[tuple[Entry, float]]


class Vectors(NamedTuple):
    message: Floats
    context: Floats
    """Of the weightiest earlier messages. It is zero if there are none."""


@dataclass(frozen=True)
class Query:
    """The message and the context stay apart, so that neither can drown the other."""

    message: str
    language: Language
    recalled: list[Recollection]
    """Newest first."""
    vectors: Vectors
    keywords: KeywordQuery
    context_keywords: KeywordQuery


def make_query(
    message: str,
    language: Language,
    history: History,
    view: View,
    encoder: Encoder,
    localize: Callable[[Entry, Language], Entry],
) -> Query:
    recalled = []
    for memory in reversed(history.memories):
        found = [(view.find(focus.section), focus.probability) for focus in memory.focus]
        if focus := [(localize(entry, language), share) for entry, share in found if entry]:
            words = _terms(memory.message)
            recalled.append(Recollection(memory.message, words, memory.weight, focus))

    context_terms: dict[str, float] = {}
    for turn in _weightiest(recalled):
        for term in turn.terms:
            context_terms[term] = context_terms.get(term, 0.0) + turn.weight
    return Query(
        message,
        language,
        recalled,
        embed(message, recalled, encoder),
        KeywordQuery(view, dict.fromkeys(_terms(message), 1.0)),
        KeywordQuery(view, dict(Counter(context_terms).most_common(_CONTEXT_TERMS))),
    )


def embed(message: str, recalled: Sequence[Recollection], encoder: Encoder) -> Vectors:
    vector = encoder.embed_recent(message)
    context = np.zeros_like(vector)
    for turn in _weightiest(recalled):
        context += turn.weight * encoder.embed_recent(turn.message)
    return Vectors(vector, unit(context))


def _weightiest(recalled: Sequence[Recollection]) -> list[Recollection]:
    return sorted(recalled, key=lambda turn: -turn.weight)[:_CONTEXT_MESSAGES]


@lru_cache(maxsize=4096)
def _terms(message: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(terms(message)))
