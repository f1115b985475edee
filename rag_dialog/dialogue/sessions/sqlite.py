"""Conversations in a folder, which the processes of one machine may share."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rag_dialog.dialogue.sessions import tables
from rag_dialog.dialogue.sessions.session import digest_of
from rag_dialog.dialogue.sessions.tables import migrate
from rag_dialog.errors import UnavailableError, UsageError
from rag_dialog.sql.database import check_format
from rag_dialog.sql.sqlite import SqliteDatabase

FILE_NAME = "conversations.sqlite"

_LOCK_DIGITS = 3  # so 4,096 files at most, which can never be removed safely
_READER_WAIT_SECONDS = 2


class SqliteTables(SqliteDatabase):
    """See `Tables`."""

    pragmas = (*SqliteDatabase.pragmas, "secure_delete = ON")

    def __init__(self, location: str | Path) -> None:
        folder = Path(location).expanduser()
        super().__init__(folder / FILE_NAME, _explained)
        self.location, self._locks = str(self.file), folder / f"{FILE_NAME}.locks"
        self._writer = threading.Lock()  # SQLite's own way of waiting is to sleep and try again
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._locks.mkdir(exist_ok=True)
            with FileLock(self._locks / "creating"):
                if not self.exists():
                    self.file.touch(mode=0o600)
                    with self.creating(tables.SCHEMA, tables.FORMAT_VERSION):
                        migrate(self, 1)
                version = self.format_version()
                name = f"The conversation store {self.location}"
                check_format(name, version, tables.FORMAT_VERSION)
                if version < tables.FORMAT_VERSION:
                    self._upgrade(version)
        except OSError as error:
            raise UsageError(f"Cannot keep conversations in {folder}: {error.strerror}.") from error

    def erase(self) -> bool:
        """The log holds every version of a page. Emptying it makes writers wait for readers."""
        with self._writer, suppress(sqlite3.OperationalError):
            return not self._run_alone("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        return False

    def _upgrade(self, version: int) -> None:
        if version < 2:
            with suppress(sqlite3.OperationalError):  # it needs room for a copy
                self._run_alone("VACUUM")  # free pages may hold what format 1 deleted
        with self.transaction(write=True):
            migrate(self, version)
            self.rows(f"PRAGMA user_version = {tables.FORMAT_VERSION}")

    def _run_alone(self, statement: str) -> list[tuple[int, ...]]:
        """Outside any transaction."""
        with closing(sqlite3.connect(self.file, _READER_WAIT_SECONDS)) as connection:
            return connection.execute(statement).fetchall()

    @contextmanager
    def transaction(self, write: bool) -> Iterator[None]:
        with self._writer if write else nullcontext(), super().transaction(write):
            yield

    @contextmanager
    def locked(self, conversation: str) -> Iterator[None]:
        lock = FileLock(self._locks / digest_of(conversation)[:_LOCK_DIGITS])
        try:
            lock.acquire(tables.TURN_WAIT_SECONDS, poll_interval=0.01)
        except Timeout:
            raise tables.still_busy() from None
        except OSError as error:
            raise UnavailableError(f"Cannot write to {self._locks}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise UnavailableError(f"Cannot use the conversations in {file}: {error}.") from error
