"""The conformance suite of the places where conversations are kept."""

import asyncio
import json
import re
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rag_dialog import Bot, MultiTurnNode, OutcomeUnknownError, RagDialogError, UsageError
from rag_dialog.dialogue.sessions.stored import StoredSessions
from rag_dialog.dialogue.sessions.tables import SCHEMA
from rag_dialog.dialogue.sessions.transcripts import list_turns


@pytest.fixture(params=["memory", "folder", "postgres"])
def place(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    return tmp_path / "对话" if request.param == "folder" else None


stored = pytest.mark.parametrize("place", ["folder", "postgres"], indirect=True)


@pytest.fixture
def calls():
    return []


@pytest.fixture
def counter(place, calls, encoder):
    """Makes bots that share their conversations, and that count each one's turns in an item."""

    def count(ctx):
        calls.append(ctx.idempotency_key)
        before = ctx["n"].as_num() if ctx["n"] else 0
        time.sleep(0.02 * (ctx.message == "slowly"))
        if ctx.message == "fail":
            raise ValueError("after the deed")
        ctx["n"], ctx["last"] = before + 1, ctx.message
        ctx.say(f"Turn {before + 1}.")

    def make(**settings):
        return Bot(None, flow=MultiTurnNode(function=count), conversations=place, **settings)

    only = make()
    return make if place else lambda: only


def test_a_conversation_is_resumed_by_its_id(counter):
    chat = counter().conversation(items={"city": "York"})
    chat.send("go")
    again = counter().conversation(chat.id)
    assert again.send("go").text == "Turn 2." and chat.items["n"] == 2
    assert again.items["city"] == "York" and counter().conversation().items == {}


@pytest.mark.parametrize("id", [7, "", "x" * 256, "\0"])
def test_an_id_that_a_store_could_not_keep_is_refused(encoder, id):
    with pytest.raises(UsageError, match="1 to 255 characters"):
        Bot(None, flow=MultiTurnNode()).conversation(id)


@pytest.mark.parametrize("place", ["memory"], indirect=True)
async def test_cancelled_turns_run_even_if_they_had_no_thread_yet(counter, calls):
    turns = [asyncio.create_task(counter().conversation().asend("slowly")) for _ in range(40)]
    await asyncio.sleep(0)
    for turn in turns:
        turn.cancel()
    async with asyncio.timeout(30):
        while len(calls) < 40:
            await asyncio.sleep(0.01)
    assert all(turn.cancelled() for turn in turns)


def test_messages_never_interleave(counter):
    chats = [counter().conversation("shared") for _ in range(2)] * 6
    with ThreadPoolExecutor(12) as pool:
        texts = {reply.text for reply in pool.map(lambda chat: chat.send("slowly"), chats)}
    assert texts == {f"Turn {number}." for number in range(1, 13)}


def test_a_retry_gets_the_stored_reply(counter, calls):
    chats = [counter().conversation("shared") for _ in range(2)] * 3
    with ThreadPoolExecutor(6) as pool:
        first, *rest = pool.map(lambda chat: chat.send("slowly", idempotency_key="k"), chats)
    chats[0].send("go")
    assert rest == [first] * 5 and chats[1].send("slowly", idempotency_key="k") == first
    with pytest.raises(UsageError, match="another message"):
        chats[0].send("other", idempotency_key="k")
    assert calls == ["k", None]
    assert counter().conversation().send("go", idempotency_key="k").text == "Turn 1."


def test_a_turn_that_failed_is_not_run_again_but_one_that_was_refused_is(counter, calls):
    chat = counter().conversation()
    with pytest.raises(RagDialogError, match="after the deed"):
        chat.send("fail", idempotency_key="a")
    with pytest.raises(OutcomeUnknownError):
        counter().conversation(chat.id).send("fail", idempotency_key="a")
    with pytest.raises(UsageError, match="limit"):
        chat.send("x" * 2001, idempotency_key="b")
    assert chat.send("go", idempotency_key="b").text == "Turn 1." and calls == ["a", "b"]


def test_a_restored_conversation_goes_on_from_where_it_was_saved(counter):
    chat = counter().conversation()
    chat.send("go")
    saved = chat.save()
    chat.send("go")
    assert counter().restore(saved).send("go").text == "Turn 2."


def test_any_text_and_items_come_back(counter):
    values = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner))
    writer, reader = counter(), counter()

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(st.text(), values)
    def check(text, value):
        chat = writer.conversation(items={"value": value})
        chat.send(f"7{text}7")
        assert reader.conversation(chat.id).items == {"value": value, "n": 1, "last": f"7{text}7"}

    check()


async def test_async_turns_leave_the_loop_free(place, encoder):
    reached, free = threading.Event(), threading.Event()

    def wait(ctx):
        reached.set()
        ctx.say("Freed." if free.wait(10) else "Stuck.")

    chat = Bot(None, flow=MultiTurnNode(function=wait), conversations=place).conversation()
    turn = asyncio.create_task(chat.asend("go"))
    await asyncio.to_thread(reached.wait, 10)
    free.set()
    assert (await turn).text == "Freed."
    *pieces, reply = [each async for each in chat.astream("go")]
    assert "".join(pieces) == reply.text == "Freed."
    with pytest.raises(UsageError, match="empty"):
        await anext(chat.astream(" "))


