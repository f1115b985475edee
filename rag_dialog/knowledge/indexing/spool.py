"""Holds sections on disk until they are written, so that memory holds only one file's text."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Event

from rag_dialog.errors import RagDialogError, UnavailableError
from rag_dialog.knowledge.entries import Entry, PlacedSection
from rag_dialog.knowledge.stores.rows import (
    ENTRY_COLUMNS,
    PLACED_COLUMNS,
    entry_row,
    placed_row,
    read_entry,
    read_placed,
)

_SCHEMA = f"""
CREATE TABLE ids (id TEXT PRIMARY KEY, document TEXT) WITHOUT ROWID;
CREATE TABLE sections ({PLACED_COLUMNS});
CREATE INDEX sections_by_document ON sections (document);
CREATE TABLE entries ({ENTRY_COLUMNS});
"""


class DuplicateError(RagDialogError):
    pass


class StoppedError(Exception):
    """The sync was told to stop. What it has committed stays."""


class Spool:
    def __init__(self, connection: sqlite3.Connection, stop: Event | None) -> None:
        """Every section passes through it, so it is where a sync heeds `stop`."""
        self._connection, self._stop = connection, stop

    def claim(self, section_id: str, document: str) -> None:
        self._heed_stop()
        try:
            self._connection.execute("INSERT INTO ids VALUES (?, ?)", (section_id, document))
        except sqlite3.IntegrityError:
            query = "SELECT document FROM ids WHERE id = ?"
            [(other,)] = self._connection.execute(query, (section_id,))
            raise duplicate(section_id, other, document) from None

    def add(self, placed: PlacedSection) -> None:
        row = placed_row(placed)
        self._connection.execute(f"INSERT INTO sections VALUES ({', '.join('?' * len(row))})", row)

    def sections(self, document: str) -> Iterator[PlacedSection]:
        query = "SELECT * FROM sections WHERE document = ? ORDER BY rowid"
        return map(read_placed, self._connection.execute(query, (document,)))

    def hold(self, entry: Entry) -> None:
        self._heed_stop()
        marks = ", ".join(f":{column}" for column in ENTRY_COLUMNS.split(", "))
        row = entry_row(entry, None) | {"key": entry.key}
        self._connection.execute(f"INSERT INTO entries VALUES ({marks})", row)

    def release(self, dimensions: int) -> Iterator[Entry]:
        """The entries that it holds, once."""
        for row in self._connection.execute("SELECT * FROM entries ORDER BY rowid"):
            yield read_entry(row, dimensions)
        self._connection.execute("DELETE FROM entries")

    def _heed_stop(self) -> None:
        if self._stop and self._stop.is_set():
            raise StoppedError


@contextmanager
def spooling(stop: Event | None = None) -> Iterator[Spool]:
    """In a temporary database, which the system removes even after a kill."""
    try:
        with closing(sqlite3.connect("")) as connection:
            connection.executescript(_SCHEMA)
            yield Spool(connection, stop)
    except sqlite3.Error as error:
        raise UnavailableError(
            f"Cannot write a temporary file: {error}. Check the free disk space."
        ) from error


def duplicate(section_id: str, *documents: str) -> DuplicateError:
    return DuplicateError(
        f"Two records have the id '{section_id}', in {' and '.join(dict.fromkeys(documents))}. "
        "Give each its own id. The index was not changed."
    )
