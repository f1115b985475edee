"""An index in PostgreSQL's format 1 is upgraded as it is opened."""

import gzip
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psycopg
import pytest

from rag_dialog import RagDialogError
from rag_dialog.knowledge.locations import open_store

DUMP = Path(__file__).parents[1] / "promises/released/1/postgres.sql.gz"


@pytest.fixture
def old(postgres, cluster):
    """A connection to the released sample, in the schema of `postgres`."""
    schema = postgres.rpartition("=")[2]
    dump = gzip.decompress(DUMP.read_bytes()).replace(b"released_1", schema.encode())
    with psycopg.connect(cluster.url, autocommit=True) as connection:
        with connection.transaction():
            connection.execute("SELECT pg_advisory_xact_lock(hashtext('rag_dialog'))")
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
        restore = Path(cluster.programs, "psql"), "-v", "ON_ERROR_STOP=1", cluster.url
        subprocess.run(restore, input=dump, capture_output=True, check=True)
        connection.execute(f"SET search_path = {schema}")
        yield connection


def test_replicas_that_open_it_together_find_the_same_keywords(old, postgres):
    held = Counter(term for (term,) in old.execute("SELECT term FROM postings"))
    totals = old.execute("SELECT count(*), avg(length) FROM sections").fetchone()
    with ThreadPoolExecutor(3) as pool:
        stores = list(pool.map(open_store, [postgres] * 3))
    for store in stores:
        with store.reading() as view:
            terms = np.array(list(held), np.int64).view(np.uint64)
            assert view.frequencies(terms).tolist() == list(held.values())
            assert view.statistics() == pytest.approx(totals)


def test_an_earlier_release_that_is_still_running_cannot_spoil_it(old, postgres):
    open_store(postgres)
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        old.execute("DELETE FROM sections")


def test_a_role_that_cannot_write_is_told_how_to_upgrade_it(old, postgres):
    with pytest.raises(RagDialogError, match="as the role that owns its tables"):
        open_store(f"{postgres}&options=-c%20role%3Dpg_read_all_data")
    assert old.execute("SELECT count(section) FROM postings").fetchone()[0]
