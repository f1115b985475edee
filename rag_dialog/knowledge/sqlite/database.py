"""The SQLite file of an index: its format, connections and transactions."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rag_dialog.errors import RagDialogError, UsageError
from rag_dialog.knowledge.sqlite.failures import WRITE_WAIT_SECONDS, damaged, explained

FILE_NAME = "index.sqlite"
FORMAT_VERSION = 1

# Keys are never used twice and a section's row never changes, so what is cached by key stays true.
_SCHEMA = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE documents (
    name TEXT PRIMARY KEY,
    path TEXT NOT NULL,
    source TEXT NOT NULL,
    digest TEXT NOT NULL,
    encoding TEXT
);
CREATE TABLE sections (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    document TEXT NOT NULL,
    position INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    topic TEXT NOT NULL,
    language TEXT NOT NULL,
    vector_count INTEGER NOT NULL,
    passage_count INTEGER NOT NULL,
    expires REAL,
    fingerprint BLOB NOT NULL,
    headings TEXT NOT NULL,
    details TEXT NOT NULL,
    text TEXT NOT NULL,
    passages TEXT NOT NULL,
    terms BLOB NOT NULL,
    vectors BLOB NOT NULL,
    english_vectors BLOB
);
CREATE INDEX sections_by_document ON sections (document, position, passage_count);
CREATE INDEX sections_by_topic ON sections (topic, position);
CREATE INDEX sections_by_language ON sections (language, vector_count);
CREATE INDEX sections_by_expiry ON sections (expires) WHERE expires IS NOT NULL;
CREATE TABLE labels (
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    section INTEGER NOT NULL REFERENCES sections ON DELETE CASCADE,
    PRIMARY KEY (name, value, section)
) WITHOUT ROWID;
CREATE INDEX labels_by_section ON labels (section);
CREATE TABLE changes (number INTEGER PRIMARY KEY, token INTEGER NOT NULL, removed BLOB NOT NULL);
INSERT INTO changes VALUES (0, random(), x'')
"""
_KEPT_LOG_BYTES = 16 * 2**20


class _Current(threading.local):
    connection: sqlite3.Connection | None = None


class _Frozen(sqlite3.Connection):
    """It takes no locks and sees no later write, so it serves one transaction."""


class Database:
    """Each transaction has a connection of its own, and readers never wait for a writer."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / FILE_NAME
        self._address = self.file.resolve().as_uri()
        self._idle: list[sqlite3.Connection] = []
        self._current = _Current()
        self.close = weakref.finalize(self, _close_all, self._idle)

    def rows(self, query: str, *values: object) -> list[Any]:
        """Within this thread's transaction, if it is in one."""
        with explained(self.file):
            if connection := self._current.connection:
                return connection.execute(query, values).fetchall()
        with self.transaction(write=False):
            return self.rows(query, *values)

    @contextmanager
    def transaction(self, write: bool) -> Iterator[sqlite3.Connection]:
        outer = self._current.connection
        with explained(self.file), self._borrowed(write) as connection:
            self._current.connection = connection
            try:
                with connection:
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection
            finally:
                self._current.connection = outer

    def exists(self) -> bool:
        """A process that was killed while making it leaves an empty file."""
        return self.file.exists() and bool(self.rows("SELECT 1 FROM sqlite_master LIMIT 1"))

    def create(self, settings: Mapping[str, str]) -> None:
        with explained(self.file), closing(sqlite3.connect(self.file)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        with self.transaction(write=True) as connection:
            for statement in _SCHEMA.split(";"):
                connection.execute(statement)
            connection.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def check_format(self) -> None:
        [(version,)] = self.rows("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise RagDialogError(
                f"The index in {self.folder} has format {version}, and this release reads formats "
                f"up to {FORMAT_VERSION}. Upgrade rag-dialog."
            )
        if version < 1:
            raise self.damaged("it has no format version")

    def check_integrity(self) -> None:
        [(finding,)] = self.rows("PRAGMA quick_check(1)")
        if finding != "ok":
            raise self.damaged(finding.splitlines()[-1])

    def damaged(self, cause: object) -> RagDialogError:
        return damaged(self.file, cause)

    @contextmanager
    def _borrowed(self, write: bool) -> Iterator[sqlite3.Connection]:
        if not self.close.alive:
            raise UsageError(f"The index in {self.folder} has been closed.")
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect(write)
        try:
            yield connection
        finally:
            if self.close.alive and not isinstance(connection, _Frozen):
                self._idle.append(connection)
            else:
                connection.close()

    def _connect(self, write: bool) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._address}?mode=rw",
            uri=True,
            timeout=WRITE_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
            connection.execute("PRAGMA schema_version").fetchall()
        except sqlite3.OperationalError:
            # Reading a WAL database makes files beside it, which a read-only or full disk refuses.
            connection.close()
            log = self.folder / f"{FILE_NAME}-wal"
            if write or (log.exists() and log.stat().st_size):
                raise
            return sqlite3.connect(f"{self._address}?immutable=1", uri=True, factory=_Frozen)
        return connection


def _close_all(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()
