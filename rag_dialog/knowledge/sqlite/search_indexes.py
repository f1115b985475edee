"""The vector and keyword indexes in memory, which follow the database's change log."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rag_dialog.knowledge.entries import HEADING_VECTORS
from rag_dialog.knowledge.keywords import TERM_COUNT
from rag_dialog.knowledge.sqlite.database import IndexFile
from rag_dialog.knowledge.sqlite.postings import Mask, Segment, appended
from rag_dialog.knowledge.sqlite.vectors import Selection, VectorIndex
from rag_dialog.knowledge.stores.rows import unpack_vectors
from rag_dialog.knowledge.stores.writes import Position
from rag_dialog.models.backend import Floats
from rag_dialog.text.language import LANGUAGES, Language

_SECTIONS_AT_A_TIME = 4096
_VECTORS_AT_A_TIME = 20_000
_VECTORS_UNDER_LOCK = 2000
_TUNING_SECTIONS = 50
_FEW_REMOVED = 1000


def latest_position(database: IndexFile) -> Position:
    for row in database.rows("SELECT number, token FROM changes ORDER BY number DESC LIMIT 1"):
        return Position(*row)
    raise database.damaged("its change log is empty")


@dataclass(eq=False)
class SearchIndexes:
    """It only grows: a removed section is marked, so an earlier view of it stays whole.

    Whatever is given a database must run in one of its transactions.
    """

    dimensions: int
    position: Position
    vectors: dict[Language, VectorIndex]
    segments: list[Segment] = field(default_factory=list)
    languages: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(1, np.uint8))
    """For each key, its section's place in `LANGUAGES` counted from 1, or 0 if it is gone."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    """FAISS cannot search while it adds."""

    @classmethod
    def build(cls, database: IndexFile, dimensions: int) -> Self:
        vectors, queries = {}, {}
        for language, planned in _vector_counts(database).items():
            if size := VectorIndex.sample_size(planned):
                sample, queries[language] = _sample(database, language, size, dimensions)
                vectors[language] = VectorIndex.approximate(sample, planned)
            else:
                vectors[language] = VectorIndex.exact(dimensions)
        derived = cls(dimensions, latest_position(database), vectors)
        derived._add_new_sections(database)
        for language, tried in queries.items():
            vectors[language].tune(tried)
        return derived

    def suits(self, database: IndexFile) -> bool:
        """Whether its kinds of vector index are right for what the database now holds."""
        return all(self.vectors[each].suits(n) for each, n in _vector_counts(database).items())

    @property
    def held(self) -> int:
        """The number of sections in it, the removed ones included."""
        return sum(len(segment.keys) for segment in self.segments)

    @property
    def worn(self) -> bool:
        """Whether one that is made afresh would be much faster or smaller."""
        present = int(np.count_nonzero(self.languages))
        outgrown = any(not index.suits(len(index)) for index in self.vectors.values())
        return outgrown or self.held - present > max(_FEW_REMOVED, present // 4)

    def follow(self, database: IndexFile) -> bool:
        """Takes in the later changes. It is False if the log does not go on from here."""
        query = "SELECT * FROM changes WHERE number >= ? ORDER BY number"
        changes = database.rows(query, self.position.number)
        if not changes or changes[0][:2] != self.position:
            return False
        self._add_new_sections(database)
        removed = np.frombuffer(b"".join(keys for _, _, keys in changes[1:]), "<i8")
        self.languages[removed[removed < len(self.languages)]] = 0
        self.position = Position(*changes[-1][:2])
        return True

    def fork(self) -> Self:
        """One that can follow while this one is searched. This one must never follow again."""
        return replace(self, languages=self.languages.copy())

    def select(self, mask: Mask) -> Selection:
        share = int(np.count_nonzero(mask)) / max(self.held, 1)
        return Selection(np.packbits(mask, bitorder="little"), share)

    def purge(self) -> None:
        """Drops the removed sections for good. No view of it may be in use."""
        present = self.languages > 0
        for index in self.vectors.values():
            index.keep(self.select(present))
        earlier, self.segments = self.segments, []
        for segment in earlier:
            if len((left := segment.only(present)).keys):
                self.segments = appended(self.segments, left)

    def _add_new_sections(self, database: IndexFile) -> None:
        sizes = "SELECT key, vector_count FROM sections WHERE key >= ? ORDER BY key LIMIT ?"
        query = "SELECT key, language, terms, vectors FROM sections WHERE key BETWEEN ? AND ?"
        while coming := database.rows(sizes, len(self.languages), _SECTIONS_AT_A_TIME):
            fitting = np.cumsum([size for _, size in coming]).searchsorted(_VECTORS_AT_A_TIME)
            last, _ = coming[: fitting + 1][-1]
            rows = database.rows(f"{query} ORDER BY key", len(self.languages), last)
            try:
                self._add(rows)
            except (ValueError, TypeError) as error:
                raise database.damaged(f"a section is unreadable: {error}") from error

    def _add(self, rows: Sequence[Any]) -> None:
        keys = [row[0] for row in rows]
        segment = Segment.of(keys, [np.frombuffer(row[2], TERM_COUNT) for row in rows])
        languages = np.pad(self.languages, (0, keys[-1] + 1 - len(self.languages)))
        languages[keys] = [1 + LANGUAGES.index(row[1]) for row in rows]
        for language, index in self.vectors.items():
            if own := [row for row in rows if row[1] == language]:
                tables = [_text_vectors(row[3], self.dimensions) for row in own]
                owners = np.repeat([row[0] for row in own], [len(table) for table in tables])
                vectors = np.concatenate(tables)
                for start in range(0, len(owners), _VECTORS_UNDER_LOCK):
                    some = slice(start, start + _VECTORS_UNDER_LOCK)
                    with self.lock:
                        index.add(owners[some], vectors[some])
        self.segments, self.languages = appended(self.segments, segment), languages


def _text_vectors(blob: bytes, dimensions: int) -> Floats:
    return unpack_vectors(blob, HEADING_VECTORS * dimensions).reshape(-1, dimensions)


def _vector_counts(database: IndexFile) -> dict[Language, int]:
    query = "SELECT total(vector_count) FROM sections WHERE language = ?"
    return {language: int(database.rows(query, language)[0][0]) for language in LANGUAGES}


def _sample(
    database: IndexFile, language: Language, size: int, dimensions: int
) -> tuple[Floats, Floats]:
    """Vectors to draw the lists from, and others to try them with.

    Headings stand in for questions, being short and not in the index. Sentences are tried too,
    since a base may have no headings.
    """
    keys = database.rows("SELECT key FROM sections WHERE language = ?", language)
    tables, queries, drawn = [], [], 0
    for place in np.random.default_rng(0).permutation(len(keys)):
        [(blob,)] = database.rows("SELECT vectors FROM sections WHERE key = ?", *keys[place])
        table = unpack_vectors(blob).reshape(-1, dimensions)
        tables.append(table[HEADING_VECTORS:])
        if len(tables) <= _TUNING_SECTIONS:
            queries += [table[0], table[-1]]
        if (drawn := drawn + len(tables[-1])) >= size:
            break
    return np.concatenate(tables), np.array(queries)
