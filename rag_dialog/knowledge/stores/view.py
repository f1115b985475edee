"""The part of a view that looks sections up, and does not search them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rag_dialog.knowledge.entries import Entry, Keys
from rag_dialog.knowledge.sections import Section
from rag_dialog.sql.database import Database
from rag_dialog.text.language import Language

_CACHED_QUERIES = 2048


class StoreView(ABC):
    """See `View`."""

    def __init__(self, database: Database, read_entry: Callable[[int], Entry], now: float) -> None:
        self._database, self._read_entry = database, read_entry
        self._rows: dict[tuple[object, ...], list[Any]] = {}
        [(soonest,)] = database.rows("SELECT min(expires) FROM sections WHERE expires > ?", now)
        self.expires: float = soonest or float("inf")

    @abstractmethod
    def _shows(self, key: int) -> bool: ...

    @abstractmethod
    def _keys_in(self, language: Language) -> Keys:
        """In order."""

    def entries(self, keys: Iterable[int]) -> list[Entry]:
        return [self._read_entry(key) for key in keys if self._shows(key)]

    def find(self, section_id: str) -> Entry | None:
        keys = self._keys("SELECT key FROM sections WHERE id = ?", section_id)
        return self._read_entry(keys[0]) if keys else None

    def topic_around(self, entry: Entry, k: int) -> list[int]:
        query = "SELECT key FROM sections WHERE topic = ? ORDER BY abs(position - ?), key LIMIT ?"
        return self._keys(query, entry.topic, entry.position, k)

    def sample(self, language: Language, k: int) -> list[int]:
        keys = self._keys_in(language)
        chosen: list[int] = keys[np.argsort(keys * 7919 % 10007, kind="stable")[:k]].tolist()
        return chosen

    def document_names(self) -> list[str]:
        return [name for (name,) in self._database.rows("SELECT name FROM documents ORDER BY name")]

    def document_keys(self, name: str) -> list[int]:
        query = "SELECT key FROM sections WHERE document = ? ORDER BY position, key"
        return self._keys(query, name)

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

    def _keys(self, query: str, *values: object) -> list[int]:
        if (rows := self._rows.get((query, *values))) is None:
            if len(self._rows) >= _CACHED_QUERIES:
                self._rows.clear()
            rows = self._rows[query, *values] = self._database.rows(query, *values)
        return [key for (key,) in rows if self._shows(key)]


IN_PLACE = "SELECT key FROM sections WHERE document = ? OR document > ? AND document < ?"
"""The sections of a document or of a folder, given `bounds`."""


def bounds(place: str) -> tuple[str, str, str]:
    """The digit 0 follows the slash, so the range is everything in the folder."""
    return place, f"{place.rstrip('/')}/", f"{place.rstrip('/')}0"
