"""Signals from what the earlier turns were about."""

import math
from collections import defaultdict

import numpy as np

from rag_dialog.models.backend import Floats, unit
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.query import Query, Recollection
from rag_dialog.retrieval.signals.pool import Pool, Signals


def continuity_signals(query: Query, pool: Pool, scale: Scale, title_named: Floats) -> Signals:
    recalled = query.recalled
    idf = dict(zip(query.keywords.terms, query.keywords.weights.tolist(), strict=True))
    total_weight = max(sum(turn.weight for turn in recalled), 1.0)
    current: dict[str, float] = defaultdict(float)
    visited: dict[str, float] = defaultdict(float)
    echoed: dict[str, float] = defaultdict(float)
    for turn in recalled:
        repeated = math.log1p(sum(idf.get(term, 0.0) for term in turn.terms))
        for topic, share in _topic_shares(turn).items():
            current[topic] += share * turn.weight / total_weight
            visited[topic] = max(visited[topic], share)
            echoed[topic] = max(echoed[topic], share * repeated)

    on_topic = pool.by_topic(current)
    last = recalled[0].focus[0][0] if recalled else None
    following = last and (last.topic, last.position + 1)
    return {
        "on_topic": on_topic,
        "on_topic_root": np.sqrt(on_topic),
        "visited_topic": pool.by_topic(visited),
        "echoed_topic": pool.by_topic(echoed),  # the message repeats words of a turn about it
        "last_section": _section_shares(recalled[:1], pool),
        "seen_section": _section_shares(recalled[1:], pool),
        "next_section": np.array([(e.topic, e.position) == following for e in pool.entries], "f4"),
        "near_focus": scale(pool.centres @ _focus(recalled)) if recalled else pool.each(0),
        "new_title_named": pool.each((title_named * (1 - on_topic)).max()),
        "has_history": pool.each(bool(recalled)),
        "last_turn_weight": pool.each(recalled[0].weight if recalled else 0),
    }


def _topic_shares(turn: Recollection) -> dict[str, float]:
    shares: dict[str, float] = defaultdict(float)
    for entry, share in turn.focus:
        shares[entry.topic] += share
    return shares


def _section_shares(turns: list[Recollection], pool: Pool) -> Floats:
    shares: dict[int, float] = {}
    for turn in turns:
        for entry, share in turn.focus:
            shares[entry.key] = max(shares.get(entry.key, 0.0), share)
    return np.array([shares.get(entry.key, 0.0) for entry in pool.entries], np.float32)


def _focus(recalled: list[Recollection]) -> Floats:
    """One vector for the sections that were discussed. It needs no headings."""
    weights = [turn.weight * share for turn in recalled for _, share in turn.focus]
    centres = [entry.centre for turn in recalled for entry, _ in turn.focus]
    return unit(np.array(weights, np.float32) @ np.array(centres))
