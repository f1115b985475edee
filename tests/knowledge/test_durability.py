import ast
import json
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from rag_dialog import KnowledgeBase
from rag_dialog.knowledge.locations import open_store
from rag_dialog.knowledge.sqlite.search_indexes import SearchIndexes
from tests.knowledge.hashing import contents, open_hashed

OLD = {"a": ["a one", "a two"], "b": ["b one", "b two"], "c": ["c one"], "d": ["d one"]}
NEW = {"a": ["a one", "a 2", "a 3"], "b": ["b 1"], "e": ["d one"], "f": ["f one", "f two"]}


@pytest.fixture
def lay_out(write, tmp_path):
    def lay_out(documents):
        for file in tmp_path.glob("docs/*"):
            file.unlink()
        for name, texts in documents.items():
            write(f"docs/{name}.md", "".join(f"# {n}\n{text}\n" for n, text in enumerate(texts)))
        return tmp_path / "docs"

    return lay_out


@pytest.fixture
def crashes(python, root, index, tmp_path, lay_out):
    def crashes(job, old=OLD):
        index.mkdir()
        if old:
            with open_hashed(index) as kb:
                kb.sync(lay_out(old))
        arguments = job, index, lay_out(NEW), tmp_path / "out"
        result = python("-m", "tests.knowledge.crashing", *arguments, PYTHONPATH=str(root))
        assert result.returncode == 0, result.stderr
        left = [folder for folder in (tmp_path / "out").iterdir() if folder.is_dir()]
        assert len(left) > 20
        return left

    return crashes


def named(documents):
    return {f"docs/{name}.md": set(texts) for name, texts in documents.items()}


def assert_whole(found, old, new):
    for name in {*found, *named(old), *named(new)}:
        assert found.get(name) in (named(old).get(name), named(new).get(name))


@pytest.mark.parametrize("old", [OLD, {}], ids=["an update", "a first build"])
def test_a_kill_at_every_statement_leaves_whole_documents_and_loses_no_work(crashes, tmp_path, old):
    states = set()
    for folder in crashes("sync", old):
        log, again = folder.with_suffix(".log"), []
        batches = map(ast.literal_eval, log.read_text().splitlines() if log.exists() else [])
        finished = {text for batch in list(batches)[:-1] for text in batch}
        with open_hashed(folder, note=again.extend) as kb:
            found = contents(kb)
            assert_whole(found, old, NEW)
            assert not old or ("docs/d.md" in found) != ("docs/e.md" in found)  # renamed
            states.add(repr(sorted((name, sorted(texts)) for name, texts in found.items())))
            kb.sync(tmp_path / "docs")
            assert contents(kb) == named(NEW)
        assert not finished & set(again)
    assert len(states) > 3


def test_a_kill_while_changing_the_encoder_leaves_one_encoder(crashes):
    names = set()
    for folder in crashes("reembed"):
        names.add(name := open_store(folder).encoder_name)
        with open_hashed(folder, name=name) as kb:
            assert contents(kb) == named(OLD)
            for entry in kb._store.document_entries("docs/b.md"):
                vector = kb._encoder.embed_query(entry.passages[0])
                assert entry.passage_vectors[0] @ vector == pytest.approx(1, abs=0.01)
    assert names == {"hashing", "other"}


def test_the_real_command_resumes_after_a_kill_while_readers_go_on(empty_kb, index, lay_out):
    old, new = (
        {f"{n:02}": [f"Room {n} {fact} {part}." for part in range(5)] for n in range(30)}
        for fact in ("has window", "lacks chair")
    )
    empty_kb.sync(lay_out(old))
    command = [sys.executable, "-m", "rag_dialog", "index", lay_out(new), "--index", index]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        while (found := contents(empty_kb))["docs/05.md"] != set(new["05"]):
            assert_whole(found, old, new)
            assert child.poll() is None
        child.kill()
    with KnowledgeBase.open(index) as kb:
        assert_whole(found := contents(kb), old, new)
        stale = [name for name, texts in named(new).items() if found[name] != texts]
        report = json.loads(subprocess.check_output([*command, "--json"]))
        assert report["changed"] == stale and 0 < report["embedded"] <= 5 * len(stale) < 150
        assert contents(kb) == named(new)


