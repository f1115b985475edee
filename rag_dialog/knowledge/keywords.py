"""Terms as an index stores them, and BM25's weighing of them."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from rag_dialog.models.backend import Floats
from rag_dialog.text.terms import terms

TermNumbers = NDArray[np.uint64]
"""A term's number is a hash of it, so that processes need no vocabulary in common."""

TERM_COUNT = np.dtype([("term", "<u8"), ("count", "<u2")])
TermCounts = NDArray[np.void]

_K1, _B = 1.2, 0.75  # of BM25


def number_terms(found: Iterable[str]) -> TermNumbers:
    return np.array([_number(term) for term in found], np.uint64)


def count_terms(text: str) -> TermCounts:
    counts = Counter(terms(text)).items()
    return np.array([(_number(term), min(count, 2**16 - 1)) for term, count in counts], TERM_COUNT)


def length_penalty(lengths: Floats, mean_length: float) -> Floats:
    """BM25 rates a term that a section has n times at n / (n + this)."""
    return np.asarray(_K1 * (1 - _B) + _K1 * _B / max(mean_length, 1) * lengths, np.float32)


@lru_cache(maxsize=2**16)
def _number(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(), digest_size=8).digest(), "little")
