"""A view of the store in PostgreSQL."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.filters import DOCUMENT, Filter
from rag_dialog.knowledge.keywords import TermNumbers
from rag_dialog.knowledge.postgres.entry_cache import EntryCache
from rag_dialog.knowledge.postgres.postings import (
    Postings,
    among,
    best_sections,
    count_postings,
    read_postings,
)
from rag_dialog.knowledge.postgres.schema import TOTALS
from rag_dialog.knowledge.postgres.vectors import Condition, Vectors
from rag_dialog.knowledge.stores.view import IN_PLACE, StoreView, bounds
from rag_dialog.models.backend import Floats
from rag_dialog.sql.database import Database
from rag_dialog.text.language import Language

_CACHED_FREQUENCIES = 20_000
_BROAD_SHARE = 0.1  # of the vectors. A filter that passes this many is applied after the search
_SPARE_HITS = 1.5
_LABELLED = """
SELECT section FROM labels, unnest(?::text[]) AS wanted
WHERE name = ? AND hashtext(value) = hashtext(wanted) AND value = wanted
"""
_TOTALS_WITHOUT = f"""
SELECT language, held.sections - coalesce(gone.sections, 0), held.length - coalesce(gone.length, 0),
    held.vectors - coalesce(gone.vectors, 0)
FROM totals AS held LEFT JOIN ({TOTALS.format("section = ANY(?::bigint[])")}) AS gone
USING (language)
"""
_KEYS = """
SELECT coalesce(string_agg(int8send(section), ''), '')
FROM (SELECT key AS section FROM sections WHERE {}) AS each WHERE {}
"""


class PostgresView(StoreView):
    """It is used only in transactions that see the same last change. See `View`."""

    def __init__(
        self, database: Database, dimensions: int, cache: EntryCache, where: Filter, now: float
    ) -> None:
        super().__init__(database, lambda key: cache.read([key])[0], now)
        self._dimensions, self._cache = dimensions, cache
        self._frequencies: dict[int, int] = {}
        rows = database.rows("SELECT key FROM sections WHERE expires <= ?", now)
        expired = sorted(key for (key,) in rows)
        self._shown = shown = _condition(where, expired)
        self._filtered = bool(where)
        self._listed = self._select("TRUE") if where else np.array(expired, np.int64)
        """The keys that pass the filter, or with no filter those that have expired."""
        query = TOTALS.format(shown.sql) if where else _TOTALS_WITHOUT
        totals = database.rows(query, *shown.values)
        self._sections = sum(row[1] for row in totals)
        self._mean_length = sum(row[2] for row in totals) / max(self._sections, 1)
        self._vector_counts = {row[0]: row[3] for row in totals}
        self._unfiltered = dict(database.rows("SELECT language, vectors FROM totals"))

    def statistics(self) -> tuple[int, float]:
        return self._sections, self._mean_length

    def nearest(self, vector: Floats, k: int, language: Language) -> dict[int, float]:
        if not (count := self._vector_counts.get(language)):
            return {}
        vectors = Vectors(self._database, language, self._dimensions)
        k, everything = min(k, self._sections), self._unfiltered[language]
        if self._filtered and vectors.uses_graph(count) and count >= _BROAD_SHARE * everything:
            # In SQL, the filter would list all its sections again for every search.
            depth = math.ceil(_SPARE_HITS * k * everything / count)
            hits = vectors.nearest(vector, depth, Condition("TRUE", ()), everything)
            if len(shown := [hit for hit in hits.items() if self._shows(hit[0])]) >= k:
                return dict(shown[:k])
        return vectors.nearest(vector, k, self._shown, count)

    def frequencies(self, terms: TermNumbers) -> Keys:
        if len(self._frequencies) > _CACHED_FREQUENCIES:
            self._frequencies = {}  # a new one, as another thread may be reading the old
        numbers, known = terms.view(np.int64).tolist(), self._frequencies
        if new := [number for number in numbers if number not in known]:
            if self._filtered or len(self._listed):
                counts = {term: len(held) for term, held in self._postings(new).items()}
            else:
                counts = count_postings(self._database, new)
            known.update({number: counts.get(number, 0) for number in new})
        return np.array([known[number] for number in numbers], np.int64)

    def matching(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        if not (numbers := terms.view(np.int64).tolist()) or k < 1:
            return {}
        held, asked = self._postings(numbers), zip(numbers, weights, strict=True)
        weighted = [(float(weight), held[term]) for term, weight in asked if term in held]
        return best_sections(weighted, self._mean_length, k)

    def entries(self, keys: Iterable[int]) -> list[Entry]:
        return self._cache.read([key for key in keys if self._shows(key)])

    def _postings(self, terms: list[int]) -> dict[int, Postings]:
        found = read_postings(self._database, terms)
        if not self._filtered and not len(self._listed):
            return found
        return {
            term: held[among(held["section"], self._listed) == self._filtered]
            for term, held in found.items()
        }

    def _shows(self, key: int) -> bool:
        listed = self._listed
        place = listed.searchsorted(key) if len(listed) else 0
        return bool(place < len(listed) and listed[place] == key) == self._filtered

    def _keys_in(self, language: Language) -> Keys:
        return self._select("language = ?", language)

    def _select(self, condition: str, *values: object) -> Keys:
        """In order. They come as one value, since a million rows would take a second."""
        query = _KEYS.format(condition, self._shown.sql)
        [(packed,)] = self._database.rows(query, *values, *self._shown.values)
        return np.sort(np.frombuffer(packed, ">i8").astype(np.int64))


def _condition(where: Filter, expired: list[int]) -> Condition:
    parts, values = ["section <> ALL(?::bigint[])"], list[object]([expired])
    for name, wanted in where:
        places = wanted if name == DOCUMENT else ()
        parts.append(f"section IN ({' UNION ALL '.join([_LABELLED, *[IN_PLACE] * len(places)])})")
        values += [list(wanted), name, *(each for place in places for each in bounds(place))]
    return Condition(" AND ".join(parts), tuple(values))
