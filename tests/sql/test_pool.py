"""Connections to PostgreSQL are reused and released, and a failure gives its cause."""

import gc
import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from uuid import uuid4

import psycopg
import pytest

from rag_dialog.dialogue.sessions.postgres import PostgresTables
from rag_dialog.errors import UnavailableError, UsageError
from rag_dialog.sql.pool import MOST_IDLE
from rag_dialog.sql.postgres import PostgresDatabase
from tests.postgres import Cluster
from tests.server.clients import wait_until
from tests.sql.freezing import frozen


@pytest.fixture(autouse=True)
def nothing_is_logged(caplog):
    yield
    assert not [each for each in caplog.get_records("call") if each.levelno >= logging.WARNING]


@pytest.fixture
def url(postgres):
    return f"{postgres}&application_name={uuid4().hex}"


@pytest.fixture
def backends(cluster, url):
    """Gives one value for each of the server's processes that serve `url`."""
    with psycopg.connect(cluster.url, autocommit=True) as connection:

        def select(value="pid"):
            query = f"SELECT {value} FROM pg_stat_activity WHERE application_name = %s"
            return connection.execute(query, [url.rpartition("=")[2]]).fetchall()

        yield select


@pytest.fixture(scope="module")
def own(cluster):
    """A server that may be stopped."""
    own = Cluster.create(cluster.programs)
    own.start()
    yield own
    own.remove()


def fill(database, count=3):
    for _ in range(2):
        with ExitStack() as nested:
            for _ in range(count):
                nested.enter_context(database.transaction(write=False))


def test_a_connection_is_used_again(url):
    with closing(PostgresDatabase(url)) as database:
        used = {database.rows("SELECT pg_backend_pid()")[0] for _ in range(50)}
    assert len(used) < 10


def test_nested_transactions_and_locks_never_run_out_and_leave_few_idle(url, backends):
    threads = MOST_IDLE + 4
    together = threading.Barrier(threads, timeout=30)

    def turn(number):
        with tables.locked(f"{number}"), tables.transaction(write=False):
            together.wait()
            with tables.transaction(write=True):
                together.wait()
                return tables.rows("SELECT 1")

    with closing(PostgresTables(url)) as tables, ThreadPoolExecutor(threads) as pool:
        for _ in range(3):
            assert list(pool.map(turn, range(threads))) == [[(1,)]] * threads
        wait_until(lambda: 0 < len(backends()) <= MOST_IDLE)


def test_cut_connections_that_held_locks_do_not_raise_the_bound(url, backends):
    with closing(PostgresTables(url)) as tables:
        for _ in range(3):
            fill(tables)
            with tables.locked("a"):
                backends("pg_terminate_backend(pid, 5000)")
                with tables.locked("b"):
                    pass
        fill(tables, 2 * MOST_IDLE)
        wait_until(lambda: len(backends()) <= MOST_IDLE)


@pytest.mark.parametrize("how", ["closed", "collected", "collected in the pool's thread"])
def test_connections_and_threads_are_released(url, backends, how):
    before = set(threading.enumerate())
    held = [PostgresDatabase(url)]
    fill(held[0])
    assert backends() and set(threading.enumerate()) - before
    if how == "closed":
        held[0].close()
        with pytest.raises(UsageError, match="has been closed"):
            held[0].rows("SELECT 1")
    elif how == "collected":
        held.clear()
        gc.collect()
    else:
        held[0]._pool._pool._sched.enter(0.1, held.clear)
    wait_until(lambda: not backends() and not set(threading.enumerate()) - before)


def test_a_dead_server_gives_the_cause_and_a_restarted_one_is_used_at_once(own):
    with closing(PostgresDatabase(own.url)) as database:
        fill(database)
        own.crash()
        try:
            for _ in range(2):
                with pytest.raises(UnavailableError, match="Connection refused"):
                    database.rows("SELECT 1")
        finally:
            own.start()
        assert database.rows("SELECT 1") == [(1,)]
        fill(database)
        own.crash()
        own.start()
        assert database.rows("SELECT 1") == [(1,)]


def test_a_password_that_was_changed_gives_the_cause_when_the_pool_grows(own):
    with psycopg.connect(own.url, autocommit=True) as admin:
        admin.execute("CREATE ROLE bot LOGIN PASSWORD 'first-secret'")
        url = own.url.replace(f"postgres:{own.password}", "bot:first-secret")
        with closing(PostgresDatabase(url)) as database, database.transaction(write=False):
            admin.execute("ALTER ROLE bot PASSWORD 'second-secret'")
            with pytest.raises(UnavailableError, match="authentication failed") as raised:
                fill(database)
            assert "secret" not in str(raised.value)


def test_a_frozen_server_fails_every_caller_and_does_not_hold_up_closing(own, monkeypatch):
    def ask(_):
        with pytest.raises(UnavailableError, match="timeout"):
            database.rows("SELECT 1")

    database = PostgresDatabase(f"{own.url}?connect_timeout=2")
    fill(database)
    monkeypatch.setattr("rag_dialog.sql.postgres.BEGIN_SECONDS", 0.2)
    with ThreadPoolExecutor(12) as pool, frozen(own):
        list(pool.map(ask, range(12), timeout=15))
        pool.submit(database.close).result(timeout=4)


FORKING = """
import os, sys
from rag_dialog.errors import UsageError
from rag_dialog.sql.postgres import PostgresDatabase

database = PostgresDatabase(sys.stdin.read())
used = [database.rows("SELECT pg_backend_pid()") for _ in range(20)]
if os.fork() == 0:
    try:
        database.rows("SELECT 1")
    except UsageError:
        print("refused")
    sys.exit()
os.wait()
print(database.rows("SELECT pg_backend_pid()") in used)
"""


def test_a_child_leaves_its_parents_connections_open_and_both_exit_quietly(url):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", FORKING]
    done = subprocess.run(command, input=url, capture_output=True, text=True, timeout=30)
    assert (done.stdout, done.stderr, done.returncode) == ("refused\nTrue\n", "", 0)
