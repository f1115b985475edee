"""Conversations in PostgreSQL, which any number of replicas may share."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from rag_dialog.dialogue.sessions import tables
from rag_dialog.dialogue.sessions.tables import migrate
from rag_dialog.sql.database import check_format
from rag_dialog.sql.pool import Connection
from rag_dialog.sql.postgres import PostgresDatabase

_STORE = "conversations"
_POLL_SECONDS = 0.02


class PostgresTables(PostgresDatabase):
    """One connection holds all of a process's locks, so a slow turn needs none of its own.

    It stays in a transaction while it holds any, which keeps it on one session behind a pooler.
    A restart of the server frees them. If two turns then overlap, only the first can be saved.
    """

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._mutex = threading.Lock()
        self._holder: Connection | None = None
        self._held: dict[int, Connection] = {}
        """The server would grant the holder a lock that it already has."""
        if self.format_version(_STORE) < tables.FORMAT_VERSION:
            with self.creating(_STORE, tables.SCHEMA, 1):
                if (version := self.format_version(_STORE)) < tables.FORMAT_VERSION:
                    migrate(self, version)
                    query = "UPDATE formats SET version = ? WHERE store = ?"
                    self.rows(query, tables.FORMAT_VERSION, _STORE)
        version = self.format_version(_STORE)
        check_format(f"The conversation store {self.location}", version, tables.FORMAT_VERSION)

    def erase(self) -> bool:
        """The server's files, log and backups are its own to clear."""
        return True

    @contextmanager
    def locked(self, conversation: str) -> Iterator[None]:
        self.check_process()
        number = self.lock_number(f"conversation {conversation}")
        deadline = time.monotonic() + tables.TURN_WAIT_SECONDS
        while not self._try_to_lock(number):
            if time.monotonic() > deadline:
                raise tables.still_busy()
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            with self._mutex:
                with suppress(psycopg.Error):
                    _ask(self._held.pop(number), "pg_advisory_unlock", number)
                self._rest()

    def close(self) -> None:
        super().close()
        if self._holder:
            self._holder.close()

    def _try_to_lock(self, number: int) -> bool:
        with self._mutex, self.explained():
            if number in self._held:
                return False
            try:
                if self._holder:
                    with suppress(psycopg.OperationalError):
                        return self._take(self._holder, number)
                    broken, self._holder = self._holder, None
                    self.end(broken)
                self._holder = self.begin(write=True, for_locks=True)
                return self._take(self._holder, number)
            finally:
                self._rest()

    def _take(self, holder: Connection, number: int) -> bool:
        if granted := _ask(holder, "pg_try_advisory_lock", number):
            self._held[number] = holder
        return granted

    def _rest(self) -> None:
        if self._holder and self._holder not in self._held.values():
            holder, self._holder = self._holder, None
            self.end(holder)


def _ask(holder: Connection, function: str, number: int) -> bool:
    """After a failure nobody knows what it holds, and only closing it frees that."""
    try:
        # With parameters, a statement would keep its snapshot, and hold back vacuuming.
        return holder.execute(f"SELECT {function}({number})").fetchall() == [(True,)]
    except BaseException:
        holder.close()
        raise
