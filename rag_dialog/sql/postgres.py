"""One schema of a PostgreSQL database.

A pooler may give each transaction another session, so nothing here outlasts a transaction: no
setting, lock or prepared statement.
"""

import os
import re
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import blake2b
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from rag_dialog.errors import RagDialogError, UnavailableError, UsageError
from rag_dialog.sql.database import LEAST_ROOM_BYTES
from rag_dialog.sql.pool import Connection, Pool

DEFAULT_SCHEMA = "rag_dialog"
BEGIN_SECONDS, STATEMENT_SECONDS = 10, 60
"""A server that is frozen keeps its connections open, so only a deadline shows it."""

_SCHEMA_PARAMETER = re.compile(r"(?<=[?&])schema=([^&]*)&?")
# Each side gives up on one that has vanished in about half a minute, which also frees its locks.
_DEFAULTS = {
    "application_name": "rag-dialog",
    "client_encoding": "UTF8",
    "connect_timeout": BEGIN_SECONDS,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}
_BEGIN = """
BEGIN ISOLATION LEVEL {mode};
SET LOCAL tcp_keepalives_idle = 10; SET LOCAL tcp_keepalives_interval = 5;
SET LOCAL tcp_keepalives_count = 4; SET LOCAL jit = off;
SET LOCAL hnsw.iterative_scan = relaxed_order;
SELECT set_config('search_path', concat_ws(', ', '"{schema}"', (
    SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'
), 'public'), true)
"""
_MODES = {True: "READ COMMITTED", False: "REPEATABLE READ READ ONLY"}
_MAY_IDLE = "; SET LOCAL idle_in_transaction_session_timeout = 0"


class _Current(threading.local):
    connection: Connection | None = None


