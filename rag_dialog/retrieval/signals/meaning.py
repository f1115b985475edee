"""Signals from cosines."""

from collections.abc import Sequence

import numpy as np

from rag_dialog.knowledge.entries import HEADING_VECTORS, Entry, Keys
from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.query import Query, Vectors
from rag_dialog.retrieval.signals.pool import Pool, Signals

_LOOSELY_ALIKE = 0.5  # a cosine that any two short remarks on one subject reach


def meaning_signals(query: Query, pool: Pool, scale: Scale, english: Vectors | None) -> Signals:
    message, context = query.vectors
    probes = np.stack([message, context, unit(message + context)], axis=1)
    cosines = scale(np.concatenate([entry.vectors.dot(probes) for entry in pool.entries]))
    cosines[:, 1] *= bool(query.recalled)
    sizes = np.array([len(entry.vectors) for entry in pool.entries])
    starts = np.cumsum(sizes) - sizes
    title, heading = cosines[starts, 0], cosines[starts + 1, 0]
    cosines[starts] = cosines[starts + 1] = -1
    similarity, to_context, to_both = np.maximum.reduceat(cosines, starts).T
    passage, wording = _passage_and_wording(cosines[:, 0], starts, HEADING_VECTORS, pool.entries)

    # Where the English encoder has nothing to say, the main one stands in for it.
    second = np.stack([title, passage, scale(pool.centres @ message), to_context, wording], axis=1)
    if english is not None:
        read = [entry.english_vectors is not None for entry in pool.entries]
        second[read] = _english_cosines(pool, english)
    either = np.maximum(second[:, 1], second[:, 4])

    return {
        "similarity": similarity,
        "topic_similarity": pool.topic_best(similarity),
        "best_similarity": pool.each(similarity.max()),
        "topic_passage": pool.topic_best(passage),
        "title": title,
        "best_title": pool.each(title.max()),
        "heading": np.where([bool(entry.subheading) for entry in pool.entries], heading, title),
        "english_title": second[:, 0],
        "english_passage": second[:, 1],
        "english_centre": second[:, 2],
        "english_topic": pool.topic_best(second[:, 2]),
        "english_context": second[:, 3],
        # These are 0 for a section that has no other wordings.
        "wording_lead": either - second[:, 1],
        "wording_topic_lead": pool.topic_best(either) - pool.topic_best(second[:, 1]),
        "wording_close": np.maximum(second[:, 4] - _LOOSELY_ALIKE, 0),
        "wording_given": (wording > -1).astype(np.float32),
        "context_topic": pool.topic_best(to_context),
        "context_blend": to_both,
        "context_likeness": pool.each(float(scale(message @ context)) if query.recalled else 0),
    }


def _english_cosines(pool: Pool, english: Vectors) -> Floats:
    """For each candidate with English vectors: title, passage, centre, context and wording."""
    entries = [entry for entry in pool.entries if entry.english_vectors is not None]
    tables = [entry.english_vectors for entry in entries if entry.english_vectors is not None]
    both = np.stack(english, axis=1)
    cosines = np.concatenate([table.dot(both) for table in tables])
    starts = np.cumsum([0, *map(len, tables[:-1])])
    passage, wording = _passage_and_wording(cosines[:, 0], starts, 1, entries)
    to_context, _ = _passage_and_wording(cosines[:, 1], starts, 1, entries)
    centre = np.array([entry.english_centre for entry in entries]) @ english.message
    return np.stack([cosines[starts, 0], passage, centre, to_context, wording], axis=1)


def _passage_and_wording(
    cosines: Floats, starts: Keys, skipped: int, entries: Sequence[Entry]
) -> tuple[Floats, Floats]:
    """The best of each entry's, or -1. Its rows begin with `skipped` others."""
    firsts = starts + skipped
    middles = firsts + [len(entry.passages) for entry in entries]
    ends = middles + [len(entry.wording_vectors) for entry in entries]
    edges = np.stack([firsts, middles, ends], axis=1).ravel()
    best = np.maximum.reduceat(np.append(cosines, np.float32(-1)), edges).reshape(-1, 3)
    return best[:, 0], np.where(ends > middles, best[:, 1], np.float32(-1))
