"""Nearest-neighbour search with pgvector: exact in a small base, and by HNSW in a large one."""

from typing import NamedTuple

from rag_dialog.models.backend import Floats
from rag_dialog.sql.database import Database
from rag_dialog.text.language import Language

MOST_EXACT_VECTORS = 20_000
"""Of one language. Past this a scan takes longer than embedding the query."""

_MOST_GRAPH_DIMENSIONS = 4000  # pgvector's limit
_VECTORS_PER_SECTION = 8  # a guess at how many hits make one distinct section
_BREADTH = 200, 1000  # the least that keeps recall, and pgvector's limit
# A graph that outgrows this memory is built several times more slowly, so a larger setting stands.
_ROOM_TO_BUILD = """
SELECT set_config('maintenance_work_mem', '256MB', true)
WHERE pg_size_bytes(current_setting('maintenance_work_mem')) < pg_size_bytes('256MB')
"""


class Condition(NamedTuple):
    """What the column `section` must meet."""

    sql: str
    values: tuple[object, ...]


class Vectors:
    """Those of one language and one length: while an index is embedded again, it has two."""

    def __init__(self, database: Database, language: Language, dimensions: int) -> None:
        self._database = database
        self._graph = f"vectors_{language}_{dimensions}"
        self._possible = dimensions <= _MOST_GRAPH_DIMENSIONS
        # Written out, so that a prepared query still matches the graph's definition.
        self._own = f"language = '{language}' AND dimensions = {dimensions}"
        self._typed = f"(vector::halfvec({dimensions}))"

    def has_graph(self) -> bool:
        return bool(self._database.rows("SELECT to_regclass(?) IS NOT NULL", self._graph)[0][0])

    @staticmethod
    def uses_graph(among: int) -> bool:
        return among > MOST_EXACT_VECTORS

    def build_graph(self) -> None:
        """Searches go on meanwhile. PostgreSQL keeps it up to date from then on."""
        if self._possible and not self.has_graph():
            self._database.rows(_ROOM_TO_BUILD)
            self._database.rows("SET LOCAL max_parallel_maintenance_workers = 0")
            self._database.rows(
                f"CREATE INDEX {self._graph} ON vectors "
                f"USING hnsw ({self._typed} halfvec_ip_ops) WHERE {self._own}"
            )

    def nearest(self, vector: Floats, k: int, shown: Condition, among: int) -> dict[int, float]:
        """`among` is how many vectors are shown. A graph that finds too few gives way to a scan."""
        values = as_text(vector), *shown.values
        hits = (
            f"SELECT section, {self._typed} <#> ?::halfvec AS distance FROM vectors "
            f"WHERE {self._own} AND {shown.sql}"
        )
        best = (
            "SELECT section, -min(distance) AS cosine FROM ({}) AS hits "
            "GROUP BY section ORDER BY cosine DESC, section LIMIT ?"
        )
        if self.uses_graph(among):
            depth = max(k * _VECTORS_PER_SECTION, _BREADTH[0])
            self._database.rows(f"SET LOCAL hnsw.ef_search = {min(depth, _BREADTH[1])}")
            query = best.format(f"{hits} ORDER BY distance LIMIT {depth}")
            if len(found := self._database.rows(query, *values, k)) == k:
                return dict(found)
        return dict(self._database.rows(best.format(hits), *values, k))


def as_text(vector: Floats) -> str:
    """Five digits are all that half precision holds."""
    return f"[{','.join([f'{number:.5g}' for number in vector.astype('f2').tolist()])}]"
