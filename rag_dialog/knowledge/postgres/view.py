"""A view of the store in PostgreSQL."""

from collections.abc import Callable, Sequence

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.filters import DOCUMENT, Filter
from rag_dialog.knowledge.keywords import TermNumbers, length_penalty
from rag_dialog.knowledge.postgres.vectors import Condition, Vectors
from rag_dialog.knowledge.stores.view import IN_PLACE, StoreView, bounds
from rag_dialog.models.backend import Floats
from rag_dialog.sql.database import Database
from rag_dialog.text.language import Language

_LABELLED = """
SELECT section FROM labels, unnest(?::text[]) AS wanted
WHERE name = ? AND hashtext(value) = hashtext(wanted) AND value = wanted
"""
_TOTALS = """
SELECT language, count(*), sum(length::float8), sum(vector_count)
FROM (SELECT key AS section, * FROM sections) AS each WHERE {} GROUP BY language
"""
_BM25 = """
SELECT section, sum(weight * count / (count + ? + ? * length))::real AS score
FROM unnest(?::bigint[], ?::float8[]) AS asked (term, weight) JOIN postings USING (term)
WHERE weight > 0 AND {} GROUP BY section ORDER BY score DESC, section LIMIT ?
"""


class PostgresView(StoreView):
    """It is used only in transactions that see the same last change. See `View`."""

    def __init__(
        self,
        database: Database,
        dimensions: int,
        read_entry: Callable[[int], Entry],
        where: Filter,
        now: float,
    ) -> None:
        super().__init__(database, read_entry, now)
        self._dimensions = dimensions
        expired = database.rows("SELECT key FROM sections WHERE expires <= ?", now)
        self._expired = {key for (key,) in expired}
        self._shown = shown = _condition(where, list(self._expired))
        self._chosen = set(self._select("TRUE")) if where else None
        totals = database.rows(_TOTALS.format(shown.sql), *shown.values)
        self._sections = sum(row[1] for row in totals)
        self._mean_length = sum(row[2] for row in totals) / max(self._sections, 1)
        self._vector_counts = {row[0]: row[3] for row in totals}

    def statistics(self) -> tuple[int, float]:
        return self._sections, self._mean_length

    def nearest(self, vector: Floats, k: int, language: Language) -> dict[int, float]:
        if not (among := self._vector_counts.get(language)):
            return {}
        vectors = Vectors(self._database, language, self._dimensions)
        return vectors.nearest(vector, min(k, self._sections), self._shown, among)

    def frequencies(self, terms: TermNumbers) -> Keys:
        numbers, shown = terms.view(np.int64).tolist(), self._shown
        query = (
            "SELECT term, count(*) FROM postings "
            f"WHERE term = ANY(?::bigint[]) AND {shown.sql} GROUP BY term"
        )
        held = dict(self._database.rows(query, numbers, *shown.values)) if numbers else {}
        return np.array([held.get(number, 0) for number in numbers], np.int64)

    def matching(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        if not len(terms):
            return {}
        mean = max(self._mean_length, 1)
        base, usual = length_penalty(np.array([0, mean], np.float32), mean).tolist()
        asked = terms.view(np.int64).tolist(), [float(weight) for weight in weights]
        values = base, (usual - base) / mean, *asked, *self._shown.values, min(k, self._sections)
        return dict(self._database.rows(_BM25.format(self._shown.sql), *values))

    def _shows(self, key: int) -> bool:
        return key not in self._expired if self._chosen is None else key in self._chosen

    def _keys_in(self, language: Language) -> Keys:
        return np.array(sorted(self._select("language = ?", language)), np.int64)

    def _select(self, condition: str, *values: object) -> list[int]:
        query = f"SELECT key AS section FROM sections WHERE {condition}"
        query = f"SELECT section FROM ({query}) AS each WHERE {self._shown.sql}"
        return [key for (key,) in self._database.rows(query, *values, *self._shown.values)]


def _condition(where: Filter, expired: list[int]) -> Condition:
    parts, values = ["section <> ALL(?::bigint[])"], list[object]([expired])
    for name, wanted in where:
        places = wanted if name == DOCUMENT else ()
        parts.append(f"section IN ({' UNION ALL '.join([_LABELLED, *[IN_PLACE] * len(places)])})")
        values += [list(wanted), name, *(each for place in places for each in bounds(place))]
    return Condition(" AND ".join(parts), tuple(values))
