"""A domain's knowledge base: rows of slots and values, matched whatever their letter case."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from rag_dialog.plugins.simulator.acts.frames import NO_MATCH

_CACHED = 4096


class Table:
    """A set of rows is an integer, with one bit for each."""

    def __init__(self, rows: Sequence[Mapping[str, str]]) -> None:
        self._rows, self._all = rows, (1 << len(rows)) - 1
        self._having: dict[tuple[str, str], int] = defaultdict(int)
        for number, row in enumerate(rows):
            for slot, value in row.items():
                self._having[slot, value.lower()] |= 1 << number
        self.commonest = lru_cache(_CACHED)(self._commonest)

    def matching(self, pairs: Iterable[tuple[str, str]]) -> int:
        rows = self._all
        for slot, value in pairs:
            rows &= self._having.get((slot, value.lower()), 0)
        return rows

    def _commonest(self, slot: str, rows: int) -> str:
        """Of equally common values, that of the first row."""
        counts: dict[str, int] = defaultdict(int)
        for bit, row in zip(reversed(f"{rows:b}"), self._rows, strict=False):
            if bit == "1" and slot in row:
                counts[row[slot]] += 1
        return max(counts, key=counts.__getitem__, default=NO_MATCH)
