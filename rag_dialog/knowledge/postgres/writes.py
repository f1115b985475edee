"""Writes a section's vectors and postings beside it, and keeps the totals."""

from collections.abc import Iterable

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.keywords import TERM_COUNT, TermCounts
from rag_dialog.knowledge.postgres.postings import add_postings, remove_postings
from rag_dialog.knowledge.postgres.vectors import as_text
from rag_dialog.knowledge.stores.writes import Writes
from rag_dialog.sql.database import Database

MOST_PENDING = 10_000
"""Sections whose postings wait in memory, so that a term's row is written once for them all."""

_DELETE = """
WITH its_vectors AS (DELETE FROM vectors WHERE section = ?)
DELETE FROM sections WHERE key = ? RETURNING terms, language, length, vector_count
"""
_COUNT = """
INSERT INTO totals AS old VALUES (?, ?, ?, ?) ON CONFLICT (language) DO UPDATE SET
    sections = old.sections + excluded.sections,
    length = old.length + excluded.length,
    vectors = old.vectors + excluded.vectors
"""


class PostgresWrites(Writes):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._new: dict[int, TermCounts] = {}
        self._gone: dict[int, TermCounts] = {}
        self._totals: dict[str, list[int]] = {}

    def drop(self, keys: Iterable[int]) -> None:
        for key in keys:
            for terms, language, length, vectors in self._execute(_DELETE, key, key):
                self._gone[key] = np.frombuffer(terms, TERM_COUNT)
                self._note(language, -1, -int(length), -vectors)
            self._removed.append(key)

    def log(self) -> None:
        self._flush()
        self._database.many(_COUNT, [(name, *sums) for name, sums in self._totals.items()])
        self._totals = {}
        super().log()

    def _insert(self, entry: Entry, row: dict[str, object]) -> int:
        key = super()._insert(entry, row | {"length": entry.length})
        self._execute(
            "INSERT INTO vectors SELECT ?, ?, ?, unnest(?::text[])::halfvec",
            key,
            entry.vectors.shape[1],
            entry.language,
            [as_text(vector) for vector in entry.text_vectors],
        )
        self._new[key] = entry.terms
        self._note(entry.language, 1, int(entry.length), len(entry.text_vectors))
        return key

    def _note(self, language: str, *changes: int) -> None:
        sums = self._totals.get(language, [0] * len(changes))
        self._totals[language] = [a + b for a, b in zip(sums, changes, strict=True)]
        if len(self._new) + len(self._gone) >= MOST_PENDING:
            self._flush()

    def _flush(self) -> None:
        """In this order, as a section may have come and gone."""
        add_postings(self._database, self._new)
        remove_postings(self._database, self._gone)
        self._new, self._gone = {}, {}