class PostgresDatabase:
    """Each transaction has a connection of its own. See `Database`."""

    def __init__(self, url: str) -> None:
        named = _SCHEMA_PARAMETER.search(url)
        self.url, self.schema = url, named[1] if named else DEFAULT_SCHEMA
        if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", self.schema):
            raise UsageError("The URL's schema must be like first_aid: a-z, 0-9 and _.")
        try:
            given = conninfo_to_dict(_SCHEMA_PARAMETER.sub("", url).rstrip("?&"))
        except psycopg.Error:  # its message may quote the password
            given = {"host": "@"}
        if "@" in f"{given.get('host')}{given.get('dbname')}":
            raise UsageError(
                "The URL must be like postgresql://USER@HOST:5432/DATABASE?schema=NAME, with "
                "libpq's parameters. In a password, write @ as %40, / as %2F and % as %25."
            )
        place = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.location = f"postgresql://{place}/{given.get('dbname', '')}?schema={self.schema}"
        """Without the user or the password."""
        self._pool = Pool({**_DEFAULTS, **given})
        self._full = False
        self._current = _Current()
        self._finalizer = weakref.finalize(self, self._pool.close)

    def rows(self, query: str, *values: object) -> list[Any]:
        if (connection := self._current.connection) is None:
            with self.transaction(write=False):
                return self.rows(query, *values)
        with self.explained():
            cursor = connection.execute(query.replace("?", "%s"), _storable(values), binary=True)
            return cursor.fetchall() if cursor.description else []

    def many(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        assert self._current.connection, "only within a transaction"
        if stored := [_storable(row) for row in rows]:
            self._current.connection.cursor().executemany(query.replace("?", "%s"), stored)

    @contextmanager
    def transaction(self, write: bool) -> Iterator[None]:
        outer = self._current.connection
        with self.explained():
            self._current.connection = connection = self.begin(write)
            try:
                yield
                if write:  # what was read stands, even if the server has gone since
                    connection.commit()
            finally:
                self._current.connection = outer
                self.end(connection)

    def lock(self, name: str) -> None:
        """Waits for any other transaction that holds it, and holds it until this one ends."""
        self._lift_deadline()
        self.rows("SELECT pg_advisory_xact_lock(?)::text", self.lock_number(name))

    def lock_number(self, name: str) -> int:
        digest = blake2b(f"{self.schema} {name}".encode(), digest_size=8).digest()
        return int.from_bytes(digest, signed=True)

    def format_version(self, store: str) -> int:
        """0 if the schema has no such store."""
        if not self._has("pg_tables WHERE tablename = 'formats' AND schemaname = ?"):
            return 0
        found = self.rows("SELECT version FROM formats WHERE store = ?", store)
        return int(found[0][0]) if found else 0

    @contextmanager
    def creating(self, store: str, schema: str, format_version: int) -> Iterator[bool]:
        """The transaction that makes a store's tables. It gives False if another came first."""
        with self.transaction(write=True):
            self._lift_deadline()
            self.rows("SELECT pg_advisory_xact_lock(hashtext('rag_dialog'))::text")
            if new := not self.format_version(store):
                # IF NOT EXISTS would still need the right to make one.
                if not self._has("pg_namespace WHERE nspname = ?"):
                    self.rows(f'CREATE SCHEMA "{self.schema}"')
                self.rows("CREATE TABLE IF NOT EXISTS formats (store text UNIQUE, version integer)")
                for statement in schema.split(";"):
                    self.rows(statement)
                self.rows("INSERT INTO formats VALUES (?, ?)", store, format_version)
            yield new

    def begin(self, write: bool, for_locks: bool = False) -> Connection:
        """A connection in a new transaction, until `end`. One `for_locks` may stay idle."""
        self.check_process()
        statement = _BEGIN.format(mode=_MODES[write], schema=self.schema) + _MAY_IDLE * for_locks
        if connection := self._pool.borrow():
            with suppress(psycopg.Error):
                return self._begun(connection, statement)
        if self.closed:
            raise UsageError(f"{self.location} has been closed.")
        return self._begun(self._pool.connect(), statement)

    def end(self, connection: Connection) -> None:
        """What has not been committed is undone."""
        connection.patience = BEGIN_SECONDS
        try:
            with suppress(psycopg.Error):
                connection.rollback()
        finally:
            if connection.info.transaction_status != TransactionStatus.IDLE:
                connection.close()
            self._pool.release(connection)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            self._full |= isinstance(error, psycopg.errors.DiskFull)
            # The lines after the first can quote a row.
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            lost = isinstance(error, psycopg.OperationalError) and error.sqlstate != "54000"
            kind = UnavailableError if lost else RagDialogError
            raise kind(f"Cannot use {self.location}: {cause}.") from None

    def check_room(self) -> None:
        """SQL cannot ask for free space. So it is tried for only after a write found none."""
        if self._full:
            # A role that may make no temporary table has to leave the trial to the next write.
            with self.transaction(write=True):
                if self.rows("SELECT has_database_privilege(current_database(), 'TEMP')")[0][0]:
                    self.rows(
                        "CREATE TEMP TABLE trial ON COMMIT DROP AS SELECT repeat('x', 1024) "
                        f"FROM generate_series(1, {LEAST_ROOM_BYTES // 1024})"
                    )
            self._full = False

    def check_process(self) -> None:
        """On a shared socket, one process could be given the rows that another asked for."""
        if self._pool.process != os.getpid():
            raise UsageError(
                "A forked process cannot use its parent's connections to PostgreSQL. "
                "Load the bot in each worker, so without gunicorn's --preload."
            )

    @property
    def closed(self) -> bool:
        return not self._finalizer.alive

    def close(self) -> None:
        self._finalizer()

    def _begun(self, connection: Connection, statement: str) -> Connection:
        connection.patience = BEGIN_SECONDS
        try:
            connection.execute(statement)
        except BaseException:
            connection.close()
            self._pool.release(connection)
            raise
        connection.patience = STATEMENT_SECONDS
        return connection

    def _lift_deadline(self) -> None:
        """Waiting for a lock, and the work that needs one, may take any time."""
        assert self._current.connection, "only within a transaction"
        self._current.connection.patience = None

    def _has(self, catalogue: str) -> bool:
        return bool(self.rows(f"SELECT 1 FROM {catalogue}", self.schema))


def _storable(values: Sequence[object]) -> list[object]:
    """PostgreSQL's text cannot hold NUL."""
    return [each.replace("\0", "\ufffd") if isinstance(each, str) else each for each in values]
