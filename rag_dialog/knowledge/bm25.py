"""Okapi BM25 over the term counts that a view returns."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.keywords import length_penalty, number_terms
from rag_dialog.knowledge.view import View
from rag_dialog.models.backend import Floats


class KeywordQuery:
    """Weighted terms."""

    def __init__(self, view: View, weights: Mapping[str, float]) -> None:
        self._view = view
        total, self._mean_length = view.statistics()
        self.terms = list(weights)
        self._numbers = number_terms(self.terms)
        frequencies = view.frequencies(self._numbers)
        self.known = frequencies > 0
        idf = np.log1p((total - frequencies + 0.5).clip(0.5) / (frequencies + 0.5))
        self.weights = idf * list(weights.values()) / math.log1p((total + 0.5) / 0.5)
        """Each term's IDF, scaled so that a term in no section has 1 in a base of any size."""

    def best(self, k: int) -> list[int]:
        """The keys of the `k` best sections, best first."""
        return list(self._view.matching(self._numbers, self.weights.tolist(), k))

    def strengths(self, entries: Sequence[Entry]) -> Floats:
        """Saturated term frequencies from 0 to 1: a row for each entry, a column for each term."""
        counts = np.zeros((len(entries), len(self.terms)), np.float32)
        if counts.size:
            held = np.concatenate([entry.term_numbers for entry in entries])
            order = np.argsort(self._numbers)
            columns = order[self._numbers[order].searchsorted(held).clip(max=len(order) - 1)]
            rows = np.repeat(np.arange(len(entries)), [len(entry.terms) for entry in entries])
            wanted = self._numbers[columns] == held
            times = np.concatenate([entry.term_counts for entry in entries])
            counts[rows[wanted], columns[wanted]] = times[wanted]
        lengths = np.array([entry.length for entry in entries], np.float32)
        return counts / (counts + length_penalty(lengths, self._mean_length)[:, np.newaxis])

    def scores(self, entries: Sequence[Entry]) -> Floats:
        """BM25 as a share of the most that the query could score."""
        return self._share(self.strengths(entries))

    def coverage(self, entries: Sequence[Entry]) -> Floats:
        """The share of the query's weight that each entry has at all."""
        return self._share(np.sign(self.strengths(entries)))

    def _share(self, table: Floats) -> Floats:
        return np.asarray((table * self.weights).sum(axis=1) / max(self.weights.sum(), 1e-9), "f4")
