"""Writes a section's vectors and postings beside it."""

import numpy as np

from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.postgres.vectors import as_text
from rag_dialog.knowledge.stores.writes import Writes


class PostgresWrites(Writes):
    def _insert(self, entry: Entry, row: dict[str, object]) -> int:
        key = super()._insert(entry, row | {"length": entry.length})
        self._database.rows(
            "INSERT INTO vectors SELECT ?, ?, ?, unnest(?::text[])::halfvec",
            key,
            entry.vectors.shape[1],
            entry.language,
            [as_text(vector) for vector in entry.text_vectors],
        )
        self._database.rows(
            "INSERT INTO postings SELECT unnest(?::bigint[]), ?, unnest(?::real[]), ?",
            entry.term_numbers.view(np.int64).tolist(),
            key,
            entry.term_counts.tolist(),
            entry.length,
        )
        return key
