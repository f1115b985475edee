"""Signals from the kind of message and the kind of section, whatever their subjects."""

from itertools import compress

import numpy as np

from rag_dialog.retrieval.probes import AspectReader
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.signals.pool import Pool, Signals
from rag_dialog.text.clauses import is_question
from rag_dialog.text.language import fold
from rag_dialog.text.layout import has_instructions
from rag_dialog.text.lexicon import cue

_SMALL_BASE = 50  # with fewer sections, something stands out whatever is asked
_TINY_BASE = 8  # too few of the bases that are fitted on are smaller


def kind_signals(query: Query, pool: Pool, reader: AspectReader, sections: int) -> Signals:
    entries, vector = pool.entries, query.vectors.message
    asked = reader.asked(query.message, vector)
    offered = np.array([reader.offered(entry) for entry in entries])
    match = offered @ asked
    lead = np.array([not entry.subheading for entry in entries], np.float32)
    backwards = -np.array([entry.position for entry in entries], np.float32)
    instructs = np.array([has_instructions(entry.section.text) for entry in entries])
    above = {entry.section.above for entry in entries}
    led = {entry.section.above for entry in compress(entries, instructs)}
    defers = np.array([entry.section.place in led for entry in entries]) & ~instructs
    return {
        "how": pool.each(bool(cue("sentences.how").search(fold(query.message)))),
        "instructs": instructs.astype(np.float32),
        "introduces": np.array([entry.section.place in above for entry in entries], np.float32),
        "defers": defers.astype(np.float32),  # to instructions under it
        "standalone": pool.each(reader.standalone(query.message, vector)),
        "statement": pool.each(not is_question(query.message)),
        "aspect_match": match,
        "aspect_in_topic": pool.topic_best(match),
        **{f"aspect_asked_{name}": pool.each(asked[i]) for i, name in enumerate(reader.aspects)},
        **{f"aspect_offered_{name}": offered[:, i] for i, name in enumerate(reader.aspects)},
        "lead": lead,
        "flat": pool.each(lead.mean()),
        "small_base": pool.each(np.log(_SMALL_BASE / min(max(sections, _TINY_BASE), _SMALL_BASE))),
        "first": (backwards == pool.topic_best(backwards)).astype(np.float32),
        "length": np.log([len(entry.vectors) for entry in entries], dtype=np.float32),
        "foreign": np.array([entry.language != query.language for entry in entries], np.float32),
        "chinese": pool.each(query.language == "zh"),
    }
