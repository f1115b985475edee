"""Freezes a PostgreSQL server that a test has made for itself."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg


@contextmanager
def frozen(cluster):
    first = int(Path(cluster.folder, "data/postmaster.pid").read_text().split()[0])
    with psycopg.connect(cluster.url) as connection:
        own = connection.info.backend_pid
        others = connection.execute(f"SELECT pid FROM pg_stat_activity WHERE pid <> {own}")
        processes = [first, *(pid for (pid,) in others)]

    def send(number):
        for process in processes:
            with suppress(ProcessLookupError):
                os.kill(process, number)

    try:
        yield send(signal.SIGSTOP)
    finally:
        send(signal.SIGCONT)
