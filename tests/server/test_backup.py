"""A backup of a server at work is restored elsewhere, and a bad one changes nothing."""

import json
import shutil
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from threading import Event

import pytest

from rag_dialog import load_bot
from rag_dialog.server import create_app, load_bots
from tests.server.clients import ADMIN, KEYS, Client, wait_until
from tests.server.test_lessons import LESSON, MISSED
from tests.server.test_processes import TREE

LISTS = "lessons", "threshold", "widget", "handovers", "sources/documents?q=.md"
QUESTIONS = MISSED, "When is the sauna heated?", "Where can I park my car?", "who won the cup?"


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """Changes over to another data folder."""

    def machine(name):
        monkeypatch.setenv("RAG_DIALOG_DATA", str(tmp_path / name))
        return tmp_path / name

    monkeypatch.chdir(tmp_path)
    machine("data")
    return machine


@pytest.fixture
def docs(write):
    return write("docs/pool.md", "# Pool\n\nThe pool opens at seven.").parent


@pytest.fixture
def backup(docs, run):
    create_app(load_bot(docs, rerank=False), name="docs")
    assert run("backup", "bot.zip", docs)[0] == 0
    return Path("bot.zip")


def fill(api):
    """Stores one of everything that cannot be made again, and gives a conversation."""
    record = {"title": "Parking", "text": "Park your car in the Quixley garage."}
    for response in (
        api.put("/v1/documents/sauna.md", content="# Sauna\n\nThe sauna is heated on Fridays."),
        api.put("/v1/records/parking", json=record),
        api.post("/v1/lessons", json=LESSON),
        api.put("/v1/threshold", json={"threshold": 0.37}),
        api.put("/v1/widget", json={"greeting": "你好"}),
    ):
        response.raise_for_status()
    api.ask(api.start(), "I want to talk to a human")
    api.ask(chat := api.start(), "Tell me about swimming lessons", "first")
    api.put(f"{chat}/turns/1/feedback", json={"verdict": "right"}).raise_for_status()
    return chat


def observed(api, chat):
    seen = {path: api.get(f"/v1/{path}").raise_for_status().json() for path in LISTS}
    assert seen["lessons"] and seen["handovers"]["handovers"]
    replies = [api.ask(api.start(), question) for question in QUESTIONS]
    assert [each["status"] for each in replies] == ["answered"] * 3 + ["not_found"]
    retried = api.ask(chat, "Tell me about swimming lessons", "first")
    return seen, [each["text"] for each in replies], retried, api.get(chat).json()


@contextmanager
def writes_in_flight(api):
    """Gives a check that a restored server has those that were acknowledged before this."""
    chat, stop, done = api.start(), Event(), []

    def write():
        for n in count():
            api.put(f"/v1/records/r{n}", json={"text": f"Locker {n} is blue."}).raise_for_status()
            done.append(api.ask(chat, "hello", str(n)))
            if stop.is_set():
                return

    def check(restored):
        turns = len(restored.said(chat))
        assert before <= turns <= len(done)
        assert restored.ask(chat, "hello", str(turns - 1)) == done[turns - 1]
        held = [restored.delete(f"/v1/records/r{n}").is_success for n in range(len(done))]
        assert held == sorted(held, reverse=True) and sum(held) >= before

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        wait_until(lambda: len(done) > 1 or writer.done())
        before = len(done)
        try:
            yield check
        finally:
            stop.set()
        writer.result()


def rows(file):
    with closing(sqlite3.connect(file)) as connection:
        return list(connection.iterdump())


def stores(printed):
    return [Path(line.split("  ", 1)[1]) for line in printed.splitlines()]


def test_a_server_at_work_is_restored_at_other_paths(served, run, handbook, write, machine):
    docs = write("docs/handbook.md", handbook.read_bytes()).parent
    with Client(served(load_bot(docs), name="docs", **KEYS).url, ADMIN) as api:
        before = observed(api, chat := fill(api))
        with writes_in_flight(api) as has_the_writes:
            assert run("backup", "bot.zip", docs)[0] == 0
        after = api.ask(chat, "When does it open?")["text"]
    machine("other")
    moved = shutil.copytree(docs, Path("srv/docs"))
    assert run("restore", "bot.zip", moved)[0] == 0
    with Client(served(load_bot(moved), name="docs", **KEYS).url, ADMIN) as api:
        has_the_writes(api)
        assert observed(api, chat) == before
        assert api.ask(chat, "When does it open?")["text"] == after and "opens at seven" in after


