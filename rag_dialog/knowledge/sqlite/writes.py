"""The changes that one transaction makes to a store."""

import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import labels
from rag_dialog.knowledge.sqlite.rows import entry_row

KEPT_CHANGES = 250_000
"""A process that falls further behind loads the derived indexes again."""


class Document(NamedTuple):
    name: str
    path: str
    """A member of a zip archive has the archive as its folder."""
    source: str
    """The file or folder that `sync` was given."""
    digest: str
    encoding: str | None = None


class Writes:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute, self._execute_many = connection.execute, connection.executemany
        self._added = 0
        self._removed: list[int] = []

    def add(self, entry: Entry, expires: float | None = None) -> None:
        row = entry_row(entry, expires)
        query = f"INSERT INTO sections ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        try:
            key = self._execute(query, tuple(row.values())).lastrowid
        except sqlite3.IntegrityError as error:
            raise RagDialogError(f"Two records have the id '{entry.section.id}'.") from error
        pairs = labels(entry.section.metadata)
        self._execute_many("INSERT INTO labels VALUES (?, ?, ?)", [(*pair, key) for pair in pairs])
        self._added += 1

    def drop(self, keys: Iterable[int]) -> None:
        for key in keys:
            self._execute("DELETE FROM sections WHERE key = ?", (key,))
            self._removed.append(key)

    def drop_expired(self, now: float) -> None:
        self._drop_where("expires <= ?", now)

    def save_document(self, document: Document) -> None:
        self._execute("REPLACE INTO documents VALUES (?, ?, ?, ?, ?)", document)

    def remove_document(self, name: str) -> None:
        self._drop_where("document = ?", name)
        self._execute("DELETE FROM documents WHERE name = ?", (name,))

    def save_settings(self, settings: Mapping[str, str]) -> None:
        self._execute_many("REPLACE INTO settings VALUES (?, ?)", settings.items())

    def start_afresh(self, settings: Mapping[str, str]) -> None:
        """Replaces all the settings, and keeps anything that was derived from following the log."""
        self._execute("DELETE FROM settings")
        self.save_settings(settings)
        self._execute("UPDATE changes SET token = random()")

    def log(self) -> None:
        """Numbers count sections. New ones need no mention, as keys only grow."""
        if changed := self._added + len(self._removed):
            [(last,)] = self._execute("SELECT max(number) FROM changes")
            self._execute("DELETE FROM changes WHERE number < ?", (last - KEPT_CHANGES,))
            removed = np.array(self._removed, "<i8").tobytes()
            self._execute("INSERT INTO changes VALUES (?, random(), ?)", (last + changed, removed))

    def _drop_where(self, condition: str, value: object) -> None:
        rows = self._execute(f"SELECT key FROM sections WHERE {condition}", (value,)).fetchall()
        self.drop(key for (key,) in rows)
