"""The changes that one transaction makes to a store."""

import json
from collections.abc import Iterable, Mapping, Sequence
from secrets import randbits
from typing import Any, NamedTuple

import numpy as np

from rag_dialog.errors import RagDialogError
from rag_dialog.knowledge.entries import Entry
from rag_dialog.knowledge.filters import labels
from rag_dialog.knowledge.readers import REVISION
from rag_dialog.knowledge.stores.rows import entry_row
from rag_dialog.sql.database import Database

KEPT_CHANGES = 250_000
"""A process that falls further behind loads the derived indexes again."""

SYNC_STATE = "sync: "
"""Leads the names of the settings that only indexing reads. There can be one for each document."""
DOCUMENT_DETAILS = f"{SYNC_STATE}document "
TAUGHT = "taught: "
"""Leads the names of the settings that hold lessons."""
KEPT_APART = f"{SYNC_STATE}%", f"{TAUGHT}%"
OF_THE_ENCODER = "name NOT LIKE ? AND name NOT LIKE ?"
"""The other settings, given `KEPT_APART`."""


class Document(NamedTuple):
    name: str
    path: str
    """A member of a zip archive has the archive as its folder. A site's page has its URL."""
    source: str
    """The file, folder or URL that `sync` was given. An upload has neither this nor a path."""
    digest: str
    encoding: str | None = None
    revision: int = REVISION
    """That of the readers that read it. It shares the digest's column."""
    url: str = ""
    """Where people can read it."""
    losses: tuple[str, ...] = ()
    """What its reader left out."""
    lacked_ocr: bool = False
    """Whether it has losses, and was read without the `ocr` extra."""

    @classmethod
    def from_row(cls, row: Sequence[Any], details: str | None) -> "Document":
        name, path, source, stamp, encoding = row
        digest, _, revision = stamp.partition(" ")
        more = json.loads(details or "{}")
        document = cls(name, path, source, digest, encoding, int(revision or 0), **more)
        return document._replace(losses=tuple(document.losses))


class Position(NamedTuple):
    """A row of the change log. Its token tells it from that of a backup, or of another index."""

    number: int
    token: int


class Writes:
    def __init__(self, database: Database) -> None:
        self._database, self._execute = database, database.rows
        self.added = 0
        self._removed: list[int] = []

    def add(self, entry: Entry, expires: float | None = None) -> None:
        key = self._insert(entry, entry_row(entry, expires))
        rows = [(*pair, key) for pair in labels(entry.section.metadata)]
        self._database.many("INSERT INTO labels VALUES (?, ?, ?)", rows)
        self.added += 1

    def drop(self, keys: Iterable[int]) -> None:
        for key in keys:
            self._execute("DELETE FROM sections WHERE key = ?", key)
            self._removed.append(key)

    def drop_expired(self, now: float) -> None:
        self._drop_where("expires <= ?", now)

    def save_document(self, document: Document) -> None:
        stamp = f"{document.digest} {document.revision}"
        values = document.path, document.source, stamp, document.encoding
        self._execute(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE "
            "SET (path, source, digest, encoding) = (?, ?, ?, ?)",
            *(document.name, *values, *values),
        )
        details = {name: getattr(document, name) for name in ("url", "losses", "lacked_ocr")}
        if any(details.values()):
            self.save_settings({DOCUMENT_DETAILS + document.name: json.dumps(details)})
        else:
            self.drop_setting(DOCUMENT_DETAILS + document.name)

    def remove_document(self, name: str) -> None:
        self._drop_where("document = ?", name)
        self._execute("DELETE FROM documents WHERE name = ?", name)
        self.drop_setting(DOCUMENT_DETAILS + name)

    def save_settings(self, settings: Mapping[str, str]) -> None:
        self._database.many(
            "INSERT INTO settings VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            settings.items(),
        )

    def drop_setting(self, name: str) -> None:
        self._execute("DELETE FROM settings WHERE name = ?", name)

    def drop_settings(self, prefix: str) -> None:
        self._execute("DELETE FROM settings WHERE name LIKE ?", f"{prefix}%")

    def start_afresh(self, settings: Mapping[str, str]) -> None:
        """Replaces the encoder's settings. Nothing that was derived can follow the log."""
        self._execute(f"DELETE FROM settings WHERE {OF_THE_ENCODER}", *KEPT_APART)
        self.save_settings(settings)
        self._execute("UPDATE changes SET token = ?", randbits(63))

    def log(self) -> None:
        """Numbers count sections. New ones need no mention, as keys only grow."""
        if changed := self.added + len(self._removed):
            [(last,)] = self._execute("SELECT max(number) FROM changes")
            self._execute("DELETE FROM changes WHERE number < ?", last - KEPT_CHANGES)
            row = last + changed, randbits(63), np.array(self._removed, "<i8").tobytes()
            self._execute("INSERT INTO changes VALUES (?, ?, ?)", *row)

    def _insert(self, entry: Entry, row: dict[str, object]) -> int:
        query = f"INSERT INTO sections ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        for (key,) in self._execute(f"{query} ON CONFLICT DO NOTHING RETURNING key", *row.values()):
            return int(key)
        raise RagDialogError(f"Two records have the id '{entry.section.id}'.")

    def _drop_where(self, condition: str, value: object) -> None:
        rows = self._execute(f"SELECT key FROM sections WHERE {condition}", value)
        self.drop(key for (key,) in rows)
