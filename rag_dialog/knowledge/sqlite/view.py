"""A view of the store in a folder."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.filters import DOCUMENT, Filter
from rag_dialog.knowledge.keywords import TermNumbers
from rag_dialog.knowledge.sections import Section
from rag_dialog.knowledge.sqlite.database import Database
from rag_dialog.knowledge.sqlite.derived import Derived
from rag_dialog.knowledge.sqlite.postings import Mask, Postings
from rag_dialog.language import LANGUAGES, Language
from rag_dialog.models.backend import Floats

_CACHED_QUERIES = 2048


class FolderView:
    """Made within a transaction that `derived` has caught up with. See `View`."""

    def __init__(
        self,
        database: Database,
        derived: Derived,
        read_entry: Callable[[int], Entry],
        where: Filter,
        now: float,
    ) -> None:
        self._database, self._derived, self._read_entry = database, derived, read_entry
        self._rows: dict[tuple[object, ...], list[Any]] = {}
        self._mask: Mask = derived.languages > 0
        self._mask &= ~self._chosen("SELECT key FROM sections WHERE expires <= ?", now)
        for name, values in where:
            self._mask &= self._labelled(name, values)
        self._selection = derived.select(self._mask)
        self._postings = Postings(derived.segments, self._mask)
        self._languages = derived.languages * self._mask
        self._spoken = {each for each in LANGUAGES if self._in_language(each).any()}
        [(soonest,)] = database.rows("SELECT min(expires) FROM sections WHERE expires > ?", now)
        self.expires: float = soonest or float("inf")

    def statistics(self) -> tuple[int, float]:
        return self._postings.sections, self._postings.mean_length

    def nearest(self, vector: Floats, k: int, language: Language) -> dict[int, float]:
        if language not in self._spoken:
            return {}
        k = min(k, self._postings.sections)
        with self._derived.lock:
            return self._derived.vectors[language].nearest(vector, k, self._selection)

    def frequencies(self, terms: TermNumbers) -> Keys:
        return self._postings.frequencies(terms)

    def matching(self, terms: TermNumbers, weights: Sequence[float], k: int) -> dict[int, float]:
        return self._postings.best(terms, weights, k)

    def entries(self, keys: Iterable[int]) -> list[Entry]:
        return [self._read_entry(key) for key in keys if self._shows(key)]

    def find(self, section_id: str) -> Entry | None:
        keys = self._keys("SELECT key FROM sections WHERE id = ?", section_id)
        return self._read_entry(keys[0]) if keys else None

    def topic_around(self, entry: Entry, k: int) -> list[int]:
        query = "SELECT key FROM sections WHERE topic = ? ORDER BY abs(position - ?), key LIMIT ?"
        return self._keys(query, entry.topic, entry.position, k)

    def sample(self, language: Language, k: int) -> list[int]:
        keys = np.flatnonzero(self._in_language(language))
        chosen: list[int] = keys[np.argsort(keys * 7919 % 10007, kind="stable")[:k]].tolist()
        return chosen

    def document_names(self) -> list[str]:
        return [name for (name,) in self._database.rows("SELECT name FROM documents")]

    def document_keys(self, name: str) -> list[int]:
        return self._keys("SELECT key FROM sections WHERE document = ? ORDER BY position", name)

    def outline(self, document: str | None = None) -> list[Section]:
        query = "SELECT key, id, document, headings FROM sections {} ORDER BY document, position"
        if document is None:
            rows = self._database.rows(query.format(""))
        else:
            rows = self._database.rows(query.format("WHERE document = ?"), document)
        return [
            Section(section_id, name, tuple(json.loads(headings)), "")
            for key, section_id, name, headings in rows
            if self._shows(key)
        ]

    def _shows(self, key: int) -> bool:
        return key < len(self._mask) and bool(self._mask[key])

    def _in_language(self, language: Language) -> Mask:
        return np.asarray(self._languages == 1 + LANGUAGES.index(language))

    def _keys(self, query: str, *values: object) -> list[int]:
        if (rows := self._rows.get((query, *values))) is None:
            if len(self._rows) >= _CACHED_QUERIES:
                self._rows.clear()
            rows = self._rows[query, *values] = self._database.rows(query, *values)
        return [key for (key,) in rows if self._shows(key)]

    def _labelled(self, name: str, values: Iterable[str]) -> Mask:
        wanted = json.dumps(list(values))
        listed = "SELECT value FROM json_each(?)"
        query = f"SELECT section FROM labels WHERE name = ? AND value IN ({listed})"
        chosen = self._chosen(query, name, wanted)
        for place in values if name == DOCUMENT else ():
            # "0" follows "/", so the range is everything in the folder.
            query = "SELECT key FROM sections WHERE document = ? OR document > ? AND document < ?"
            chosen |= self._chosen(query, place, f"{place.rstrip('/')}/", f"{place.rstrip('/')}0")
        return chosen

    def _chosen(self, query: str, *values: object) -> Mask:
        chosen = np.zeros(len(self._mask), bool)
        chosen[[key for (key,) in self._database.rows(query, *values)]] = True
        return chosen