@pytest.mark.parametrize(
    ("sources", "settings", "files"),
    [
        (["bot.toml"], {}, 2),
        (["two.toml"], {}, 3),
        (["desk=docs"], {"index": "mine", "conversations": "chats"}, 2),
        (["count.py"], {}, 1),
        (["examples/hospital.py", "docs"], {}, 4),
        (["a=docs", "b=docs", "count.py"], {"conversations": "chats"}, 2),
    ],
)
def test_every_store_that_a_server_opens_comes_back_row_for_row(
    sources, settings, files, docs, write, run, root, tmp_path
):
    write("bot.toml", "knowledge = 'docs'")
    write("two.toml", "knowledge = 'docs'\nindex = ['first', 'second']")
    write("count.py", TREE)
    shutil.copytree(root / "examples", "examples")
    if "two.toml" in sources:
        load_bot(docs, index="second", rerank=False)
    create_app(load_bots(*sources, **settings, rerank=False))
    kept = {file: rows(file) for file in tmp_path.rglob("*.sqlite")}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    code, printed, errors = run("backup", "bot.zip", *sources, *flags)
    assert code == 0 and set(stores(printed)) == kept.keys() and len(kept) == files, errors
    for file in kept:
        shutil.rmtree(file.parent)
    assert run("restore", "bot.zip", *sources, *flags)[0] == 0
    assert {file: rows(file) for file in tmp_path.rglob("*.sqlite")} == kept


def test_documents_that_were_renamed_and_rewritten_replace_the_old(backup, write, run, machine):
    machine("other")
    guide = write("guide/gym.md", "# Gym\n\nThe gym is shut.").parent
    assert run("restore", backup, guide)[0] == 0
    assert list(load_bot(guide, rerank=False).kb._store.sizes()) == ["guide/gym.md"]


def test_only_their_owner_can_read_the_messages(backup, run):
    _, printed, _ = run("restore", backup, "--index", "new")
    assert [file.stat().st_mode & 0o077 for file in (backup, stores(printed)[1])] == [0, 0]


def test_nothing_is_overwritten(backup, docs, run, write):
    content = backup.read_bytes()
    assert "exists already" in run("backup", backup, docs)[2] and backup.read_bytes() == content
    assert "already holds index.sqlite" in run("restore", backup, docs)[2]
    log = write("chats/conversations.sqlite-wal", "of an earlier store")
    code, _, errors = run("restore", backup, "--index", "new", "--conversations", log.parent)
    assert code == 2 and "already holds conversations" in errors and not Path("new").exists()


def rezipped(file, change):
    with zipfile.ZipFile(file) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    with zipfile.ZipFile(file, "w") as zipped:
        for name, content in members.items():
            if (content := change(name, content)) is not None:
                zipped.writestr(name, content)


def test_a_damaged_backup_restores_nothing(backup, run):
    whole = backup.read_bytes()
    flipped = (whole[:n] + bytes([whole[n] ^ 85]) + whole[n + 1 :] for n in (60, 900, -4))
    for content in (b"", b"no zip", whole[: len(whole) // 2], *flipped):
        backup.write_bytes(content)
        code, _, errors = run("restore", backup, "--index", "new")
        assert code == 1 and "is damaged, or is no backup" in errors and not Path("new").exists()
    for lost in ("manifest.json", "conversations.sqlite"):
        backup.write_bytes(whole)
        rezipped(backup, lambda name, content, lost=lost: None if lost in name else content)
        assert lost in run("restore", backup, "--index", "new")[2]


@pytest.mark.parametrize("member", ["manifest.json", "2/conversations.sqlite"])
def test_a_later_releases_backup_is_refused(backup, run, member, tmp_path):
    def newer(name, content):
        if name == member == "manifest.json":
            return json.dumps(json.loads(content) | {"format_version": 99})
        return content[:63] + b"\x63" + content[64:] if name == member else content  # user_version

    rezipped(backup, newer)
    assert "Upgrade rag-dialog" in run("restore", backup, "--index", "new")[2]
    assert not list(Path("new").glob("*"))


def test_a_damaged_store_is_not_backed_up(docs, run):
    load_bot(docs, index="mine", rerank=False).kb.close()
    with Path("mine/index.sqlite").open("r+b") as file:
        file.seek(5 * 4096)
        file.write(b"\xff" * 4096)
    code, _, errors = run("backup", "bot.zip", "--index", "mine")
    assert code == 1 and "index.sqlite" in errors and not list(Path().glob("bot.zip*"))


def test_a_slip_in_naming_the_bot_loses_no_conversations(docs, run, machine):
    assert "There is no index" in run("backup", "bot.zip", docs)[2]
    create_app(load_bot(docs, rerank=False), name="desk")
    assert "served as 'desk'" in run("backup", "bot.zip", docs)[2]
    assert "no conversations" in run("backup", "bot.zip", docs, "--conversations", "typo")[2]
    assert run("backup", "bot.zip", docs, "--name", "desk")[0] == 0
    other = machine("other")
    for slip in ([], [docs], [docs, "more=docs"]):
        assert "The backup is of 'desk'" in run("restore", "bot.zip", *slip)[2]
    assert not other.exists() and run("restore", "bot.zip", docs, "--name", "desk")[0] == 0


def test_it_says_what_is_left_to_pg_dump(backup, docs, run, postgres, caplog):
    code, _, errors = run("backup", "all.zip", "--index", postgres)
    assert code == 2 and "pg_dump" in errors
    assert run("backup", "part.zip", docs, "--conversations", postgres)[0] == 0
    assert "pg_dump" in caplog.text
    assert "only into a folder" in run("restore", backup, "--index", postgres)[2]
