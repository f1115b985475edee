"""Signals from learning the candidates' other wordings as the examples of a classifier.

It is fitted anew for each message, on the wordings nearest to that. So it costs the same in a base
of any size, and is never out of date.
"""

from functools import lru_cache

import numpy as np

from rag_dialog.classify.ridge import SHARES, Codes, cue_codes
from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.query import Query, Vectors
from rag_dialog.retrieval.signals.pool import Pool, Signals

_NEAREST = 120
_RIDGE = 0.1
_SHARPNESS = 2.0

codes_of = lru_cache(2**14)(cue_codes)


def example_signals(query: Query, pool: Pool, scale: Scale, english: Vectors | None) -> Signals:
    worded = [(i, e) for i, e in enumerate(pool.entries) if len(e.wording_vectors)]
    scores, likeness = pool.each(0), pool.each(0)
    if worded:
        owners = np.array([i for i, entry in worded for _ in entry.wording_vectors])
        texts = [text for _, entry in worded for text in entry.section.wordings]
        vectors = np.vstack([query.vectors.message, *(e.wording_vectors for _, e in worded)])
        seconds = [e.english_wording_vectors for _, e in worded]
        if english is not None and all(each is not None for each in seconds):
            second = np.vstack([english.message, *(each for each in seconds if each is not None)])
            vectors = unit(np.hstack([vectors, second]))
        nearest = np.argsort(-np.vecdot(vectors[1:], vectors[0]), kind="stable")[:_NEAREST]
        vectors, owners = vectors[np.append(0, nearest + 1)], owners[nearest]
        spelling = by_words([codes_of(query.message), *(codes_of(texts[i]) for i in nearest)])
        kernel = np.exp(_SHARPNESS * scale.slope * (vectors @ vectors.T - 1)) + spelling
        shares = np.linalg.solve(kernel[1:, 1:] + _RIDGE * np.eye(len(owners)), kernel[0, 1:])
        scores += np.bincount(owners, shares, len(scores))
        np.maximum.at(likeness, owners, spelling[0, 1:])
    return {
        "wording_class": scores,
        "wording_class_topic": (pool.same_topic * scores).sum(axis=1),
        "wording_class_best": pool.each(scores.max()),
        "wording_spelling": likeness,
    }


def by_words(phrases: list[Codes]) -> Floats:
    """The cosines of their TF-IDF. A cue that only one of them has adds only to its length."""
    rows = np.repeat(np.arange(len(phrases)), [len(each) for each in phrases])
    codes, columns, counts = np.unique(
        np.concatenate(phrases), return_inverse=True, return_counts=True
    )
    values = 1 + np.log((1 + len(phrases)) / (1 + counts[columns]))
    kinds = codes[columns] % len(SHARES)
    groups = rows * len(SHARES) + kinds
    values *= np.sqrt(SHARES[kinds] / np.bincount(groups, values**2)[groups])
    shared = counts[columns] > 1
    table = np.zeros((len(phrases), int((counts > 1).sum())), np.float32)
    table[rows[shared], (np.cumsum(counts > 1) - 1)[columns[shared]]] = values[shared]
    cosines = table @ table.T
    np.fill_diagonal(cosines, SHARES.sum())
    return cosines
