"""Signals from the reranker and the reader, which see only the candidates that have a chance."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.models.backend import Floats
from rag_dialog.models.reader import Reader, Reading, lay_out
from rag_dialog.models.reranker import Reranker
from rag_dialog.models.scales import Scale
from rag_dialog.retrieval.excerpts import Excerpt, make_excerpt
from rag_dialog.retrieval.query import Query
from rag_dialog.retrieval.signals.pool import Pool, Signals

_MOST = 5
_LEAST_CHANCE = 0.025
_LIKELY = 0.3
_ROOM_IF_LIKELY, _ROOM = 260, 130  # tokens


class Read(NamedTuple):
    excerpt: Excerpt
    relevance: float
    reading: Reading | None

    def by_sentence(self) -> dict[int, float | None]:
        """The chance of each that it is the heart of the answer, if a reader has judged that."""
        places = self.excerpt.places
        if self.reading is None:
            return dict.fromkeys(places)
        chances = (round(chance, 3) for chance in self.reading.chances.tolist())
        return dict(zip(places, chances, strict=False))


class SectionReader:
    """It reads the message alone: with earlier messages it rewards the section just given."""

    def __init__(self, reranker: Reranker, scale: Scale) -> None:
        self._reranker, self._scale = reranker, scale
        self.reader = Reader(reranker) if scale.native else None
        """Only the default reranker has one."""

    def rerank(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """Their logits, on the default reranker's scale."""
        return self._scale(self._reranker.score(pairs))

    def shortlist(self, query: Query, pool: Pool, chances: Floats) -> dict[int, Read]:
        count = np.clip((chances >= _LEAST_CHANCE).sum(), 1, _MOST)
        best = np.argsort(-chances, kind="stable")[:count].tolist()
        rooms = {i: _ROOM_IF_LIKELY if chances[i] >= _LIKELY else _ROOM for i in best}
        return {i: self.read(query, pool.entries[i], room) for i, room in rooms.items()}

    def read(self, query: Query, entry: Entry, room: int = _ROOM_IF_LIKELY) -> Read:
        excerpt = make_excerpt(query, entry, room, self._reranker.backend.count)
        sentences = excerpt.sentences or ["."]
        if self.reader:
            reading = self.reader.read(query.message, excerpt.lead, sentences)
            return Read(excerpt, reading.relevance, reading)
        logits = self.rerank([(query.message, lay_out(excerpt.lead, sentences)[0])])
        return Read(excerpt, float(logits[0]), None)


def reranker_signals(pool: Pool, read: Mapping[int, Read]) -> Signals:
    """A candidate that was not read counts as the worst that was."""

    def spread(values: list[float]) -> Floats:
        table = pool.each(min(values))
        table[list(read)] = values
        return table

    logits = spread([each.relevance for each in read.values()])
    signals = {
        "reranker": logits,
        "reranker_read": np.isin(np.arange(len(logits)), list(read)).astype(np.float32),
        "reranker_topic": pool.topic_best(logits),
        "reranker_best": pool.each(logits.max()),
        "reranker_belief": (1 + np.tanh(logits / 4)) / 2,
    }
    if readings := [each.reading for each in read.values() if each.reading]:
        answers = spread([each.answers for each in readings])
        signals |= {
            "reader": answers,
            "reader_best": pool.each(answers.max()),
            "reader_belief": (1 + np.tanh(answers / 2)) / 2,
            "reader_focus": spread([float(each.chances.max()) for each in readings]),
        }
    return signals
