"""Signals from names, which alone tell like pages and rows apart."""

from collections import Counter
from itertools import pairwise

import numpy as np

from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.names import is_capitalised, names_of, row_names, telling
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.signals.pool import Pool, Signals
from rag_dialog.text.terms import find_worded

_UNLIKE = 0.5  # a cosine


def name_signals(query: Query, pool: Pool, scale: Scale) -> Signals:
    entries, keywords = pool.entries, query.keywords
    said, names = telling(keywords.terms), [names_of(entry) for entry in entries]
    by_topic = {entry.topic: own for entry, own in zip(entries, names, strict=True)}
    bearers = Counter(term for own in by_topic.values() for term in own)
    named = np.array([sum(1 / bearers[term] for term in own & said) for own in names], np.float32)

    below = np.array([entry.subheading for entry in entries])
    parallel = (below[:, np.newaxis] == below) & (below != "") & (pool.same_topic == 0)
    likeness = (scale(pool.centres @ pool.centres.T) * parallel).max(axis=1)

    known = {term for term, held in zip(keywords.terms, keywords.known, strict=True) if held}
    unknown, words = said - known - bearers.keys(), find_worded(query.message)
    pairs = [{one.value, other.value} for one, other in pairwise(words)]
    rows = [row_names(entry.section.text) for entry in entries]
    return {
        "name_said": np.minimum(named, 1),
        "name_behind": np.minimum(named.max() - named, 1),
        "name_alike": np.maximum(likeness - _UNLIKE, 0) / np.float32(1 - _UNLIKE),
        "name_unknown": pool.each(
            any(e.value in unknown and is_capitalised(query.message, e.start, e.end) for e in words)
        ),
        # "The Madrid contract", where there are other contracts.
        "name_altered": np.array(
            [any(pair & unknown and pair & own for pair in pairs) for own in names], np.float32
        ),
        "name_of_row": np.array([any(row <= said for row in own[1:]) for own in rows], np.float32),
        "name_of_no_row": np.array(
            [len(own) > 3 and not any(row <= said for row in own[1:]) for own in rows], np.float32
        ),
    }
