"""A writer that waits, a full disk and a frozen database leave the server answering."""

import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from rag_dialog import Bot, KnowledgeBase
from tests.postgres import Cluster
from tests.server.clients import ADMIN, KEYS, bearer, problem, wait_until
from tests.sql.freezing import frozen

RECORD, QUESTION = {"text": "Park in York."}, "When does the pool open?"


@pytest.fixture
def administer(served):
    def administer(bot, **options):
        api = served(bot, **KEYS, **options)
        api.headers.update(bearer(ADMIN))
        return api

    return administer


def test_records_that_wait_for_a_writer_hold_up_no_chat_and_are_bounded(administer, bot):
    api = administer(bot, workers=1, queue=1)
    with ThreadPoolExecutor(3) as pool:
        with bot.kb._store.writing():
            puts = [pool.submit(api.put, f"/v1/records/{n}", json=RECORD) for n in range(3)]
            wait_until(lambda: "pending_jobs 3" in api.get("/metrics").text)
            assert "opens at seven" in api.ask(api.start(), QUESTION)["text"]
            assert problem(api.put("/v1/records/more", json=RECORD)) == (503, "overloaded")
        assert [put.result().status_code for put in puts] == [204] * 3


@contextmanager
def no_file_can_grow():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_is_503_until_there_is_room_and_loses_nothing(administer, bot):
    api = administer(bot)
    api.put("/v1/documents/a.md", content="# A\nKept.").raise_for_status()
    before = api.get("/v1/documents").json()
    calls = [
        lambda: api.get("/readyz"),
        lambda: api.put("/v1/records/a", json=RECORD),
        lambda: api.put("/v1/documents/a.md", content="# A\nOne.\n# B\nTwo."),
        lambda: api.delete("/v1/documents/a.md"),
    ]
    with no_file_can_grow():
        refused, alive = [call() for call in calls], api.get("/healthz")
    assert {problem(each) for each in refused} == {(503, "unavailable")} and alive.is_success
    assert api.get("/v1/documents").json() == before
    assert [call().status_code for call in calls] == [200, 204, 204, 204]


NO_ROOM = """
CREATE FUNCTION no_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
CREATE FUNCTION no_table() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
CREATE TRIGGER no_row BEFORE INSERT ON rag_dialog.sections EXECUTE FUNCTION no_row();
CREATE EVENT TRIGGER no_table ON ddl_command_start WHEN TAG IN ('CREATE TABLE AS')
EXECUTE FUNCTION no_table()
"""


def test_a_database_that_is_frozen_or_full_is_503_until_it_recovers(
    administer, cluster, request, encoder, monkeypatch
):
    own = Cluster.create(cluster.programs)
    request.addfinalizer(own.remove)
    own.start()
    api = administer(
        Bot(KnowledgeBase.open(f"{own.url}?connect_timeout=2", create=True), rerank=False)
    )
    chat = api.start()
    with monkeypatch.context() as patch, frozen(own), ThreadPoolExecutor(12) as pool:
        patch.setattr("rag_dialog.server.options.PROBE_SECONDS", 0.1)
        probes = set(pool.map(lambda _: problem(api.get("/readyz")), range(24)))
        assert probes == {(503, "unavailable")} and api.get("/healthz").is_success
    wait_until(lambda: api.get("/readyz").is_success)

    with monkeypatch.context() as patch:
        patch.setattr("rag_dialog.sql.postgres.BEGIN_SECONDS", 0.2)
        api.get(chat).raise_for_status()
        with frozen(own):
            assert problem(api.tell(chat, "hello")) == (503, "unavailable")
    api.ask(chat, "hello")

    with psycopg.connect(own.url, autocommit=True) as connection:
        connection.execute(NO_ROOM)
        assert problem(api.put("/v1/records/a", json=RECORD)) == (503, "unavailable")
        assert problem(api.get("/readyz")) == (503, "unavailable")
        connection.execute("DROP FUNCTION no_row, no_table CASCADE")
    assert api.get("/readyz").is_success and api.put("/v1/records/a", json=RECORD).is_success
