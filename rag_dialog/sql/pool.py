"""Connections to PostgreSQL, which psycopg-pool keeps for reuse.

It connects in a thread of its own, where a failure reaches only the log. So a caller whom it does
not serve soon connects for itself, and gets either a connection or the cause.
"""

import logging
import os
import threading
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

T = TypeVar("T")

MOST_IDLE = 8
_WAIT_SECONDS = 0.1
_NAME = "rag-dialog-pool"


class Connection(psycopg.Connection[Any]):
    """It is closed when the server has not answered for `patience` seconds."""

    patience: float | None = None
    borrowed_from: "ConnectionPool[Connection] | None" = None

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError:
            if self.info.transaction_status == TransactionStatus.ACTIVE:
                self.close()
            raise


class Pool:
    """It has no upper size, since a thread may need a second connection to finish with its first.

    psycopg-pool runs only from a login that worked until a connection breaks. So it does not go on
    trying a wrong password or a dead server, and no back-off delays the use of a restarted one.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters: dict[str, Any] = dict(parameters, autocommit=True, prepare_threshold=None)
        self._pool: ConnectionPool[Connection] | None = None
        self._lock, self._borrowers = threading.Lock(), 0
        self._closed = False
        self.process = os.getpid()

    def borrow(self) -> Connection | None:
        """It may have outlived its server, which only using it shows."""
        if (pool := self._pool) is None:
            return None
        connection = None
        self._count_borrowers(+1)
        try:
            with suppress(PoolTimeout, PoolClosed):
                connection = pool.getconn()
                connection.borrowed_from = pool
        finally:
            if connection is None:
                self._count_borrowers(-1)
        return connection

    def connect(self) -> Connection:
        """A new connection, made in the caller's thread."""
        connection = Connection.connect(**self._parameters)
        with self._lock:
            if self._pool is None and not self._closed:
                logging.getLogger("psycopg.pool").addFilter(_is_about_another_pool)
                self._pool = ConnectionPool(
                    connection_class=Connection,
                    kwargs=self._parameters,
                    name=_NAME,
                    min_size=0,
                    max_size=MOST_IDLE,
                    timeout=_WAIT_SECONDS,
                    reconnect_timeout=0,
                    num_workers=1,
                    open=True,
                )
        return connection

    def release(self, connection: Connection) -> None:
        """It must be closed, or outside a transaction."""
        pool, connection.borrowed_from = connection.borrowed_from, None
        if pool is None:
            connection.close()
            return
        self._count_borrowers(-1)
        if connection.closed:  # what broke it has probably broken the idle ones too
            self._discard(pool)
        pool.putconn(connection)

    def close(self) -> None:
        if self.process != os.getpid():  # closing would end the parent's sessions
            return
        if threading.current_thread().name.startswith(_NAME):
            # Garbage collection can call this in the pool's thread, which may hold its locks.
            threading.Thread(target=self.close, daemon=True).start()
            return
        with self._lock:
            self._closed, pool = True, self._pool
        if pool:
            self._discard(pool)

    def _count_borrowers(self, change: int) -> None:
        """A pool that is over its size closes what is returned, which bounds the idle ones."""
        with self._lock:
            self._borrowers += change
            if self._pool:
                self._pool.resize(0, self._borrowers + MOST_IDLE)

    def _discard(self, pool: ConnectionPool[Connection]) -> None:
        with self._lock:
            if self._pool is pool:
                self._pool = None
        pool.close(timeout=0)  # its thread may be waiting for a frozen server


def _is_about_another_pool(record: logging.LogRecord) -> bool:
    """A failure of ours that matters is raised to the caller."""
    return _NAME not in record.getMessage()