@stored
def test_a_conversation_expires_after_its_last_turn(counter):
    bot, now = counter(keep_days=1), time.time()
    sessions, chat = bot._sessions, bot.conversation()
    for days in (0.9, 1.8):
        sessions.clock = lambda days=days: now + days * 86400
        chat.send("go", idempotency_key=str(days))
    sessions.clock = lambda: now + 2.9 * 86400
    with pytest.raises(UsageError, match="expired"):
        chat.send("go")
    sessions.purge()
    for table in ("conversations", "turns", "attempts"):
        assert not sessions.tables.rows(f"SELECT 1 FROM {table}")


@stored
def test_only_the_latest_turns_are_kept(counter, monkeypatch):
    monkeypatch.setattr("rag_dialog.dialogue.sessions.stored.KEPT_TURNS", 2)
    chat = counter().conversation()
    for number in range(5):
        chat.send("go", idempotency_key=str(number))
    assert [taken.number for taken, _ in list_turns(chat._session)] == [4, 5]
    assert chat.send("go", idempotency_key="3").text == "Turn 4."


@stored
def test_a_turn_that_lost_its_lock_cannot_overwrite_a_later_one(counter):
    slow = counter().conversation("shared")
    planned = slow._plan("go", now := slow._clock(), None)
    counter().conversation("shared").send("first")
    with pytest.raises(UsageError, match="overtook"):
        slow._keep(*planned, "go", now, None)
    assert slow.items["last"] == "first"


@stored
def test_a_later_format_is_refused(counter, place):
    tables = counter()._sessions.tables
    with tables.transaction(write=True):
        postgres = isinstance(place, str)
        tables.rows("UPDATE formats SET version = 99" if postgres else "PRAGMA user_version = 99")
    with pytest.raises(RagDialogError, match="format 99"):
        counter()


@stored
def test_a_turn_writes_no_more_late_than_early_and_the_transcript_is_whole(counter, monkeypatch):
    chat, written = counter().conversation(), []
    tables = chat._session.tables
    rows, many = tables.rows, tables.many
    monkeypatch.setattr(tables, "rows", lambda q, *v: written.append(repr(v)) or rows(q, *v))
    monkeypatch.setattr(tables, "many", lambda q, v: written.append(repr(v)) or many(q, v))
    monkeypatch.setattr("rag_dialog.dialogue.update.KEPT_TURNS", 50)
    messages, sizes = [f"go {number}" for number in range(100, 160)], []
    for message in messages:
        written.clear()
        chat.send(message)
        sizes.append(len("".join(written)))
    assert sizes[-1] < 1.1 * sizes[10]
    saved = json.loads(counter().conversation(chat.id).save())["state"]
    assert [turn["message"] for turn in saved["turns"]] == messages[-50:]


@pytest.mark.parametrize("place", ["folder"], indirect=True)
def test_nothing_of_a_deleted_or_expired_conversation_stays_in_any_file(counter, place):
    bot, random = counter(), Random(0)
    chats = {f"secret{number:02}".encode(): bot.conversation() for number in range(24)}
    for secret in random.choices(list(chats), k=200):
        chats[secret].send(f"{secret.decode()} " * random.choice([1, 5, 30, 200]))

    def on_disk():
        content = b"".join(file.read_bytes() for file in place.glob("*") if file.is_file())
        return set(re.findall(rb"secret\d\d", content))

    for secret in random.sample(list(chats), 20):
        assert on_disk() == chats.keys()
        chats.pop(secret)._session.delete()
    bot._sessions.clock = lambda: time.time() + 31 * 86400
    bot._sessions.purge()
    assert not on_disk()


def test_the_copies_of_a_chat_in_format_1_are_deleted_together(tmp_path):
    def copy(id, *numbers):
        turns = [{"time": n, "message": id[0], "status": "scripted", "text": ""} for n in numbers]
        state = json.dumps({"turns": turns, "turn_count": numbers[-1]})
        old.execute("INSERT INTO conversations VALUES (?, '', 1, -1, 1e12, ?)", (id, state))
        old.execute("INSERT INTO bookmarks VALUES (?, 1, '', '', ?)", (id, numbers[-1]))

    with closing(sqlite3.connect(tmp_path / "conversations.sqlite")) as old, old:
        old.executescript(f"{SCHEMA}; PRAGMA user_version = 1")
        for each in [("a1", 1), ("a2", 1, 2), ("a3", 2, 3), ("b1", 1), ("b2", 1, 2)]:
            copy(*each)
    sessions = StoredSessions(tmp_path, 1)
    sessions.find("a3", "").delete()
    assert sessions.tables.rows("SELECT id FROM conversations ORDER BY id") == [("b1",), ("b2",)]
