"""Tells a hyphen that only breaks a word at the end of a line from one that belongs in it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rag_dialog.text.dictionary import english_dictionary

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_SHORTEST_PART = 4  # letters of a compound's part. Many syllables are shorter words too


class Hyphens:
    """Goes by the document's own words, then by a dictionary, then by its other lines."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._words = {word for line in lines for word in _WORD.findall(line.lower())}
        broken = [found for pair in pairwise(lines) if (found := _halves(*pair))]
        soft = sum(f"{a}{b}" in self._words for a, b in broken)
        hard = sum(f"{a}-{b}" in self._words for a, b in broken)
        # A short text repeats few words, but only a few of its own hyphens would end a line.
        frequent = len(broken) > max(1, sum("-" in word for word in self._words))
        self._hyphenates = soft + frequent > hard

    def is_soft(self, line: str, following: str) -> bool:
        if not (halves := _halves(line, following)) or "-".join(halves) in self._words:
            return False
        if (whole := "".join(halves)) in self._words or whole in english_dictionary():
            return True
        return self._hyphenates and not is_compound(line, following)


def is_compound(line: str, following: str) -> bool:
    """Whether the hyphen between them joins two words, as in "self-catering"."""
    if not (halves := _halves(line, following)) or min(map(len, halves)) < _SHORTEST_PART:
        return False
    return (
        all(half in english_dictionary() for half in halves)
        and "".join(halves) not in english_dictionary()
    )


def _halves(line: str, following: str) -> tuple[str, str] | None:
    if not line.endswith(("-", "\xad")):
        return None
    before, after = re.search("[a-z]+(?=.$)", line[-40:].lower()), re.match("[a-z]+", following)
    return (before[0], after[0]) if before and after else None
