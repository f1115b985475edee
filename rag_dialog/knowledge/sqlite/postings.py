"""The keyword index: for each term, the sections that hold it. It is kept in immutable segments."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rag_dialog.knowledge.entries import Keys
from rag_dialog.knowledge.keywords import TermCounts, TermNumbers, length_penalty
from rag_dialog.models.backend import Floats

Mask = NDArray[np.bool_]
"""Says for each key whether it is meant."""

MOST_SECTIONS_IN_A_SEGMENT = 2**16 - 1


class Segment(NamedTuple):
    keys: Keys
    lengths: Floats
    terms: TermNumbers
    """Sorted."""
    starts: Keys
    """Where each term's postings begin, and where the last one's end."""
    rows: NDArray[np.uint16]
    """For each posting, its section's place in `keys`."""
    counts: NDArray[np.uint16]

    @classmethod
    def of(cls, keys: Sequence[int], held: Sequence[TermCounts]) -> Self:
        rows = np.repeat(np.arange(len(keys), dtype=np.uint16), [len(each) for each in held])
        postings = np.frombuffer(b"".join(each.data for each in held), held[0].dtype)
        return cls._sorted(np.array(keys, np.int64), postings["term"], rows, postings["count"])

    @classmethod
    def _sorted(
        cls, keys: Keys, terms: TermNumbers, rows: NDArray[np.uint16], counts: NDArray[np.uint16]
    ) -> Self:
        order = np.argsort(terms, kind="stable")
        distinct, starts = np.unique(terms[order], return_index=True)
        lengths = np.bincount(rows, counts, len(keys)).astype(np.float32)
        return cls(keys, lengths, distinct, np.r_[starts, len(order)], rows[order], counts[order])

    def joined(self, later: Self) -> Self:
        return self._sorted(
            np.concatenate([self.keys, later.keys]),
            np.concatenate([self._term_of_each(), later._term_of_each()]),
            np.concatenate([self.rows, later.rows + np.uint16(len(self.keys))]),
            np.concatenate([self.counts, later.counts]),
        )

    def only(self, mask: Mask) -> Self:
        if (kept := mask[self.keys]).all():
            return self
        places, held = (np.cumsum(kept) - 1).astype(np.uint16), kept[self.rows]
        terms = self._term_of_each()[held]
        return self._sorted(self.keys[kept], terms, places[self.rows[held]], self.counts[held])

    def spans(self, terms: TermNumbers) -> list[slice]:
        """Of each term's postings."""
        firsts = self.starts[self.terms.searchsorted(terms)].tolist()
        ends = self.starts[self.terms.searchsorted(terms, "right")].tolist()
        return list(map(slice, firsts, ends))

    def _term_of_each(self) -> TermNumbers:
        return np.repeat(self.terms, np.diff(self.starts))


def appended(segments: Sequence[Segment], new: Segment) -> list[Segment]:
    """Joins neighbours of like size, so that segments stay few and are seldom sorted again."""
    earlier = list(segments)
    while earlier and len(earlier[-1].keys) <= min(
        2 * len(new.keys), MOST_SECTIONS_IN_A_SEGMENT - len(new.keys)
    ):
        new = earlier.pop().joined(new)
    return [*earlier, new]


class Postings:
    """Exact BM25 search among the sections of a mask, as if there were no others."""

    def __init__(self, segments: Sequence[Segment], mask: Mask) -> None:
        self._segments = segments
        self._shown = [mask[segment.keys] for segment in segments]
        self._whole = [bool(shown.all()) for shown in self._shown]
        pairs = list(zip(segments, self._shown, strict=True))
        self.sections = sum(int(np.count_nonzero(shown)) for shown in self._shown)
        length = sum(float(each.lengths[shown].sum(dtype=float)) for each, shown in pairs)
        self.mean_length = length / max(self.sections, 1)
        self._penalties = [
            np.where(shown, length_penalty(segment.lengths, self.mean_length), np.float32("inf"))
            for segment, shown in pairs
        ]

    def frequencies(self, terms: TermNumbers) -> Keys:
        """The number of sections that hold each."""
        total = np.zeros(len(terms), np.int64)
        for segment, shown, whole in zip(self._segments, self._shown, self._whole, strict=True):
            for place, span in enumerate(segment.spans(terms)):
                rows = segment.rows[span]
                total[place] += len(rows) if whole else np.count_nonzero(shown.take(rows))
        return total

    def best(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        """The `k` best sections with their scores, best first, and of equals the oldest first."""
        keys, scores = np.empty(0, np.int64), np.empty(0, np.float32)
        for segment, penalties in zip(self._segments, self._penalties, strict=True):
            bar = float(scores[-1]) if len(scores) == k else 0.0
            rows, found = _above(bar, segment, penalties, terms, weights)
            if len(rows) > k:
                high = found >= np.partition(found, -k)[-k]
                rows, found = rows[high], found[high]
            keys, scores = (
                np.concatenate([keys, segment.keys[rows]]),
                np.concatenate([scores, found]),
            )
            order = np.argsort(-scores, kind="stable")[:k]
            keys, scores = keys[order], scores[order]
        return dict(zip(keys.tolist(), scores.tolist(), strict=True))


def _above(
    bar: float, segment: Segment, penalties: Floats, terms: TermNumbers, weights: Sequence[float]
) -> tuple[Keys, Floats]:
    """The rows that score above the bar, by MaxScore.

    A term adds less than its weight. Once the terms that are left cannot lift a row from nothing
    to the bar, they are looked up only for the rows that they can, and those are the common terms.
    """
    spans = zip(weights, segment.spans(terms), strict=True)
    left = sorted(((w, span) for w, span in spans if span.start < span.stop), key=lambda t: t[0])
    totals = np.zeros(len(segment.keys), np.float32)
    while left and sum(weight for weight, _ in left) > bar:
        weight, span = left.pop()
        held, counts = segment.rows[span].astype(np.intp), segment.counts[span].astype(np.float32)
        totals[held] += weight * counts / (counts + penalties[held])
    rows = np.flatnonzero(totals > bar - sum(weight for weight, _ in left))
    scores = totals[rows]
    while left and len(rows):
        weight, span = left.pop()
        holders = segment.rows[span]
        places = np.minimum(holders.searchsorted(rows.astype(np.uint16)), len(holders) - 1)
        counts = (segment.counts[span][places] * (holders[places] == rows)).astype(np.float32)
        scores += weight * counts / (counts + penalties[rows])
        hopeful = scores > bar - sum(weight for weight, _ in left)
        rows, scores = rows[hopeful], scores[hopeful]
    return rows, scores
