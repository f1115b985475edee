"""Signals from keywords. Terms count by their IDF."""

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.signals.pool import Pool, Signals

_TINY = 1e-9
_IN_A_FILE_NAME = 0.5  # about the strength of a word that the text has once


def word_signals(query: Query, pool: Pool) -> Signals:
    weights = query.keywords.weights.astype(np.float32)
    total = max(float(weights.sum()), _TINY)
    strengths = query.keywords.strengths(pool.entries)
    in_name = np.array([[t in e.file_terms for t in query.keywords.terms] for e in pool.entries])
    strengths = np.maximum(strengths, in_name * np.float32(_IN_A_FILE_NAME))
    # Not `@`, which on tables this narrow now and then warns of invalid values that are not there.
    bm25 = (strengths * weights).sum(axis=1)
    topic_bm25 = pool.topic_best(bm25)
    missing = ((strengths == 0) * weights).sum(axis=1)
    missing_from_topic = ((pool.same_topic @ strengths == 0) * weights).sum(axis=1)
    unknown = float(weights[~(query.keywords.known | in_name.any(axis=0))].sum())
    said = frozenset(query.keywords.terms)
    titles = (entry.title_terms for entry in pool.entries)
    context = query.context_keywords.scores(pool.entries)
    context_rank = context / np.float32(max(context.max(), _TINY))
    weight_of = dict(zip(query.keywords.terms, weights.tolist(), strict=True))
    worded = np.array([_in_one_wording(e, said, weight_of) for e in pool.entries], np.float32)
    return {
        "wording_keywords": worded / total,
        "wording_topic_keywords": pool.topic_best(worded) / total,
        "wording_in_base": pool.each(any(entry.wording_terms for entry in pool.entries)),
        "keywords": bm25 / total,
        "keywords_amount": np.log1p(bm25),
        "keywords_rank": bm25 / max(bm25.max(), _TINY),
        "topic_keywords": topic_bm25 / total,
        "topic_keywords_amount": np.log1p(topic_bm25),
        "best_keywords_amount": pool.each(np.log1p(bm25.max())),
        "title_named": np.array([len(t & said) / max(len(t), 1) for t in titles], np.float32),
        "missing": np.log1p(missing),
        "missing_share": missing / total,
        "topic_missing": np.log1p(missing_from_topic),
        "topic_missing_share": missing_from_topic / total,
        "unknown": pool.each(np.log1p(unknown)),
        "unknown_share": pool.each(unknown / total),
        "terms": pool.each(np.log1p(total)),
        "context_keywords": context,
        "context_keywords_rank": context_rank,
        "context_topic_keywords": pool.topic_best(context_rank),
    }


def _in_one_wording(entry: Entry, said: frozenset[str], weights: dict[str, float]) -> float:
    """The most weight of the message's terms that any one of its wordings holds."""
    shared = {said & each for each in entry.wording_terms if not said.isdisjoint(each)}
    return max((sum(weights[term] for term in each) for each in shared), default=0)
