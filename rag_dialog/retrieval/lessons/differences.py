"""A like question may be about another thing: "the silver plan" in place of "the gold plan"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.bm25 import KeywordQuery
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.view import View
from rag_dialog.models.encoder import Encoder
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.names import name_terms, names_of
from rag_dialog.retrieval.signals.pool import Signals
from rag_dialog.text.terms import find_worded

_MOST_WORDS = 10


class Alignment(NamedTuple):
    """Each word is as far off as it is from the other text's nearest, so a synonym is near."""

    lost: float = 1.0
    """How far off the farthest word of the lesson's question is."""
    added: float = 1.0
    """And that of the message."""
    apart: float = 1.0
    """And all of them, on average."""


def align(message: str, question: str, encoder: Encoder, scale: Scale) -> Alignment:
    said, taught = _words(message), _words(question)
    if not (said and taught):
        return Alignment()
    if encoder.english and all(word.isascii() for word in [*said.values(), *taught.values()]):
        encoder, scale = encoder.english, Scale()
    rows, columns = (np.array([*map(encoder.embed_recent, e.values())]) for e in (taught, said))
    distances = (1 - scale(rows @ columns.T)).clip(0, 1)
    distances[np.array([*taught])[:, np.newaxis] == np.array([*said])] = 0
    lost, added = distances.min(axis=1), distances.min(axis=0)
    return Alignment(float(lost.max()), float(added.max()), float(lost.mean() + added.mean()) / 2)


def _words(text: str) -> dict[str, str]:
    """By their terms. Of a long text, the last."""
    found = {e.value: text[e.start : e.end].lower() for e in find_worded(text[-500:]) if e.value}
    return dict([*found.items()][-_MOST_WORDS:])


def name_differences(
    message: str, questions: Sequence[str], options: Sequence[Entry], view: View
) -> Signals:
    """Each option comes with the question of its nearest lesson. The first is the search's best."""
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
