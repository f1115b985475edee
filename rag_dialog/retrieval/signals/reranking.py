"""Signals from the reranker, which reads only the candidates that still have a chance."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.models.backend import Floats
from rag_dialog.models.reranker import Reranker
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.scales import Scale
from rag_dialog.retrieval.signals.pool import Pool, Signals
from rag_dialog.text.terms import terms

_FEWEST, _MOST = 2, 8
_LEAST_CHANCE = 0.015
_PASSAGES_READ = 2
_PASSAGES_COMPARED = 32


def reranker_signals(
    query: Query, pool: Pool, chances: Floats, reranker: Reranker, scale: Scale
) -> Signals:
    """It reads the message alone: with earlier messages it rewards the section just given."""
    count = np.clip((chances >= _LEAST_CHANCE).sum(), _FEWEST, _MOST)
    shortlist = np.argsort(-chances, kind="stable")[:count]
    read = read_candidates(query, pool, reranker, scale, shortlist.tolist())
    logits, was_read = pool.each(read.min()), pool.each(0)
    logits[shortlist], was_read[shortlist] = read, 1
    return {
        "reranker": logits,
        "reranker_read": was_read,
        "reranker_topic": pool.topic_best(logits),
        "reranker_best": pool.each(read.max()),
        "reranker_belief": (1 + np.tanh(logits / 4)) / 2,
    }


def read_candidates(
    query: Query, pool: Pool, reranker: Reranker, scale: Scale, chosen: Sequence[int]
) -> Floats:
    pairs = [(query.message, _excerpt(query, pool.entries[i])) for i in chosen]
    return scale(reranker.score(pairs))


def _excerpt(query: Query, entry: Entry) -> str:
    """The heading path, any wording that is closer than the text, and the best passages."""
    chosen = list(range(len(entry.passages)))
    if len(chosen) > _PASSAGES_READ:
        message, context = query.vectors
        fit = entry.passage_vectors @ (message + 0.3 * context)
        keywords = query.keywords
        shares = keywords.weights / max(keywords.weights.sum(), 1e-9)
        for i in np.argsort(-fit)[:_PASSAGES_COMPARED]:
            held = _passage_terms(entry.passages[i])
            fit[i] += 0.5 * shares[[term in held for term in keywords.terms]].sum()
        chosen = sorted(np.argsort(-fit)[:_PASSAGES_READ])
    first, *others = (entry.passages[i] for i in chosen)
    lead, newline, body = first.partition("\n")
    rest = (other.removeprefix(lead + newline) for other in others)
    return "\n".join(filter(None, [lead, _closest_wording(query, entry), body, *rest]))


def _closest_wording(query: Query, entry: Entry) -> str:
    vector = query.vectors.message
    cosines = entry.wording_vectors @ vector
    closer = cosines.max(initial=-1) > (entry.passage_vectors @ vector).max()
    return entry.section.wordings[int(cosines.argmax())] if closer else ""


@lru_cache(maxsize=1024)
def _passage_terms(passage: str) -> frozenset[str]:
    return frozenset(terms(passage))
