"""What a phrase is compared by: its meaning, its words, their spelling, and what is negated."""

import re
import zlib
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rag_dialog.text.clauses import split_clauses
from rag_dialog.text.language import HAN, normalize
from rag_dialog.text.negation import find_negations

Codes = NDArray[np.int64]

SHARES = np.array([0.6, 0.5, 0.3, 0.3], np.float32)
"""Of each kind of cue in a similarity, beside 1 for meaning."""

_TOKEN = re.compile(rf"[{HAN}]|[a-z]+|\d+|\?")
_SCOPE = 4
_STEM = 5


def cue_codes(text: str) -> Codes:
    """Sorted and distinct. A code's kind is its remainder by the number of kinds."""
    codes = {len(SHARES) * zlib.crc32(cue.encode()) + kind for kind, cue in _cues(text)}
    return np.array(sorted(codes), np.int64)


def _cues(text: str) -> Iterator[tuple[int, str]]:
    words = _TOKEN.findall(normalize(text))
    yield from ((0, cue) for cue in (*words, *map(" ".join, pairwise(["^", *words, "$"]))))
    for place, word in enumerate(words):
        if word.isascii():  # parts of a word, most of which outlast a typing mistake
            marked = f"<{word}>"
            yield from (
                (1, marked[i : i + n]) for n in (3, 4, 5) for i in range(len(marked) - n + 1)
            )
        else:
            yield 1, word
            yield 1, "".join(words[place : place + 2])
        yield from (
            (2, f"{word[:_STEM]} {later[:_STEM]}") for later in words[place + 1 : place + 4]
        )
    for clause in map(normalize, split_clauses(text)):
        negations, negated = {each.start for each in find_negations(clause)}, 0
        for word in _TOKEN.finditer(clause):
            if word.start() in negations:
                negated = _SCOPE
                yield 3, "!"
            else:
                yield 3, "!" * (negated > 0) + word[0][:_STEM]
                negated -= 1
