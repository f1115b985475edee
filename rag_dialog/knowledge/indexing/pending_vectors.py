"""Vectors that are not in the index yet. They outlast a kill, so no text is embedded twice."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rag_dialog.knowledge.sqlite.database import FILE_NAME
from rag_dialog.knowledge.sqlite.failures import explained, is_damage, unwritable
from rag_dialog.knowledge.stores.rows import pack_vectors, unpack_vectors
from rag_dialog.models.backend import Floats

PENDING_FILE = f"{FILE_NAME}.pending"

_RECENT_VECTORS = 20_000  # kept after use, for the headings and sentences that documents share


class PendingVectors:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._kept = 0

    def get(self, digest: bytes) -> Floats | None:
        rows = self._connection.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,))
        return next((unpack_vectors(blob) for (blob,) in rows.fetchall()), None)

    def update(self, vectors: Mapping[bytes, Floats]) -> None:
        rows = [(digest, pack_vectors(vector)) for digest, vector in vectors.items()]
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def keep(self) -> None:
        """What it holds now is never trimmed."""
        [(self._kept,)] = self._connection.execute("SELECT coalesce(max(rowid), 0) FROM vectors")

    def trim(self) -> None:
        """Call it when all that was embedded is in the index."""
        with self._connection:
            self._connection.execute(
                "DELETE FROM vectors "
                "WHERE rowid > ? AND rowid < (SELECT max(rowid) FROM vectors) - ?",
                (self._kept, _RECENT_VECTORS),
            )


@contextmanager
def pending_vectors(folder: Path, signature: str) -> Iterator[PendingVectors]:
    """For the encoder with this signature. The file goes once the work has succeeded."""
    file = folder / PENDING_FILE
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error
    with explained(file):
        if _signature(file) != signature:
            discard_pending(folder)
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            with connection:
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (digest BLOB UNIQUE, vector)"
                )
                connection.execute("CREATE TABLE IF NOT EXISTS encoder (signature TEXT UNIQUE)")
                connection.execute("REPLACE INTO encoder VALUES (?)", (signature,))
            yield PendingVectors(connection)
    discard_pending(folder)


def discard_pending(folder: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        (folder / f"{PENDING_FILE}{suffix}").unlink(missing_ok=True)


def _signature(file: Path) -> str | None:
    """None if the file is missing or damaged. A full disk is an error, not damage."""
    with closing(sqlite3.connect(file)) as connection, suppress(ValueError):
        try:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            if connection.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]:
                [(signature,)] = connection.execute("SELECT signature FROM encoder")
                return str(signature)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
    return None