@pytest.mark.parametrize("room", [0, 40_000, 300_000])
def test_a_disk_that_fills_is_one_message_and_a_rerun_finishes(empty_kb, index, lay_out, room):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    empty_kb.sync(lay_out(OLD))
    empty_kb.close()
    new = {name: [f"Shelf {name} holds book {n}." for n in range(12)] for name in "abefgh"}
    command = [sys.executable, "-m", "rag_dialog", "index", lay_out(new), "--index", index]
    result = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "disk space" in result.stderr
    with KnowledgeBase.open(index) as kb:
        assert_whole(contents(kb), OLD, new)
        kb.sync(command[4])
        assert contents(kb) == named(new)


def test_a_second_sync_waits_and_says_so_while_records_are_written(index, lay_out, caplog):
    inside, go_on = threading.Event(), threading.Event()
    slow = open_hashed(index, note=lambda _: (inside.set(), go_on.wait(60)))
    other, documents = open_hashed(index), lay_out(OLD)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(slow.sync, documents)
        inside.wait(60)
        second = pool.submit(other.sync, documents)
        while "Waiting for another process" not in caplog.text and not second.done():
            time.sleep(0.01)
        other.upsert("notice", text="meanwhile")
        waited = not second.done()
        go_on.set()
        assert waited and first.result().added == second.result().unchanged == list(named(OLD))
    assert contents(slow) == named(OLD) | {"records": {"meanwhile"}}


@pytest.fixture
def saved(index, write):
    """A base that is large enough to have its search indexes in a file."""
    lines = [json.dumps({"id": f"r{n}", "text": f"word{n} group{n % 7}"}) for n in range(1100)]
    with open_hashed(index) as kb:
        kb.sync(write("many.jsonl", "\n".join(lines)))
        return index / "index.sqlite.search", kb.search("word5 group5")


def test_saved_search_indexes_are_used_and_hold_no_pickle(saved, index, monkeypatch):
    file, before = saved
    monkeypatch.setattr(SearchIndexes, "build", None)
    monkeypatch.setattr("pickle.load", None)
    monkeypatch.setattr("pickle.loads", None)
    assert open_hashed(index).search("word5 group5") == before
    with zipfile.ZipFile(file) as archive:
        assert sorted(archive.namelist()) == ["arrays", "en.faiss", "header.json", "zh.faiss"]


def test_a_missing_or_damaged_search_file_is_rebuilt(saved, index):
    file, before = saved
    whole, draw = file.read_bytes(), random.Random(0)
    places = [draw.randrange(len(whole)) for _ in range(8)] + [20, len(whole) - 30]
    flipped = [whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :] for at in places]
    for damaged in [None, b"", whole[: len(whole) // 2], os.urandom(999), *flipped]:
        file.unlink() if damaged is None else file.write_bytes(damaged)
        with open_hashed(index) as kb:
            assert kb.search("word5 group5") == before
        with zipfile.ZipFile(file) as archive:
            assert archive.testzip() is None


def test_a_search_file_that_is_ahead_of_a_restored_database_is_not_believed(saved, index, write):
    database = index / "index.sqlite"
    backup = database.read_bytes()
    with open_hashed(index) as kb:
        kb.sync(write("many.jsonl", '{"id": "new", "text": "word5"}'))
    database.write_bytes(backup)
    assert open_hashed(index).search("word5 group5") == saved[1]


def test_a_damaged_file_of_pending_vectors_is_discarded(index, lay_out):
    kb = open_hashed(index)
    (index / "index.sqlite.pending").write_bytes(b"not a database" * 99)
    kb.sync(lay_out(OLD))
    assert contents(kb) == named(OLD)
    assert not (index / "index.sqlite.pending").exists()
