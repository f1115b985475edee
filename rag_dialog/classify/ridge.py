"""Scores a text for each label, by kernel ridge regression on the example phrases.

A label's own examples are fitted to 1 and every other phrase to 0, and a text that is like none
of them scores 0. So it acts as a nearest-neighbour search on a handful of examples, and learns
which words matter from thousands.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rag_dialog.models.backend import Floats
from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import HAN, normalize
from rag_dialog.text.negation import find_negations

_SHARPNESS = 2.0
_BLOCK = 512


Codes = NDArray[np.int64]

SHARES = np.array([0.6, 0.5, 0.3, 0.3], np.float32)
"""Of each kind of cue in a similarity, beside 1 for meaning."""

_TOKEN = re.compile(rf"[{HAN}]|[a-z]+|\d+|\?")
_SCOPE = 4
_STEM = 5
_KINDS = len(SHARES)
_CACHED_WORDS = 8192


class Fit(NamedTuple):
    ridge: float
    words: float
    """Their weight beside meaning."""
    target: float
    """It makes up for what the ridge takes off the scores."""


CLOSE = Fit(ridge=0.05, words=1.0, target=1.0)
LOOSE = Fit(ridge=1.0, words=0.3, target=1.35)
"""For a few examples, whose exact words are an accident."""


@dataclass(frozen=True)
class Ridge:
    vectors: Floats
    """One row for each phrase."""
    phrase_weights: Floats
    """One row for each phrase, and one column for each label."""
    codes: Codes
    rarities: Floats
    cue_weights: NDArray[np.float16]
    """One row for each code, and one column for each label. Only a few rows are read at a time."""
    sharpness: Floats
    """One number: how fast closeness falls with the cosine."""

    def scores(self, text: str, vector: Floats) -> Floats:
        codes = cue_codes(text)
        rows = np.searchsorted(self.codes, codes).clip(max=len(self.codes) - 1)
        rows = rows[self.codes[rows] == codes]
        by_words = _weigh(self.codes[rows], self.rarities[rows]) @ self.cue_weights[rows]
        # Not `@`: at this size BLAS starts threads, which spin and take a core from the models.
        closeness = _closeness(np.vecdot(self.vectors, vector), self.sharpness)
        by_meaning = np.einsum("p,pl->l", closeness, self.phrase_weights)
        return np.asarray(by_words + by_meaning, np.float32)


def fit_ridge(
    phrases: Sequence[str], vectors: Floats, targets: Floats, slope: float, fit: Fit
) -> Ridge:
    """`targets` has a column for each label, and `slope` stretches another encoder's cosines."""
    from scipy.linalg import cho_factor, cho_solve  # a process that only answers never needs these
    from scipy.sparse import csr_array

    own = [cue_codes(phrase) for phrase in phrases]
    codes, columns, counts = np.unique(np.concatenate(own), return_inverse=True, return_counts=True)
    rarities = (1 + np.log((1 + len(phrases)) / (1 + counts))).astype(np.float32)
    starts = np.cumsum([0, *map(len, own)])
    values = list(map(_weigh, own, np.split(rarities[columns], starts[1:-1])))
    cues = csr_array((np.concatenate(values), columns, starts), (len(phrases), len(codes)))

    sharpness = np.array(_SHARPNESS * slope, np.float32)
    kernel = np.empty((len(phrases), len(phrases)), np.float32)
    transposed = cues.T.tocsr()
    for start in range(0, len(phrases), _BLOCK):
        rows = slice(start, start + _BLOCK)
        kernel[rows] = _closeness(vectors[rows] @ vectors.T, sharpness)
        kernel[rows] += fit.words * (cues[rows] @ transposed).toarray()
    kernel[np.diag_indices_from(kernel)] += fit.ridge
    factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)  # .T is in LAPACK's order
    weights = cho_solve(factor, fit.target * targets, check_finite=False)
    by_code = (fit.words * (transposed @ weights)).astype(np.float16)
    return Ridge(vectors, weights, codes, rarities, by_code, sharpness)


def _closeness(cosines: Floats, sharpness: Floats) -> Floats:
    return np.asarray(np.exp(sharpness * (cosines - 1)), np.float32)


def _weigh(codes: Codes, rarities: Floats) -> Floats:
    """TF-IDF, with the squares of each kind of cue adding up to that kind's share."""
    kinds = codes % len(SHARES)
    squares = np.bincount(kinds, rarities**2, len(SHARES))
    return np.asarray(rarities * np.sqrt(SHARES[kinds] / squares[kinds]), np.float32)


def cue_codes(text: str) -> Codes:
    """Sorted and distinct. A code's kind is its remainder by the number of kinds."""
    words = _TOKEN.findall(normalize(text))
    codes = _codes(_cues(text, words))
    codes.update(*(_parts(word) for word in words if word.isascii()))
    return np.array(sorted(codes), np.int64)


def _codes(cues: Iterable[tuple[int, str]]) -> set[int]:
    return {_KINDS * zlib.crc32(cue.encode()) + kind for kind, cue in cues}


@lru_cache(_CACHED_WORDS)
def _parts(word: str) -> tuple[int, ...]:
    """Most of a word's parts outlast a typing mistake."""
    marked = f"<{word}>"
    return (*_codes((1, marked[i : i + n]) for n in (3, 4, 5) for i in range(len(marked) - n + 1)),)


def _cues(text: str, words: list[str]) -> Iterator[tuple[int, str]]:
    yield from ((0, cue) for cue in (*words, *map(" ".join, pairwise(["^", *words, "$"]))))
    for place, word in enumerate(words):
        if not word.isascii():
            yield 1, word
            yield 1, "".join(words[place : place + 2])
        yield from (
            (2, f"{word[:_STEM]} {later[:_STEM]}") for later in words[place + 1 : place + 4]
        )
    for clause in map(normalize, split_clauses(text)):
        negations, negated = {each.start for each in find_negations(clause)}, 0
        for token in _TOKEN.finditer(clause):
            if token.start() in negations:
                negated = _SCOPE
                yield 3, "!"
            else:
                yield 3, "!" * (negated > 0) + token[0][:_STEM]
                negated -= 1
