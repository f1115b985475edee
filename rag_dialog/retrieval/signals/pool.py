"""A turn's candidates, with what several kinds of signal need to know about them."""

from collections.abc import Mapping, Sequence

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.models.backend import Floats

Signals = dict[str, Floats]
"""Each has one value for each candidate. One that describes the turn has the same for all."""


class Pool:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.centres = np.array([entry.centre for entry in entries])
        self._topics: dict[str, int] = {}
        numbers = [self._topics.setdefault(entry.topic, len(self._topics)) for entry in entries]
        self._topic_of: Keys = np.array(numbers)
        self.same_topic = (self._topic_of[:, np.newaxis] == self._topic_of).astype(np.float32)

    def topic_best(self, values: Floats) -> Floats:
        """For each candidate, the highest value in its topic."""
        best = np.full(len(self._topics), -np.inf, np.float32)
        np.maximum.at(best, self._topic_of, values)
        return best[self._topic_of]

    def by_topic(self, values: Mapping[str, float]) -> Floats:
        return np.array([values.get(topic, 0) for topic in self._topics], "f4")[self._topic_of]

    def each(self, value: float | np.floating) -> Floats:
        return np.full(len(self.entries), value, np.float32)
